// Package metrics shows a machine's counters to Prometheus. It is not a supported API.
//
// The engine counts in plain fields, and each scrape copies them once, so a metric costs nothing for each row.
// But for the gauges of prometheus sinks, no label holds a query's name or an instance's id: the series do not grow with the queries.
package metrics

import (
	"log/slog"
	"net/http"
	"runtime"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/eddyq/eddyq/internal/buildinfo"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/server"
)

// Sources are what the metrics are read from.
type Sources struct {
	Stats   func() machine.Stats
	Storage func() machine.StorageStats // nil if there is no log
	Server  func() server.Stats
	Reloads func() Reloads
	Gauges  Relations // nil for none
	Latency *Latency
	Now     func() time.Time // the wall clock, which watermarks lag behind
	Version string

	Connectors server.Connectors // nil for none
}

// Handler returns the handler of /metrics.
func Handler(from Sources, log *slog.Logger) http.Handler {
	return handler(from.Version, log, append(from.collectors(), &serverCollector{stats: from.Server, reloads: from.Reloads})...)
}

// collectors returns those of one machine and what it has to itself. No gauge of a sink gets a reserved label.
func (from Sources) collectors(reserved ...string) []prometheus.Collector {
	all := []prometheus.Collector{&machineCollector{stats: from.Stats, now: from.Now}, queueCollector(from.Server), from.Latency}
	if from.Gauges != nil {
		all = append(all, gaugeCollector{from.Gauges, reserved})
	}
	if from.Connectors != nil {
		all = append(all, connectorCollector{from.Connectors})
	}
	if from.Storage != nil {
		all = append(all, storageCollector(from.Storage))
	}
	return all
}

// handler serves some collectors, and those of the process.
func handler(version string, log *slog.Logger, some ...prometheus.Collector) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(buildInfo(version), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(some...)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelError), ErrorHandling: promhttp.ContinueOnError,
	})
}

func buildInfo(version string) prometheus.Collector {
	labels := prometheus.Labels{"version": version, "revision": buildinfo.Revision(), "goversion": runtime.Version()}
	return prometheus.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "eddyq_build_info", Help: "Always 1. The labels tell what is running.", ConstLabels: labels},
		func() float64 { return 1 })
}
