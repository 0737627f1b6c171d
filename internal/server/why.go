package server

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/munnerz/goautoneg"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/why"
	"github.com/eddyq/eddyq/queries/plan"
)

// postWhy returns the handler that tells what a query or a view (the kind) would do with a row.
func (s *Server) postWhy(kind string) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		q, err := s.queryToRead(kind, r)
		if err != nil {
			return err
		}
		asked := map[string]string{}
		err = new(wanted).read(r, []string{"id", "stream"}, func(key string, values []string) error {
			if asked[key] = values[0]; len(values) > 1 {
				return refusalf(http.StatusBadRequest, "%s is given %d times: ask about one at a time", key, len(values))
			}
			return nil
		})
		if err != nil {
			return err
		}
		question := why.Question{Query: q.Name, ID: asked["id"]}
		if question.Stream, err = streamOf(q, asked["stream"]); err != nil {
			return err
		}
		source, row, err := s.readOneRow(r, question.Stream)
		if err != nil {
			return err
		}
		if other, isOther := s.options.Machine.Elsewhere(q, source, row); isOther {
			writeJSON(w, statusElsewhere, misdirection{other})
			return nil
		}
		question.Row = row.Row(0)
		answer, err := why.Row(s.options.Machine, question)
		switch {
		case errors.Is(err, why.ErrNeedsID):
			return refusalf(http.StatusBadRequest, "%v: add ?id=ID", err)
		case errors.Is(err, why.ErrNoTemplate):
			return refusalf(http.StatusBadRequest, "%v: leave out id", err)
		case errors.Is(err, why.ErrNoInstance):
			return refusalf(http.StatusNotFound, "%v: GET /v1/queries/%s/params lists them", err, q.Name)
		case errors.Is(err, machine.ErrNoQuery):
			return s.unknown(kind, q.Name)
		case errors.Is(err, machine.ErrStale):
			return redeclared(question.Stream)
		case err != nil:
			return err
		case goautoneg.Negotiate(r.Header.Get("Accept"), []string{"application/json", "text/plain"}) == "text/plain":
			return writeText(w, answer.String())
		}
		writeJSON(w, http.StatusOK, answer)
		return nil
	}
}

func redeclared(stream *plan.Stream) error {
	return comeBack(http.StatusConflict, "the stream %q was replaced or deleted during this request: ask again", stream.Name)
}

// streamOf returns the stream with a name that a query reads, or its only one if the name is empty.
func streamOf(q *machine.Query, name string) (*plan.Stream, error) {
	var streams []*plan.Stream
	var names []string
	for _, source := range q.Sources {
		if stream, ok := source.(*plan.Stream); ok && !stream.Finite {
			streams, names = append(streams, stream), append(names, stream.Name)
		}
	}
	switch i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) }); {
	case i >= 0:
		return streams[i], nil
	case len(streams) == 0:
		return nil, refusalf(http.StatusBadRequest, "the %s %q reads no stream that takes rows, so there is no row to ask about", q.Kind(), q.Name)
	case name != "":
		return nil, refusalf(http.StatusBadRequest, "the %s %q reads no stream named %q: %s", q.Kind(), q.Name, name, suggest(name, names, "it reads "+some(names)))
	case len(streams) > 1:
		return nil, refusalf(http.StatusBadRequest, "the %s %q reads %s: say which the row is for, with ?stream=%s", q.Kind(), q.Name, some(names), names[0])
	}
	return streams[0], nil
}

// readOneRow reads a body as the stream itself would, but counts and keeps nothing of it.
func (s *Server) readOneRow(r *http.Request, stream *plan.Stream) (*catalog.Source, *column.Batch, error) {
	target := s.options.Machine.Target(stream.Name)
	if target.Source == nil || target.Source.Stream != stream {
		return nil, nil, redeclared(stream)
	}
	// Room for a header, and for a row written at length.
	limits := target.Limits
	limits.RequestSize = min(limits.RequestSize, 4*min(limits.RowSize, limits.RequestSize))
	in, err := newIntake(target.Source, limits)
	if err != nil {
		return nil, nil, err
	}
	if err := checkBody(r, int64(limits.RequestSize)); err != nil {
		return nil, nil, err
	}
	b := in.take()
	b.reader.Reset(r.Body, "body")
	b.reader.Latest = s.options.Now().Add(limits.TimeAhead).UnixNano()
	for b.rows.Len < 2 && b.rejected == 0 {
		rows, err := b.reader.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, nil, in.explainFault(err)
		}
		b.add(rows)
	}
	switch {
	case b.rejected > 0:
		return nil, nil, in.explainFault(b.firstRejected)
	case b.rows.Len == 0:
		return nil, nil, refusalf(http.StatusBadRequest, "the body has no row: send one row of %q, as a JSON object or as CSV with a header", stream.Name)
	case b.rows.Len > 1:
		return nil, nil, refusalf(http.StatusBadRequest, "the body has several rows: ask about one at a time")
	}
	return target.Source, b.rows, nil
}
