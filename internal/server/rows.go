package server

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/machine"
)

// A receipt is the answer to a request that brought rows.
type receipt struct {
	Accepted      int      `json:"accepted"`
	Late          int      `json:"late"`
	Rejected      int      `json:"rejected"`
	Pending       int      `json:"pending"`
	Watermark     *string  `json:"watermark"`
	FirstRejected *refusal `json:"first_rejected,omitempty"`
}

// postRows returns the handler of rows for a stream or a table (the kind). It applies a body as one command,
// and only once all of it has been read.
func (s *Server) postRows(kind string) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		m, arrived := s.options.Machine, s.options.Now()
		source := m.Source(r.PathValue("name"))
		if source == nil || source.Kind() != kind {
			return s.unknown(kind, r.PathValue("name"))
		}
		in, err := s.intake(source)
		if err != nil {
			return err
		}
		if err := checkBody(r, in.limit); err != nil {
			return err
		}
		body := in.take()
		defer in.release(body)
		if err := s.parse(in, body, r.Body); err != nil {
			answer := explain(err)
			if answer.Line > 0 {
				m.Reject(source, 1)
			}
			return answer
		}

		got := m.Push(machine.Input{Source: source, Rows: body.rows, Deletes: body.deletes, Arrived: arrived})
		answer := receipt{Accepted: got.Accepted, Late: got.Late, Rejected: body.rejected, Pending: got.Pending}
		if got.Started {
			answer.Watermark = new(string(literal.AppendTimestamp(nil, got.Watermark)))
		}
		if body.rejected > 0 {
			m.Reject(source, body.rejected)
			answer.FirstRejected = explain(body.firstRejected)
		}
		writeJSON(w, http.StatusOK, answer)
		return nil
	}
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
		return explain(fmt.Errorf("%w of %d bytes", codec.ErrInputSize, limit))
	}
	return nil
}

// explain turns a fault in a body into its refusal, with the way out.
func explain(err error) *refusal {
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
	case errors.Is(err, codec.ErrFuture):
		answer.Message += fmt.Sprintf(" (an event may be at most %s ahead of the server's clock)", literal.FormatDuration(int64(maxAhead)))
	}
	return answer
}

func (s *Server) rowRoutes() []route {
	return []route{
		{http.MethodPost, "/v1/streams/{name}", roleWrite, s.write(s.postRows("stream")), "Rows for a stream, as CSV or NDJSON."},
		{http.MethodPost, "/v1/tables/{name}", roleWrite, s.write(s.postRows("table")), "Changes to a table."},
	}
}
