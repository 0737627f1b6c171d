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

// A ConnectorStatus is the health of a source or a sink.
type ConnectorStatus struct {
	Name      string        `json:"name"`
	Kind      string        `json:"kind"`
	State     connect.State `json:"state"`
	Since     *string       `json:"since"`
	Failures  uint64        `json:"failures"`
	LastError string        `json:"last_error,omitempty"`
	FailedAt  *string       `json:"failed_at,omitempty"`
}

func newConnectorStatus(name, kind string, h connect.Health) ConnectorStatus {
	shown := func(t time.Time) *string { return timeIf(!t.IsZero(), t.UnixNano()) }
	return ConnectorStatus{name, kind, h.State, shown(h.Since), h.Failures, h.LastError, shown(h.FailedAt)}
}

// A FeedStatus is an entry of GET /v1/sources.
type FeedStatus struct {
	ConnectorStatus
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
	sources := []FeedStatus{}
	for _, c := range s.options.Connectors.Sources() {
		sources = append(sources, FeedStatus{newConnectorStatus(c.Name, c.Kind, c.Health), c.Messages, c.Lag, c.LagUnit(), c.Partitions, c.Gaps})
	}
	writeJSON(w, http.StatusOK, map[string][]FeedStatus{"sources": sources})
	return nil
}

// A SinkStatus is an entry of GET /v1/sinks.
type SinkStatus struct {
	ConnectorStatus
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
	sinks := []SinkStatus{}
	for _, c := range s.options.Connectors.Sinks() {
		sinks = append(sinks, SinkStatus{newConnectorStatus(c.Name, c.Kind, c.Health), c.Backlog, c.Bytes, c.Capacity, c.Blocks, c.Delivered, c.Dropped, c.Refused})
	}
	writeJSON(w, http.StatusOK, map[string][]SinkStatus{"sinks": sinks})
	return nil
}

// A RefusedResult has its result as text, so that a client sees the very line that was refused.
type RefusedResult struct {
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
	refused := []RefusedResult{}
	for _, one := range kept {
		refused = append(refused, RefusedResult{*timeIf(true, one.At), one.Reason, strings.TrimSuffix(one.Line, "\n")})
	}
	writeJSON(w, http.StatusOK, map[string][]RefusedResult{"refused": refused})
	return nil
}
