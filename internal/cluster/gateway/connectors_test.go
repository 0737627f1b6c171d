package gateway_test

import (
	"log/slog"
	"net/http"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/feed"
	"github.com/eddyq/eddyq/internal/connect/hub"
	"github.com/eddyq/eddyq/internal/outbox"
	"github.com/eddyq/eddyq/internal/server"
)

// oneOfEach is a partition's source and its sink, which fare alike.
type oneOfEach struct {
	health  connect.Health
	source  feed.Stats
	sink    outbox.Stats
	refused []outbox.Refusal
}

func (c oneOfEach) Sources() []hub.SourceStatus {
	return []hub.SourceStatus{{Name: "trades", Kind: "kafka", Health: c.health, Stats: c.source}}
}

func (c oneOfEach) Sinks() []hub.SinkStatus {
	return []hub.SinkStatus{{Name: "pager", Kind: "webhook", Health: c.health, Stats: c.sink}}
}

func (c oneOfEach) Refused(sink string) ([]outbox.Refusal, bool) { return c.refused, sink == "pager" }

func TestConnectorsFareAsTheirWorstPartition(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	var partitions []http.Handler
	for _, c := range []oneOfEach{{
		connect.Health{State: connect.Running, Since: at(9), Failures: 1, LastError: "mended", FailedAt: at(8)},
		feed.Stats{Messages: 100, Partitions: 4}, outbox.Stats{Backlog: 1, Bytes: 10, Capacity: 100, Delivered: 5},
		[]outbox.Refusal{{At: 1e9, Reason: "first"}, {At: 2e9, Reason: "third"}},
	}, {
		connect.Health{State: connect.Retrying, Since: at(3), Failures: 2, LastError: "refused", FailedAt: at(4)},
		feed.Stats{Messages: 70, Lag: 30, Partitions: 4, Gaps: 1}, outbox.Stats{Backlog: 9, Bytes: 100, Capacity: 100, Dropped: 2, Refused: 1, Blocks: true},
		[]outbox.Refusal{{At: 1.5e9, Reason: "second"}},
	}, {
		connect.Health{State: connect.Starting, Since: at(5)},
		feed.Stats{Messages: 90, Lag: 10, Partitions: 4, Gaps: 1}, outbox.Stats{Capacity: 100, Delivered: 6, Refused: 2}, nil,
	}} {
		partitions = append(partitions, server.New(server.Options{Connectors: c, Log: slog.New(slog.DiscardHandler)}))
	}
	front, _ := frontOf(t, partitions...)
	const health = `"state":"retrying","since":"1970-01-01T00:00:03Z","failures":3,"last_error":"partition 1: refused","failed_at":"1970-01-01T00:00:04Z",`
	says(t, askOf(front, "GET /v1/sources", ""),
		`200 {"sources":[{"name":"trades","kind":"kafka",`+health+`"messages":100,"lag":30,"lag_unit":"messages","partitions":4,"gaps":1}]}`)
	says(t, askOf(front, "GET /v1/sinks", ""), `200 {"sinks":[{"name":"pager","kind":"webhook",`+health+
		`"backlog":10,"backlog_bytes":110,"queue_size":300,"blocking":true,"delivered":11,"dropped":2,"refused":3}]}`)
	says(t, askOf(front, "GET /v1/sinks/pager/refused", ""), "200 ", "first", "second", "third")
	says(t, askOf(front, "GET /v1/sinks/pagr/refused", ""), "404 ", "did you mean")

	front, _ = frontOf(t, partitions[2], partitions[0])
	says(t, askOf(front, "GET /v1/sources", ""), `"state":"starting"`)
	says(t, askOf(front, "GET /v1/sinks", ""), `"state":"running"`)
}
