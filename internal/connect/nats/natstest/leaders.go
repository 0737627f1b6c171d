package natstest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
)

// A test asks these of a server's process, as over NATS it would need a system account.
const (
	leadsAll    = "leads"
	leadsStream = "leads "
	isHealthy   = "is healthy"
)

func answer(s *server.Server, question string) bool {
	if stream, ok := strings.CutPrefix(question, leadsStream); ok {
		return s.JetStreamIsStreamLeader(server.DEFAULT_GLOBAL_ACCOUNT, stream)
	} else if question == leadsAll {
		return s.JetStreamIsLeader()
	}
	return s.Healthz(nil).Error == ""
}

// ask gives false for a server that is not running.
func (s *Server) ask(question string) bool {
	if s.process == nil {
		return false
	}
	_, _ = fmt.Fprintln(s.questions, question) // if it has died, there is no answer
	line, _ := s.answers.ReadString('\n')
	return line == "true\n"
}

// MetaLeader waits until a server leads JetStream as a whole, and returns it.
func MetaLeader(t testing.TB, servers []*Server) *Server {
	t.Helper()
	return find(t, servers, leadsAll)
}

// StreamLeader waits until a server leads a stream, and returns it.
func StreamLeader(t testing.TB, servers []*Server, stream string) *Server {
	t.Helper()
	return find(t, servers, leadsStream+stream)
}

// AwaitHealthy waits until the server has caught up with its streams, so that a cluster can spare another.
func (s *Server) AwaitHealthy() {
	s.t.Helper()
	find(s.t, []*Server{s}, isHealthy)
}

func find(t testing.TB, servers []*Server, question string) (found *Server) {
	t.Helper()
	Retry(t, func(context.Context) error {
		for _, found = range servers {
			if found.ask(question) {
				return nil
			}
		}
		return errors.New("no server " + question)
	})
	return found
}
