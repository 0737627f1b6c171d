package server

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/machine"
)

func (s *Server) rowRoutes() []route {
	return []route{
		{http.MethodPost, "/v1/streams/{name}", roleWrite, s.write(s.postRows("stream")), "Rows for a stream, as CSV or NDJSON."},
		{http.MethodPost, "/v1/streams/{name}/advance", roleWrite, s.write(s.postAdvance), `Closes every instant up to {"to": TIME}.`},
		{http.MethodPost, "/v1/streams/{name}/truncate", roleAdmin, s.write(s.postTruncate), "Drops the history that a stream has retained."},
		{http.MethodGet, "/v1/streams/{name}/rejected", roleRead, s.getRejected("stream"), "A stream's latest bad and late rows."},
		{http.MethodPost, "/v1/tables/{name}", roleWrite, s.write(s.postRows("table")), "Changes to a table."},
		{http.MethodGet, "/v1/tables/{name}/rejected", roleRead, s.getRejected("table"), "A table's latest bad rows."},
	}
}

// A receipt is the answer to a request that brought rows.
type receipt struct {
	Accepted      int      `json:"accepted"`
	Late          int      `json:"late"`
	Rejected      int      `json:"rejected"`
	Pending       int      `json:"pending"`
	Watermark     *string  `json:"watermark"`
	FirstRejected *refusal `json:"first_rejected,omitempty"`
}

func newReceipt(got engine.Receipt) receipt {
	return receipt{Accepted: got.Accepted, Late: got.Late, Pending: got.Pending, Watermark: timeIf(got.Started, got.Watermark)}
}

// postRows returns the handler of rows for a stream or a table (the kind).
func (s *Server) postRows(kind string) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		arrived := s.options.Now()
		held, err := s.queue.enter() // first, as any call to a machine that is behind waits
		if err != nil {
			return err
		}
		defer held.leave()
		target, err := s.target(kind, r)
		if err != nil {
			return err
		}
		inlet := s.inlet(target)
		in, err := inlet.intake(target)
		if err != nil {
			return err
		}
		if err := checkBody(r, int64(in.limits.RequestSize)); err != nil {
			return err
		}
		var answer receipt
		if s.options.Writer != nil {
			answer, err = s.passRows(w, r, in, &held, arrived)
		} else {
			answer, err = s.once(w, r, inlet, in.limits.RequestSize, func(text io.Reader, key func() machine.Key) (receipt, error) {
				return s.applyRows(in, text, key, &held, arrived)
			})
		}
		if err == nil {
			writeJSON(w, http.StatusOK, answer)
		}
		return err
	}
}

// target returns the stream or table (the kind) that a request names.
func (s *Server) target(kind string, r *http.Request) (machine.Target, error) {
	t := s.options.Machine.Target(r.PathValue("name"))
	if t.Source == nil || t.Source.Kind() != kind {
		return t, s.unknown(kind, r.PathValue("name"))
	}
	return t, nil
}

// applyRows applies a body as one command, and only once all of it has been read.
func (s *Server) applyRows(in *intake, text io.Reader, key func() machine.Key, held *place, arrived time.Time) (receipt, error) {
	m, body := s.options.Machine, in.take()
	defer in.release(body)
	if err := s.parse(in, body, text, held); err != nil {
		if bad := blame(err); bad.Count > 0 {
			_, _ = m.Offer(machine.Input{Source: in.source}, bad) // the request is refused, even if its source has gone
		}
		return receipt{}, in.explainFault(err)
	}
	rows := machine.Input{Source: in.source, Rows: body.rows, Deletes: body.deletes, Arrived: arrived, Key: key()}
	var firstRejected *refusal
	if body.rejected > 0 {
		firstRejected = in.explainFault(body.firstRejected)
		rows.Key.Note = encodeJSON(firstRejected)
	}
	got, err := m.Offer(rows, machine.BadRows{Count: body.rejected, Last: body.lastRejected})
	if errors.Is(err, machine.ErrStale) {
		err = stale(in.source)
	}
	answer := newReceipt(got)
	answer.Rejected, answer.FirstRejected = body.rejected, firstRejected
	return answer, err
}

// blame returns the row that a body was refused for, if any.
func blame(err error) machine.BadRows {
	if fault, ok := errors.AsType[*codec.Error](err); ok && fault.Line > 0 {
		return machine.BadRows{Count: 1, Last: []*codec.Error{fault}}
	}
	return machine.BadRows{}
}

// stale is the refusal of a request that was read for a declaration that has gone.
func stale(source *catalog.Source) error {
	return comeBack(http.StatusConflict, "the %s %q was replaced or deleted during this request, so nothing was applied: send it again",
		source.Kind(), source.Name)
}

// checkBody refuses what the headers already show cannot be read.
func checkBody(r *http.Request, limit int64) error {
	switch encoding := r.Header.Get("Content-Encoding"); strings.ToLower(encoding) {
	case "", "identity", "gzip", "x-gzip", "zstd":
	default:
		return refusalf(http.StatusUnsupportedMediaType, "cannot read the Content-Encoding %q: use gzip, zstd or none", encoding)
	}
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		return refusalf(http.StatusUnsupportedMediaType, "cannot read a form: send the rows as the body, as curl --data-binary @FILE does")
	}
	if r.ContentLength > limit {
		return explainFault(fmt.Errorf("%w of %d bytes", codec.ErrInputSize, limit))
	}
	return nil
}

// explainFault turns a fault in a body into its refusal, with the way out.
func explainFault(err error) *refusal {
	if answer, ok := errors.AsType[*refusal](err); ok {
		return answer
	}
	answer := refusalf(http.StatusBadRequest, "%v", err)
	if fault, ok := errors.AsType[*codec.Error](err); ok {
		answer.Line = fault.Line
	}
	switch {
	case errors.Is(err, codec.ErrInputSize):
		answer.status = http.StatusRequestEntityTooLarge
		answer.Message += " (send fewer rows at once, or raise request_size under limits)"
	case errors.Is(err, codec.ErrRowSize):
		answer.Message += " (raise row_size under limits)"
	}
	return answer
}

func (in *intake) explainFault(err error) *refusal {
	answer := explainFault(err)
	if errors.Is(err, codec.ErrFuture) {
		answer.Message += " (" + aheadHint(in.limits) + ")"
	}
	return answer
}

func aheadHint(l catalog.Limits) string {
	return fmt.Sprintf("a time may be at most %s ahead of the server's clock, unless time_ahead is raised under limits",
		literal.FormatDuration(int64(l.TimeAhead)))
}
