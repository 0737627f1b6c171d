package server

import (
	"net/http"
	"strings"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/hub"
	"github.com/eddyq/eddyq/internal/outbox"
)

// Connectors tell how the sources and sinks are faring, as a [hub.Hub] does.
type Connectors interface {
	Sources() []hub.SourceStatus
	Sinks() []hub.SinkStatus
	Refused(sink string) ([]outbox.Refusal, bool)
}

// No answer holds a connector's settings, as even an address can be a secret.
func (s *Server) connectorRoutes() []route {
	return []route{
		{http.MethodGet, "/v1/sources", roleRead, s.getSources, "The sources of streams and tables: state, lag and last error."},
		{http.MethodGet, "/v1/sinks", roleRead, s.getSinks, "The sinks: state, backlog and last error."},
		{http.MethodGet, "/v1/sinks/{name}/refused", roleRead, s.getRefused, "The latest results that a sink's receiver refused for good."},
	}
}

type connectorStatus struct {
	Name      string        `json:"name"`
	Kind      string        `json:"kind"`
	State     connect.State `json:"state"`
	Since     *string       `json:"since"`
	Failures  uint64        `json:"failures"`
	LastError string        `json:"last_error,omitempty"`
	FailedAt  *string       `json:"failed_at,omitempty"`
}

func newConnectorStatus(name, kind string, h connect.Health) connectorStatus {
	shown := func(t time.Time) *string { return timeIf(!t.IsZero(), t.UnixNano()) }
	return connectorStatus{name, kind, h.State, shown(h.Since), h.Failures, h.LastError, shown(h.FailedAt)}
}

type feedStatus struct {
	connectorStatus
	Messages   uint64 `json:"messages"`
	Lag        int64  `json:"lag"`
	LagUnit    string `json:"lag_unit"`
	Partitions int    `json:"partitions"`
	Gaps       uint64 `json:"gaps"`
}

func (s *Server) getSources(w http.ResponseWriter, r *http.Request) error {
	if _, err := readWanted(r); err != nil {
		return err
	}
	sources := []feedStatus{}
	for _, c := range s.options.Connectors.Sources() {
		sources = append(sources, feedStatus{newConnectorStatus(c.Name, c.Kind, c.Health), c.Messages, c.Lag, c.LagUnit(), c.Partitions, c.Gaps})
	}
	writeJSON(w, http.StatusOK, map[string][]feedStatus{"sources": sources})
	return nil
}

type sinkStatus struct {
	connectorStatus
	Backlog   uint64 `json:"backlog"`
	Bytes     int64  `json:"backlog_bytes"`
	QueueSize int64  `json:"queue_size"`
	Blocking  bool   `json:"blocking"`
	Delivered uint64 `json:"delivered"`
	Dropped   uint64 `json:"dropped"`
	Refused   uint64 `json:"refused"`
}

func (s *Server) getSinks(w http.ResponseWriter, r *http.Request) error {
	if _, err := readWanted(r); err != nil {
		return err
	}
	sinks := []sinkStatus{}
	for _, c := range s.options.Connectors.Sinks() {
		sinks = append(sinks, sinkStatus{newConnectorStatus(c.Name, c.Kind, c.Health), c.Backlog, c.Bytes, c.Capacity, c.Blocks, c.Delivered, c.Dropped, c.Refused})
	}
	writeJSON(w, http.StatusOK, map[string][]sinkStatus{"sinks": sinks})
	return nil
}

// A refusedResult has its result as text, so that a client sees the very line that was refused.
type refusedResult struct {
	At     string `json:"at"`
	Reason string `json:"reason"`
	Result string `json:"result"`
}

func (s *Server) getRefused(w http.ResponseWriter, r *http.Request) error {
	if _, err := readWanted(r); err != nil {
		return err
	}
	name := r.PathValue("name")
	kept, found := s.options.Connectors.Refused(name)
	if !found {
		var names []string
		for _, sink := range s.options.Connectors.Sinks() {
			names = append(names, sink.Name)
		}
		return refusalf(http.StatusNotFound, "there is no sink named %q: %s", name, suggest(name, names, "the rules declare "+some(names)))
	}
	refused := []refusedResult{}
	for _, one := range kept {
		refused = append(refused, refusedResult{*timeIf(true, one.At), one.Reason, strings.TrimSuffix(one.Line, "\n")})
	}
	writeJSON(w, http.StatusOK, map[string][]refusedResult{"refused": refused})
	return nil
}
