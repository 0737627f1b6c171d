package server

import (
	"cmp"
	"net/http"

	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/server/results"
)

func (s *Server) readerRoutes() []route {
	return []route{
		{http.MethodGet, "/v1/queries/{name}/results", roleRead, s.getResults("query"), "A query's results, as NDJSON or server-sent events."},
		{http.MethodGet, "/v1/views/{name}/results", roleRead, s.getResults("view"), "A view's results."},
		{http.MethodGet, "/v1/results", roleRead, s.getManyResults, "The results of the queries that match query=GLOB."},
		{http.MethodGet, "/v1/queries/{name}/rows", roleRead, s.getRelationRows("query"), "A relation's rows, and the seq to follow on from."},
		{http.MethodGet, "/v1/views/{name}/rows", roleRead, s.getRelationRows("view"), "A view's rows, and the seq to follow on from."},
		{http.MethodGet, "/v1/queries/{name}/plan", roleRead, s.getPlan("query"), "The modules that a query uses, with whom it shares them, and its state."},
		{http.MethodGet, "/v1/views/{name}/plan", roleRead, s.getPlan("view"), "A view's plan."},
		{http.MethodPost, "/v1/queries/{name}/why", roleRead, s.postWhy("query"), "What a query would do with one row, and why."},
		{http.MethodPost, "/v1/views/{name}/why", roleRead, s.postWhy("view"), "What a view would do with one row, and why."},
		{http.MethodGet, "/v1/tables/{name}/rows", roleRead, s.getStoredRows("table", (*machine.Machine).TableContents), "A table's rows."},
		{http.MethodGet, "/v1/windows/{name}/rows", roleRead, s.getStoredRows("window", (*machine.Machine).WindowContents), "A window's rows."},
		{http.MethodGet, "/v1/alerts", roleRead, s.getAlerts, "What is pending and what is firing."},
		{http.MethodGet, "/v1/openapi.yaml", roleRead, s.getOpenAPI, "These routes in full, as OpenAPI."},
	}
}

// queryToRead returns the query or view (the kind) that a request names. A view may be read as a query too.
func (s *Server) queryToRead(kind string, r *http.Request) (*machine.Query, error) {
	q := s.options.Machine.Query(r.PathValue("name"))
	if q == nil || kind == "view" && q.View == nil {
		return nil, s.unknown(kind, r.PathValue("name"))
	}
	return q, nil
}

func (s *Server) getResults(kind string) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		q, err := s.queryToRead(kind, r)
		if err != nil {
			return err
		}
		if q.View != nil && !q.View.Topic && s.options.Machine.Archive() != nil {
			return s.sendStored(w, r, q)
		}
		if asked := r.URL.Query(); q.View != nil && (asked.Has("from") || asked.Has("to")) {
			return refusalf(http.StatusBadRequest, "from and to pick among stored results, but the view %q stores none: give it output: stream", q.Name)
		}
		want, err := readWanted(r, "after", "back", "follow", "id", anyTag)
		if err := cmp.Or(err, want.fits(q)); err != nil {
			return err
		}
		want.Query, want.After = q.Name, s.startOf(want, q)
		reader, err := s.open(want)
		if err != nil {
			return err
		}
		defer reader.Close()
		// Had the query been deleted just before the reader was placed, nothing would ever end it.
		if _, err := s.queryToRead(kind, r); err != nil {
			return err
		}
		s.send(r.Context(), w, r, reader, want.Selection)
		return nil
	}
}

// startOf returns the seq that a reader of a query starts after, or nil if it has not said.
func (s *Server) startOf(want wanted, q *machine.Query) *uint64 {
	if want.back == nil {
		return want.After
	}
	place := *cmp.Or(want.After, new(s.options.Results.Seq(q.Name)))
	return new(place - min(place, *want.back))
}

func (s *Server) getManyResults(w http.ResponseWriter, r *http.Request) error {
	want, err := readWanted(r, "query", "after", "follow", "id", anyTag)
	if err != nil {
		return err
	}
	if want.Match == nil {
		want.Match = everyQuery
	}
	reader, err := s.open(want)
	if err != nil {
		return err
	}
	defer reader.Close()
	s.send(r.Context(), w, r, reader, want.Selection)
	return nil
}

func (s *Server) open(want wanted) (*results.Reader, error) {
	reader, err := s.options.Results.Open(want.Selection)
	if err != nil {
		return nil, refusalf(http.StatusBadRequest,
			"%v: after a restart or a deletion results are numbered from 1 again, and after=0 reads them from the start", err)
	}
	return reader, nil
}
