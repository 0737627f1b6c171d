package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/machine"
)

const maxAdvanceBody = 4 << 10

func (s *Server) postAdvance(w http.ResponseWriter, r *http.Request) error {
	t, err := s.target("stream", r)
	if err != nil {
		return err
	}
	to, err := readAdvance(r.Body)
	if err != nil {
		return err
	}
	// Nothing takes an advance back, so a wrong year would make every row late for good.
	if to > s.options.Now().UnixNano() && to-s.options.Now().UnixNano() > int64(t.Limits.TimeAhead) {
		return refusalf(http.StatusBadRequest, "to: %s is too far in the future (%s)", literal.AppendTimestamp(nil, to), aheadHint(t.Limits))
	}
	got, err := s.changer.Advance(r.Context(), t.Source, to)
	switch {
	case errors.Is(err, machine.ErrNoEventTime):
		return refusalf(http.StatusConflict, "the stream %q has no time column, so it follows the server's clock: %v", t.Source.Name, err)
	case errors.Is(err, machine.ErrStale):
		return stale(t.Source)
	case err != nil:
		return err
	}
	writeJSON(w, http.StatusOK, newReceipt(got))
	return nil
}

// readAdvance reads {"to": TIME}, where the time is a string or a number, as in a row.
func readAdvance(body io.Reader) (int64, error) {
	const form = `the body must be one object, such as {"to": "2026-03-04T05:06:07Z"}`
	text, err := io.ReadAll(io.LimitReader(body, maxAdvanceBody+1))
	if err != nil {
		return 0, refusalf(http.StatusBadRequest, "cannot read the body: %v", err)
	}
	if len(text) > maxAdvanceBody {
		return 0, refusalf(http.StatusRequestEntityTooLarge, "%s, of at most %d bytes", form, maxAdvanceBody)
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &fields) != nil || len(fields) != 1 || fields["to"] == nil {
		return 0, refusalf(http.StatusBadRequest, form)
	}
	written := string(fields["to"])
	_ = json.Unmarshal(fields["to"], &written) // anything but a string stays as it was written
	to, err := literal.ParseTimestamp([]byte(written), nil)
	if err != nil {
		return 0, refusalf(http.StatusBadRequest, "to: %v: %q", err, written)
	}
	return to, nil
}

func (s *Server) postTruncate(w http.ResponseWriter, r *http.Request) error {
	t, err := s.target("stream", r)
	if err != nil {
		return err
	}
	return s.edit(w, r, catalog.Edit{Verb: catalog.Truncate, Kind: "stream", Name: t.Source.Name})
}

// A RejectedRow is a bad or a late row, as a client gets it.
type RejectedRow struct {
	At      string `json:"at"`
	Kind    string `json:"kind"`
	Reason  string `json:"reason"`
	Line    int    `json:"line,omitempty"`
	Column  string `json:"column,omitempty"`
	Row     string `json:"row"`
	Clipped bool   `json:"clipped,omitempty"`
}

// getRejected returns the handler that lists the rejected rows of a stream or a table (the kind).
func (s *Server) getRejected(kind string) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		t, err := s.target(kind, r)
		if err != nil {
			return err
		}
		rows := []RejectedRow{}
		for _, row := range s.options.Machine.Rejected(t.Source.Name) {
			shown := RejectedRow{string(literal.AppendTimestamp(nil, row.At)), "bad", row.Reason, row.Line, row.Column, row.Row, row.Clipped}
			if row.Late {
				shown.Kind = "late"
			}
			rows = append(rows, shown)
		}
		writeJSON(w, http.StatusOK, map[string][]RejectedRow{"rejected": rows})
		return nil
	}
}
