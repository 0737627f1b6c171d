package server

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/server/results"
)

// lastCall is how long a reader has to take the rest of its results, once the server has drained.
const lastCall = 2 * time.Second

func (s *Server) getResults(w http.ResponseWriter, r *http.Request) error {
	q := s.options.Machine.Query(r.PathValue("name"))
	if q == nil {
		return s.unknown("query", r.PathValue("name"))
	}
	want, err := selection(q, r.URL.RawQuery)
	if err != nil {
		return err
	}
	reader, err := s.options.Results.Open(want)
	if err != nil {
		return refusalf(http.StatusBadRequest, "%v: a restart numbers results from 1 again, and after=0 reads them from the start", err)
	}
	defer reader.Close()
	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds results back
	if r.Method != http.MethodHead {
		s.send(r.Context(), w, reader, want.Follow)
	}
	return nil
}

// selection reads the parameters of a request for results. A misspelled one would silently give the wrong results.
func selection(q *machine.Query, parameters string) (results.Selection, error) {
	want := results.Selection{Query: q.Name, Follow: true}
	values, err := url.ParseQuery(parameters)
	if err != nil {
		return want, refusalf(http.StatusBadRequest, "cannot read the parameters: %v", err)
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value := values.Get(key)
		switch key {
		case "after":
			want.After = new(uint64)
			if *want.After, err = strconv.ParseUint(value, 10, 64); err != nil {
				return want, refusalf(http.StatusBadRequest, "after cannot be %q: give the seq of the last result read, or 0 for the start", value)
			}
		case "follow":
			if want.Follow, err = strconv.ParseBool(value); err != nil {
				return want, refusalf(http.StatusBadRequest, "follow cannot be %q: give true or false", value)
			}
		case "id":
			if want.IDs = values[key]; !q.IsTemplate() {
				return want, refusalf(http.StatusBadRequest, "id picks instances of a template, but the query %q has no :parameters", q.Name)
			}
		default:
			return want, refusalf(http.StatusBadRequest, "unknown parameter %q: %s", key,
				suggest(key, []string{"after", "follow", "id"}, "there are after, follow and id"))
		}
	}
	return want, nil
}

// send writes a reader's results until they end, the client leaves or the server stops.
func (s *Server) send(ctx context.Context, w http.ResponseWriter, reader *results.Reader, follow bool) {
	conn := http.NewResponseController(w)
	defer s.limitLastCall(conn)()
	var lines []byte
	for {
		// Known before reading, so that the last round has every result from before the stop.
		last := !follow || s.drained.Err() != nil
		for more := true; more; {
			lines, more = reader.Read(lines[:0])
			if _, err := w.Write(lines); err != nil {
				return
			}
		}
		if last || conn.Flush() != nil {
			return
		}
		select {
		case <-reader.Woken():
		case <-s.drained.Done():
		case <-ctx.Done():
			return
		}
	}
}

// limitLastCall keeps a client that does not read from holding up a stop. Call release before the handler returns.
func (s *Server) limitLastCall(conn *http.ResponseController) (release func()) {
	set := make(chan struct{})
	cancel := context.AfterFunc(s.drained, func() {
		defer close(set)
		_ = conn.SetWriteDeadline(time.Now().Add(lastCall)) // it fails only if the connection is closed already
	})
	return func() {
		if !cancel() {
			<-set
		}
	}
}

func (s *Server) readerRoutes() []route {
	return []route{
		{http.MethodGet, "/v1/queries/{name}/results", roleRead, s.getResults, "A query's results, as NDJSON. Takes after=SEQ, follow=false and id=ID."},
	}
}
