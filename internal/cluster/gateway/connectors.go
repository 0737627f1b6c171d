package gateway

import (
	"net/http"
	"slices"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/server"
)

func (g *Gateway) connectorRoutes() routes {
	return relaying(routes{
		"GET /v1/sources": listConnectors(g, "sources", worseSource, func(s *server.FeedStatus) *server.ConnectorStatus { return &s.ConnectorStatus }, addFeed),
		"GET /v1/sinks":   listConnectors(g, "sinks", worseSink, func(s *server.SinkStatus) *server.ConnectorStatus { return &s.ConnectorStatus }, addSink),
	})
}

// listConnectors returns the handler of the list of sources or of sinks, each of which every partition runs for itself.
func listConnectors[T any](g *Gateway, key string, rank []connect.State, health func(*T) *server.ConnectorStatus, add func(to, from *T)) server.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		lists, err := collect[map[string][]*T](r.Context(), g, passed(r, nil))
		if err != nil {
			return err
		}
		merged := []*T{}
		for _, parts := range byName(lists, func(list map[string][]*T) []*T { return list[key] }, func(c *T) string { return health(c).Name }) {
			whole := parts[0].said
			for i, p := range parts {
				h := health(p.said)
				if h.LastError = onPartition(p.partition, h.LastError); i > 0 {
					addHealth(health(whole), h, rank)
					add(whole, p.said)
				}
			}
			merged = append(merged, whole)
		}
		server.WriteJSON(w, http.StatusOK, map[string][]*T{key: merged})
		return nil
	}
}

// A sink is starting for as long as its partition has had nothing for it, which is no worse than running.
var (
	worseSource = []connect.State{connect.Running, connect.Starting, connect.Retrying, connect.Stopped}
	worseSink   = []connect.State{connect.Starting, connect.Running, connect.Retrying, connect.Stopped}
)

// addHealth keeps the worst state, and the latest error of the partitions that are in it, if they have had any.
func addHealth(to, from *server.ConnectorStatus, rank []connect.State) {
	worse := slices.Index(rank, from.State) - slices.Index(rank, to.State)
	if from.LastError != "" && (worse > 0 || to.LastError == "" || worse == 0 && isLater(from.FailedAt, to.FailedAt)) {
		to.LastError, to.FailedAt = from.LastError, from.FailedAt
	}
	if worse > 0 || worse == 0 && isLater(from.Since, to.Since) {
		to.State, to.Since = from.State, from.Since
	}
	to.Failures += from.Failures
}

// addFeed adds nothing up, as each partition reads all the messages. It keeps the lag of the slowest.
// The count of messages starts again when a partition moves, so the greatest says most.
func addFeed(to, from *server.FeedStatus) {
	to.Messages, to.Lag = max(to.Messages, from.Messages), max(to.Lag, from.Lag)
	to.Partitions, to.Gaps = max(to.Partitions, from.Partitions), max(to.Gaps, from.Gaps)
}

func addSink(to, from *server.SinkStatus) {
	to.Backlog += from.Backlog
	to.Bytes += from.Bytes
	to.QueueSize += from.QueueSize
	to.Blocking = to.Blocking || from.Blocking
	to.Delivered += from.Delivered
	to.Dropped += from.Dropped
	to.Refused += from.Refused
}
