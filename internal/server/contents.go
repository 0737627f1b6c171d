package server

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/machine"
)

// getRelationRows returns the handler for the rows of a query or a view (the kind).
func (s *Server) getRelationRows(kind string) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		q, err := s.queryToRead(kind, r)
		if err != nil {
			return err
		}
		want, err := readWanted(r, "id", anyTag, "limit")
		if err := cmp.Or(err, want.fits(q)); err != nil {
			return err
		}
		var seq uint64
		contents, err := s.options.Machine.QueryContents(q.Name, want.pick(), want.most(), func(name string) { seq = s.options.Results.Seq(name) })
		switch {
		case errors.Is(err, machine.ErrNoContents):
			list := "queries"
			if q.View != nil {
				list = "views"
			}
			return refusalf(http.StatusBadRequest, "%v: read GET /v1/%s/%s/results?follow=false", err, list, q.Name)
		case errors.Is(err, machine.ErrViewFailed):
			return refusalf(http.StatusConflict, "%v", err)
		case errors.Is(err, machine.ErrLogLost):
			return err
		case err != nil:
			return s.unknown(kind, q.Name)
		case contents.Err != nil:
			return contents.Err
		}
		s.writeContents(w, r, contents, `,"seq":`+strconv.FormatUint(seq, 10))
		return nil
	}
}

// getStoredRows returns the handler for the rows of a table or a window (the kind). These give no results, so there is no seq.
func (s *Server) getStoredRows(kind string, take func(*machine.Machine, string) (machine.Contents, bool)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		want, err := readWanted(r, "limit")
		if err != nil {
			return err
		}
		contents, found := take(s.options.Machine, r.PathValue("name"))
		switch {
		case !found:
			return s.unknown(kind, r.PathValue("name"))
		case errors.Is(contents.Err, engine.ErrTooLarge):
			return refusalf(http.StatusBadRequest, "%v, which is too much to list: read a part of it with a query that has a WHERE", contents.Err)
		case contents.Err != nil:
			return contents.Err
		}
		s.writeContents(w, r, contents.Limit(want.most()), "")
		return nil
	}
}

func (s *Server) writeContents(w http.ResponseWriter, r *http.Request, contents machine.Contents, more string) {
	if contents.Omitted > 0 {
		more += `,"omitted":` + strconv.Itoa(contents.Omitted)
	}
	s.writeLongList(w, r, "rows", len(contents.Rows), more, func(text []byte, i int) []byte {
		row := contents.Rows[i]
		// The underscore keeps these apart from the query's own columns, as in CSV output.
		return append(appendCells(appendInstance(append(text, '{'), "_", row.Instance), contents.Columns, row), '}')
	})
}

func (s *Server) getAlerts(w http.ResponseWriter, r *http.Request) error {
	want, err := readWanted(r, "query", "state", "id", anyTag, "search", "limit")
	if err != nil {
		return err
	}
	if want.Match == nil {
		want.Match = everyQuery
	}
	pending, firing := s.options.Machine.Alerts(want.Match, want.pick(), want.most())
	alerts := slices.DeleteFunc(append(firing.Alerts, pending.Alerts...), func(a machine.Alert) bool {
		return want.state != "" && want.state != alertState(a)
	})
	totals := ""
	if want.limit > 0 {
		totals = fmt.Sprintf(`,"pending":%d,"firing":%d`, pending.Total, firing.Total)
	}
	slices.SortStableFunc(alerts, func(a, b machine.Alert) int {
		return cmp.Or(cmp.Compare(a.Query, b.Query), cmp.Compare(a.Since, b.Since))
	})
	s.writeLongList(w, r, "alerts", len(alerts), totals, func(text []byte, i int) []byte {
		a := alerts[i]
		text = append(appendJSONString(append(text, `{"query":`...), a.Query), ',')
		text = append(appendInstance(text, "", a.Row.Instance), `"state":"`+alertState(a)...)
		text = literal.AppendTimestamp(append(text, `","since":"`...), a.Since)
		text = literal.AppendTimestamp(append(text, `","due":"`...), a.Due)
		return append(appendCells(append(text, `","row":{`...), a.Columns, a.Row), "}}"...)
	})
	return nil
}

func alertState(a machine.Alert) string {
	if a.Firing {
		return "firing"
	}
	return "pending"
}

// writeLongList answers with an object that has a list under key, and then more members. It never holds all the text.
func (s *Server) writeLongList(w http.ResponseWriter, r *http.Request, key string, count int, more string, item func(text []byte, i int) []byte) {
	out := s.newOutlet(w, r, "application/json")
	defer out.close()
	text := []byte(`{"` + key + `":[`)
	for i := range count {
		if i > 0 {
			text = append(text, ',')
		}
		var err error
		if text, err = out.spill(item(text, i)); err != nil {
			return
		}
	}
	_ = out.write(append(text, "]"+more+"}\n"...)) // it fails only if the client has left
}

// appendInstance appends the members id and tags, if there are any, each with a comma after it.
func appendInstance(text []byte, prefix string, instance *machine.Instance) []byte {
	if instance == nil {
		return text
	}
	text = appendJSONString(append(text, `"`+prefix+`id":`...), instance.ID)
	before := `,"` + prefix + `tags":{`
	for _, tag := range instance.Tags {
		text, before = appendJSONString(append(appendJSONString(append(text, before...), tag.Name), ':'), tag.Value), ","
	}
	if len(instance.Tags) > 0 {
		text = append(text, '}')
	}
	return append(text, ',')
}

func appendCells(text []byte, columns []column.Field, row machine.Row) []byte {
	for i, c := range columns {
		if i > 0 {
			text = append(text, ',')
		}
		text = literal.AppendJSON(append(appendJSONString(text, c.Name), ':'), &row.Batch.Columns[i], row.At)
	}
	return text
}

func appendJSONString(text []byte, s string) []byte { return literal.AppendQuoted(text, []byte(s)) }
