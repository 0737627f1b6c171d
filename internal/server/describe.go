package server

import (
	"encoding/json"
	"net/http"

	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/machine"
)

func (s *Server) getDefinition(kind string) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		d, found := s.options.Machine.Describe(r.PathValue("name"))
		if !found || d.Kind != kind {
			return s.unknown(kind, r.PathValue("name"))
		}
		writeJSON(w, http.StatusOK, json.RawMessage(s.appendDescription(nil, &d)))
		return nil
	}
}

func (s *Server) listDefinitions(kind string) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		page, err := readPage(r, "name")
		if err != nil {
			return err
		}
		if page.Match == nil {
			page.Match = everyQuery
		}
		list, hasMore := s.options.Machine.List(kind, page.after, page.size, page.Match)
		more := ""
		if hasMore {
			more = string(appendJSONString([]byte(`,"next":`), list[len(list)-1].Name))
		}
		s.writeLongList(w, r, plurals[kind], len(list), more, func(text []byte, i int) []byte { return s.appendDescription(text, &list[i]) })
		return nil
	}
}

// A Status is what is told of a definition besides its text. PUT ignores it, so an answer can be edited and sent back.
type Status struct {
	Origin     string `json:"origin"`
	Defined    string `json:"defined,omitempty"`
	Statements string `json:"statements,omitempty"`
	ReadBy     int    `json:"read_by"`
	Partitions string `json:"partitions,omitempty"`
	*QueryStatus
	*ViewStatus
	*SourceStatus
}

// A QueryStatus is the part of a [Status] that a query or a view has.
type QueryStatus struct {
	Reason    string          `json:"reason,omitempty"`
	Gives     string          `json:"gives"`
	Columns   []field         `json:"columns"`
	Params    []string        `json:"params,omitempty"`
	Instances *InstanceCounts `json:"instances,omitempty"`
	Results   uint64          `json:"results"`
	Clock     *string         `json:"clock"`
	HeldBy    string          `json:"held_by,omitempty"`
	Streams   []string        `json:"streams,omitempty"`
	Clockless bool            `json:"clockless,omitempty"`
}

type field struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// InstanceCounts are those of a template. Retired ones have fired or expired.
type InstanceCounts struct {
	Running int `json:"running"`
	Retired int `json:"retired"`
	Failed  int `json:"failed"`
}

// A SourceStatus is the part of a [Status] that a stream or a table has.
type SourceStatus struct {
	Accepted  uint64  `json:"accepted"`
	Late      uint64  `json:"late"`
	Rejected  uint64  `json:"rejected"`
	Pending   int     `json:"pending"`
	Watermark *string `json:"watermark"`
}

// appendDescription appends a definition's entry, with its state and status as further members.
func (s *Server) appendDescription(text []byte, d *machine.Description) []byte {
	var state string
	told := Status{Origin: "http", Statements: d.Statements, ReadBy: d.ReadBy, Partitions: d.Partitions}
	if d.FromFile {
		told.Origin, told.Defined = "file", d.Defined.String()
	}
	if source := d.Source; source != nil {
		told.SourceStatus = &SourceStatus{source.Accepted, source.Late, d.Rejected, source.Pending, timeIf(source.Started, source.Watermark)}
	}
	if q := d.Query; q != nil {
		state = instanceStates[q.Cause]
		if q.Lags && q.Cause == 0 {
			state = "catching_up"
		}
		told.QueryStatus = newQueryStatus(q, s.options.Results.Seq(d.Name))
		if v := d.View; v != nil {
			state, told.Reason, told.ViewStatus = v.State.String(), v.Reason, newViewStatus(v)
		}
	}
	return (&Description{State: state, Status: told, definition: d.JSON[:len(d.JSON)-1]}).Append(text)
}

func newQueryStatus(q *machine.QueryStatus, results uint64) *QueryStatus {
	told := &QueryStatus{
		Reason: q.Reason, Gives: "relation", Params: q.Params, Results: results,
		Clock: timeIf(q.Started, q.Clock), HeldBy: q.HeldBy, Streams: q.Streams, Clockless: q.Plain,
	}
	if q.IsStream {
		told.Gives = "stream"
	}
	for _, c := range q.Columns {
		told.Columns = append(told.Columns, field{c.Name, c.Type.String()})
	}
	if q.Template {
		told.Instances = &InstanceCounts{q.Running, q.Retired - q.Failed, q.Failed}
	}
	return told
}

func timeIf(known bool, instant int64) *string {
	if !known {
		return nil
	}
	return new(string(literal.AppendTimestamp(nil, instant)))
}
