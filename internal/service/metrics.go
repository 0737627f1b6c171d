package service

import (
	"net/http"
	"time"

	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/metrics"
)

// metrics returns the handler of /metrics.
func (s *Service) metrics(latency *metrics.Latency, version string) http.Handler {
	return metrics.Handler(metrics.Sources{
		Stats: s.machine.Stats, Storage: s.machine.StorageStats, Latency: latency, Now: time.Now, Version: version,
		Server: func() server.Stats { return s.api.Stats() },
		Gauges: s.machine, Connectors: s.hub,
		Reloads: func() metrics.Reloads {
			return metrics.Reloads{RulesFailed: s.rulesStale.Load(), TokensFailed: s.tokensStale.Load()}
		},
	}, s.log)
}
