package server

import (
	"errors"
	"net/http"

	"github.com/eddyq/eddyq/internal/machine"
)

var errStopping = refusalf(http.StatusServiceUnavailable, "eddyq is stopping, and takes no more rows")

func (s *Server) getHealthy(w http.ResponseWriter, _ *http.Request) error {
	return writeText(w, "eddyq is healthy.\n")
}

func (s *Server) getReady(w http.ResponseWriter, _ *http.Request) error {
	if s.draining.Err() != nil {
		return errStopping
	}
	if s.options.Ready != nil {
		if err := s.options.Ready(); err != nil {
			return comeBack(http.StatusServiceUnavailable, "%v", err)
		}
	}
	if err := s.options.Machine.LogFault(); errors.Is(err, machine.ErrNotLogged) {
		return s.notLogged(http.StatusServiceUnavailable, err)
	} else if err != nil {
		return refusalf(http.StatusServiceUnavailable, "%v", err)
	}
	return writeText(w, "eddyq is ready.\n")
}

// getNoCluster stands where a node's gateway answers.
func getNoCluster(http.ResponseWriter, *http.Request) error {
	return refusalf(http.StatusNotFound, "this is a single machine, and no cluster: start each node of one with eddyq serve --cluster.nats-url")
}

func (s *Server) notLogged(status int, err error) *refusal {
	if s.options.Writer != nil || s.options.Gateway != nil {
		return comeBack(status, "%v (see that JetStream is up and has room, and that the nodes' own disks do; eddyq then goes on by itself)", err)
	}
	return comeBack(status, "%v (make room on the disk of --storage.path, or mend it; eddyq then goes on by itself)", err)
}

// write marks a handler as one that may change the machine, which [Server.Drain] waits for.
func (s *Server) write(handle handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if !s.writes.TryRLock() { // only Drain locks it for writing
			return errStopping
		}
		defer s.writes.RUnlock()
		if s.draining.Err() != nil {
			return errStopping
		}
		return handle(w, r)
	}
}

// Drain refuses new rows, and waits for the requests that are bringing some. It then lets the followers end,
// so each of them gets the results of every row that was accepted.
func (s *Server) Drain() {
	s.stop.writes()
	s.writes.Lock()
	defer s.writes.Unlock()
	s.stop.followers()
}
