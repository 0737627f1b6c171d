package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/stats"
	"github.com/eddyq/eddyq/internal/views"
)

// A family is the series of one metric name.
type family struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

func counter(name, help string, labels ...string) family {
	return family{prometheus.NewDesc(name, help, labels, nil), prometheus.CounterValue}
}

func gauge(name, help string, labels ...string) family {
	return family{prometheus.NewDesc(name, help, labels, nil), prometheus.GaugeValue}
}

var (
	rows         = counter("eddyq_rows_total", "Rows of input. Late rows count as accepted too.", "stream", "outcome")
	pendingRows  = gauge("eddyq_pending_rows", "Rows that wait for their stream's watermark.", "stream")
	watermarkLag = gauge("eddyq_watermark_lag_seconds", "How far a stream's watermark is behind the wall clock.", "stream")

	results   = counter("eddyq_results_total", "Results of all queries.")
	queries   = gauge("eddyq_queries", "Queries, with each instance of a template as one.", "state")
	viewCount = gauge("eddyq_views", "Views, by their state.", "state")
	cohorts   = gauge("eddyq_cohorts", "Engines besides the main one, for queries that started in the past.")
	apart     = gauge("eddyq_cohort_queries", "Queries and templates that run in cohorts.", "state")
	unindexed = gauge("eddyq_unindexed_queries", "Queries that no index covers, so that every row must visit them.")

	tuplesIn    = counter("eddyq_module_tuples_in_total", "Tuples routed to a module.", "module", "kind")
	tuplesOut   = counter("eddyq_module_tuples_out_total", "Tuples that a module returned to the eddy.", "module", "kind")
	selectivity = gauge("eddyq_module_selectivity", "Live pairs of a tuple and a query that lately left a module, for each that entered.", "module", "kind")
	cost        = gauge("eddyq_module_cost_seconds", "Time that a module lately took for each tuple.", "module", "kind")
	routeShare  = gauge("eddyq_module_route_share", "Of the tuples that lately could have gone to a module first, the share that did.", "module", "kind")

	routeChanges = counter("eddyq_route_changes_total", "Changes of the most used order of modules, or of anchors.")
	anchorMoves  = counter("eddyq_anchor_moves_total", "Conjunctions that were filed again under another anchor.")
	costRatio    = gauge("eddyq_route_cost_ratio", "Recent cost of the routes taken, over that of the best fixed order for the same sample.")
	sharingRatio = gauge("eddyq_sharing_ratio", "Predicates decided for each predicate evaluated, since the start.")
	decided      = counter("eddyq_predicates_decided_total", "Predicates that one job for each query would have considered.")
	evaluated    = counter("eddyq_predicates_evaluated_total", "Index lookups, bound checks and predicates evaluated.")

	stateBytes  = gauge("eddyq_state_bytes", "Memory of all the state that counts against the budget.")
	stateBudget = gauge("eddyq_state_budget_bytes", "The memory budget, past which the largest consumer fails.")

	stemRows      = gauge("eddyq_stem_rows", "Rows that a source's SteM holds.", "source")
	stemBytes     = gauge("eddyq_stem_bytes", "Memory that a source's SteM holds, with its indexes.", "source")
	stemEvictions = counter("eddyq_stem_evictions_total", "Rows that a source's SteM has dropped, as no window needed them.", "source")
)

// A machineCollector turns one copy of a machine's counters into series, so those of a scrape agree with each other,
// and a module's go when it goes.
type machineCollector struct {
	stats func() machine.Stats
	now   func() time.Time
}

// Describe implements [prometheus.Collector]. It names nothing, as the series come and go with the rules.
func (*machineCollector) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector].
func (c *machineCollector) Collect(out chan<- prometheus.Metric) {
	s, to := c.stats(), scrape(out)
	to.input(&s, c.now())
	to.put(results, float64(s.Results))
	to.put(queries, float64(s.Queries-s.Failed), "running")
	to.put(queries, float64(s.Failed), "failed")
	for state, n := range s.Views[:views.Removed] {
		to.put(viewCount, float64(n), views.State(state).String())
	}
	to.put(cohorts, float64(s.Cohorts))
	to.put(apart, float64(s.Lagging), "catching_up")
	to.put(apart, float64(s.Apart-s.Lagging), "live")
	to.put(unindexed, float64(s.Unindexed))
	if to.put(stateBytes, float64(s.Memory)); s.Budget > 0 {
		to.put(stateBudget, float64(s.Budget))
	}
	to.routing(s.Routing)
	for _, m := range s.Modules {
		to.put(tuplesIn, float64(m.TuplesIn), m.Name, string(m.Kind))
		to.put(tuplesOut, float64(m.TuplesOut), m.Name, string(m.Kind))
		to.put(selectivity, m.Selectivity, m.Name, string(m.Kind))
		to.put(cost, m.Cost, m.Name, string(m.Kind))
		to.put(routeShare, m.RouteShare, m.Name, string(m.Kind))
	}
	for _, stem := range s.SteMs {
		to.put(stemRows, float64(stem.Rows), stem.Source)
		to.put(stemBytes, float64(stem.Bytes), stem.Source)
		to.put(stemEvictions, float64(stem.Evictions), stem.Source)
	}
}

type scrape chan<- prometheus.Metric

func (to scrape) put(f family, value float64, labels ...string) {
	metric, err := prometheus.NewConstMetric(f.desc, f.kind, value, labels...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(f.desc, err)
	}
	to <- metric
}

func (to scrape) input(s *machine.Stats, now time.Time) {
	streams := make(map[string]bool, len(s.Streams))
	for _, stream := range s.Streams {
		streams[stream.Name] = true
		to.put(rows, float64(stream.Accepted), stream.Name, "accepted")
		to.put(rows, float64(stream.Late), stream.Name, "late")
		to.put(rows, float64(s.Rejected[stream.Name]), stream.Name, "rejected")
		to.put(pendingRows, float64(stream.Pending), stream.Name)
		if stream.Started {
			to.put(watermarkLag, max(now.Sub(time.Unix(0, stream.Watermark)).Seconds(), 0), stream.Name)
		}
	}
	for table, n := range s.Rejected {
		if !streams[table] {
			to.put(rows, float64(n), table, "rejected")
		}
	}
}

func (to scrape) routing(r stats.Routing) {
	to.put(routeChanges, float64(r.RouteChanges))
	to.put(anchorMoves, float64(r.AnchorMoves))
	to.put(costRatio, r.CostRatio)
	to.put(decided, float64(r.Decided))
	to.put(evaluated, float64(r.Evaluated))
	sharing := 1.0
	if r.Evaluated > 0 {
		sharing = float64(r.Decided) / float64(r.Evaluated)
	}
	to.put(sharingRatio, sharing)
}
