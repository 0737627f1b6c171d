package metrics_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/feed"
	"github.com/eddyq/eddyq/internal/connect/hub"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/outbox"
	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/stats"
	"github.com/eddyq/eddyq/metrics"
)

// A rig serves metrics in which no two figures are the same.
type rig struct {
	stats   machine.Stats
	sources metrics.Sources
	handler http.Handler
}

type someConnectors struct{ server.Connectors }

func (someConnectors) Sources() []hub.SourceStatus {
	return []hub.SourceStatus{
		{Name: "trades", Kind: "kafka", Health: connect.Health{State: connect.Stopped, Failures: 31}, Stats: feed.Stats{Messages: 32, Gaps: 33, Lag: 34}},
		{Name: "quiet", Kind: "file", Stats: feed.Stats{Lag: 35}},
	}
}

func (someConnectors) Sinks() []hub.SinkStatus {
	return []hub.SinkStatus{{
		Name: "ops", Health: connect.Health{State: connect.Retrying, Failures: 41},
		Stats: outbox.Stats{Backlog: 42, Bytes: 43, Capacity: 44, Delivered: 45, Dropped: 46, Refused: 47, Blocks: true},
	}}
}

func newRig() *rig {
	r := &rig{stats: machine.Stats{
		Memory: 18, Budget: 19,
		Rejected: map[string]uint64{"trades": 3, "listings": 4},
		Snapshot: stats.Snapshot{
			Queries: 100, Failed: 1, Unindexed: 2, Results: 55,
			Routing: stats.Routing{RouteChanges: 6, AnchorMoves: 7, CostRatio: 1.5, Decided: 900, Evaluated: 30},
			Streams: []stats.Stream{{Name: "trades", Accepted: 80, Late: 9, Pending: 11, Started: true, Watermark: 988e9}, {Name: "quiet"}},
			Modules: []stats.Module{{Name: `f(trades."a", …)`, Kind: stats.Filter, TuplesIn: 13, TuplesOut: 14, Selectivity: 0.25, Cost: 2e-9, RouteShare: 0.75}},
			SteMs:   []stats.SteM{{Source: "trades", Rows: 15, Bytes: 16, Evictions: 17}},
		},
	}}
	latency := new(metrics.Latency)
	latency.Observe(time.Millisecond, 1000)
	latency.Observe(time.Minute, 2)
	r.sources = metrics.Sources{
		Stats: func() machine.Stats { return r.stats }, Latency: latency, Now: func() time.Time { return time.Unix(1000, 0) }, Version: "v1.2.3",
		Connectors: someConnectors{},
		Storage: func() machine.StorageStats {
			return machine.StorageStats{Writable: true, History: map[string]int64{"s": 64}}
		},
		Reloads: func() metrics.Reloads { return metrics.Reloads{TokensFailed: true} },
		Server: func() server.Stats {
			return server.Stats{
				Answers:   map[server.Answer]uint64{{Method: "POST", Route: "/v1/streams/{name}", Code: 429}: 20},
				Followers: 21, Queued: 22, QueueLimit: 23, Bytes: 24, QueueCapacity: 25,
			}
		},
	}
	r.handler = metrics.Handler(r.sources, slog.New(slog.DiscardHandler))
	return r
}

func (r *rig) scrape() string {
	answer := httptest.NewRecorder()
	r.handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return answer.Body.String()
}

func TestEachCounterReachesItsSeries(t *testing.T) {
	const module = `{kind="filter",module="f(trades.\"a\", …)"}`
	r := newRig()
	got := r.scrape()
	for want := range strings.Lines(`eddyq_rows_total{outcome="accepted",stream="trades"} 80
eddyq_rows_total{outcome="late",stream="trades"} 9
eddyq_rows_total{outcome="rejected",stream="trades"} 3
eddyq_rows_total{outcome="rejected",stream="quiet"} 0
eddyq_rows_total{outcome="rejected",stream="listings"} 4
eddyq_pending_rows{stream="trades"} 11
eddyq_watermark_lag_seconds{stream="trades"} 12
eddyq_results_total 55
eddyq_result_latency_seconds_bucket{le="0.0005"} 0
eddyq_result_latency_seconds_bucket{le="0.001"} 1000
eddyq_result_latency_seconds_bucket{le="10"} 1000
eddyq_result_latency_seconds_sum 121
eddyq_result_latency_seconds_count 1002
eddyq_queries{state="running"} 99
eddyq_queries{state="failed"} 1
eddyq_unindexed_queries 2
eddyq_module_tuples_in_total` + module + ` 13
eddyq_module_tuples_out_total` + module + ` 14
eddyq_module_selectivity` + module + ` 0.25
eddyq_module_cost_seconds` + module + ` 2e-09
eddyq_module_route_share` + module + ` 0.75
eddyq_route_changes_total 6
eddyq_anchor_moves_total 7
eddyq_route_cost_ratio 1.5
eddyq_sharing_ratio 30
eddyq_predicates_decided_total 900
eddyq_predicates_evaluated_total 30
eddyq_stem_rows{source="trades"} 15
eddyq_stem_bytes{source="trades"} 16
eddyq_stem_evictions_total{source="trades"} 17
eddyq_state_bytes 18
eddyq_state_budget_bytes 19
eddyq_http_requests_total{code="429",method="POST",route="/v1/streams/{name}"} 20
eddyq_followers 21
eddyq_source_state{source="trades",state="stopped"} 1
eddyq_source_failures_total{source="trades"} 31
eddyq_source_messages_total{source="trades"} 32
eddyq_source_gaps_total{source="trades"} 33
eddyq_source_lag_messages{source="trades"} 34
eddyq_source_lag_bytes{source="quiet"} 35
eddyq_sink_state{sink="ops",state="running"} 0
eddyq_sink_failures_total{sink="ops"} 41
eddyq_sink_backlog{sink="ops"} 42
eddyq_sink_backlog_bytes{sink="ops"} 43
eddyq_sink_queue_limit_bytes{sink="ops"} 44
eddyq_sink_blocking{sink="ops"} 1
eddyq_sink_delivered_total{sink="ops"} 45
eddyq_sink_dropped_total{sink="ops"} 46
eddyq_sink_refused_total{sink="ops"} 47
eddyq_queue_requests 22
eddyq_queue_limit_requests 23
eddyq_queue_bytes 24
eddyq_queue_limit_bytes 25
eddyq_config_last_reload_successful 1
eddyq_tokens_last_reload_successful 0
go_goroutines `) {
		if !strings.Contains(got, "\n"+want) {
			t.Errorf("the metrics lack %s", want)
		}
	}
	if !strings.Contains(got, `version="v1.2.3"} 1`) || strings.Contains(got, `lag_seconds{stream="quiet"}`) {
		t.Errorf("want a version, and no lag for a stream with no watermark, in\n%s", got)
	}

	r.stats = machine.Stats{}
	if got := r.scrape(); strings.Contains(got, "eddyq_module") || !strings.Contains(got, "\neddyq_sharing_ratio 1\n") {
		t.Errorf("want no modules and no sharing in\n%s", got)
	}
}

func TestPromtoolFindsNothing(t *testing.T) {
	if _, err := exec.LookPath("promtool"); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("promtool is not installed; it comes with Prometheus")
	}
	for _, scrape := range []string{newRig().scrape(), newNodeRig(t).scrape()} {
		check := exec.CommandContext(t.Context(), "promtool", "check", "metrics")
		check.Stdin = strings.NewReader(scrape)
		if said, err := check.CombinedOutput(); err != nil || len(said) > 0 {
			t.Errorf("%v\n%s", err, said)
		}
	}
}

func TestTheManualHasEveryMetric(t *testing.T) {
	manual, err := os.ReadFile("../docs/metrics.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, family := range regexp.MustCompile(`# TYPE (eddyq_\w+) (\w+)`).FindAllStringSubmatch(newRig().scrape()+newNodeRig(t).scrape(), -1) {
		if !regexp.MustCompile("`" + family[1] + "({.*})?` \\| " + family[2]).Match(manual) {
			t.Errorf("docs/metrics.md lacks the %s %s", family[2], family[1])
		}
	}
}
