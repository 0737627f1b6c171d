package server

import (
	"errors"
	"net/http"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/server/results"
)

// adHoc runs one SELECT for as long as its client stays, and streams its results.
// It must not run under [Server.write], or a stop would wait for the client.
func (s *Server) adHoc(w http.ResponseWriter, r *http.Request, sql string) error {
	if s.draining.Err() != nil {
		return errStopping
	}
	want := results.Selection{Follow: true, After: new(uint64), Events: wantsEvents(r)}
	reader, name, err := s.options.Results.OpenPrivate("query", want.Events)
	if err != nil {
		w.Header().Set("Retry-After", "5")
		return refusalf(http.StatusTooManyRequests, "cannot run another SELECT with no name: %v (end one, or give this one a name with INTO)", err)
	}
	defer reader.Close()
	running, stop, err := s.options.Machine.Select(r.Context(), "body", name, sql)
	if problems, isInSQL := errors.AsType[catalog.Problems](err); isInSQL {
		return refuseProblems(http.StatusBadRequest, problems)
	} else if err != nil {
		return err
	}
	defer stop()
	s.send(running, w, r, reader, want)
	return nil
}
