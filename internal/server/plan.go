package server

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/munnerz/goautoneg"

	"github.com/eddyq/eddyq/internal/explain"
)

// getPlan returns the handler for the plan of a query or a view (the kind).
func (s *Server) getPlan(kind string) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		q, err := s.queryToRead(kind, r)
		if err != nil {
			return err
		}
		want, err := readWanted(r, "id")
		if err := cmp.Or(err, want.fits(q)); err != nil {
			return err
		}
		if len(want.IDs) > 1 {
			return refusalf(http.StatusBadRequest, "a plan shows one instance: give id once")
		}
		p, err := explain.Query(s.options.Machine, q.Name, explain.Options{ID: cmp.Or(want.IDs...), Live: true})
		switch {
		case errors.Is(err, explain.ErrNoInstance):
			return refusalf(http.StatusNotFound, "%v: GET /v1/queries/%s/params lists them", err, q.Name)
		case err != nil:
			return s.unknown(kind, q.Name)
		}
		w.Header().Set("Vary", "Accept")
		if goautoneg.Negotiate(strings.Join(r.Header.Values("Accept"), ","), []string{"application/json", "text/plain"}) == "text/plain" {
			return writeText(w, p.String())
		}
		writeJSON(w, http.StatusOK, p)
		return nil
	}
}
