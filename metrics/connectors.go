package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/server"
)

var (
	sinkState     = gauge("eddyq_sink_state", "1 for the state that a sink is in, and 0 for the others.", "sink", "state")
	sinkFailures  = counter("eddyq_sink_failures_total", "Tries to deliver that failed.", "sink")
	sinkBacklog   = gauge("eddyq_sink_backlog", "Results in a sink's queue.", "sink")
	sinkBytes     = gauge("eddyq_sink_backlog_bytes", "Bytes of those results.", "sink")
	sinkLimit     = gauge("eddyq_sink_queue_limit_bytes", "A sink's queue_size.", "sink")
	sinkBlocking  = gauge("eddyq_sink_blocking", "Whether rows are refused because a sink's queue is full.", "sink")
	sinkDelivered = counter("eddyq_sink_delivered_total", "Results that the receiver took.", "sink")
	sinkDropped   = counter("eddyq_sink_dropped_total", "Results that a full queue lost.", "sink")
	sinkRefused   = counter("eddyq_sink_refused_total", "Results that the receiver refused for good.", "sink")

	sourceState    = gauge("eddyq_source_state", "1 for the state that a source is in, and 0 for the others.", "source", "state")
	sourceFailures = counter("eddyq_source_failures_total", "Tries to read that failed.", "source")
	sourceMessages = counter("eddyq_source_messages_total", "Messages logged.", "source")
	sourceGaps     = counter("eddyq_source_gaps_total", "Times that messages were gone before they were read.", "source")
	sourceLag      = map[string]family{ // by unit
		"messages": gauge("eddyq_source_lag_messages", "Messages known to wait at a broker.", "source"),
		"bytes":    gauge("eddyq_source_lag_bytes", "Bytes of a followed file that are not logged yet.", "source"),
	}
)

// A connectorCollector shows the sources and sinks.
type connectorCollector struct{ server.Connectors }

// Describe implements [prometheus.Collector]. It names nothing, like the machine's.
func (connectorCollector) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector].
func (c connectorCollector) Collect(out chan<- prometheus.Metric) {
	to := scrape(out)
	for _, s := range c.Sources() {
		to.state(sourceState, s.Name, s.State)
		to.put(sourceFailures, float64(s.Failures), s.Name)
		to.put(sourceMessages, float64(s.Messages), s.Name)
		to.put(sourceGaps, float64(s.Gaps), s.Name)
		to.put(sourceLag[s.LagUnit()], float64(s.Lag), s.Name)
	}
	for _, s := range c.Sinks() {
		if s.Capacity == 0 { // gauges have no queue
			continue
		}
		to.state(sinkState, s.Name, s.State)
		to.put(sinkFailures, float64(s.Failures), s.Name)
		to.put(sinkBacklog, float64(s.Backlog), s.Name)
		to.put(sinkBytes, float64(s.Bytes), s.Name)
		to.put(sinkLimit, float64(s.Capacity), s.Name)
		to.put(sinkBlocking, oneUnless(!s.Blocks), s.Name)
		to.put(sinkDelivered, float64(s.Delivered), s.Name)
		to.put(sinkDropped, float64(s.Dropped), s.Name)
		to.put(sinkRefused, float64(s.Refused), s.Name)
	}
}

func (to scrape) state(f family, name string, current connect.State) {
	for _, state := range connect.States {
		to.put(f, oneUnless(state != current), name, string(state))
	}
}
