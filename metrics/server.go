package metrics

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/eddyq/eddyq/internal/server"
)

var (
	requests  = counter("eddyq_http_requests_total", "HTTP requests, counted as their answers begin.", "method", "route", "code")
	followers = gauge("eddyq_followers", "Requests that are following results.")

	queueRequests      = gauge("eddyq_queue_requests", "Requests whose rows are being read or applied.")
	queueRequestsLimit = gauge("eddyq_queue_limit_requests", "The most requests in the queue.")
	queueBytes         = gauge("eddyq_queue_bytes", "Memory of the parsed rows in the queue.")
	queueBytesLimit    = gauge("eddyq_queue_limit_bytes", "The most memory in the queue, besides one request's.")

	rulesReloaded  = gauge("eddyq_config_last_reload_successful", "Whether the last reload of the rules succeeded; 1 before the first.")
	tokensReloaded = gauge("eddyq_tokens_last_reload_successful", "Whether the last reload of the tokens succeeded; 1 before the first.")
)

// Reloads tell how the last reloads went.
type Reloads struct{ RulesFailed, TokensFailed bool }

// A serverCollector shows what surrounds the machine.
type serverCollector struct {
	stats   func() server.Stats
	reloads func() Reloads
}

// Describe implements [prometheus.Collector]. It names nothing, like the machine's.
func (*serverCollector) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector].
func (c *serverCollector) Collect(out chan<- prometheus.Metric) {
	s, reloads, to := c.stats(), c.reloads(), scrape(out)
	for answer, n := range s.Answers {
		to.put(requests, float64(n), answer.Method, answer.Route, strconv.Itoa(answer.Code))
	}
	to.put(followers, float64(s.Followers))
	to.put(rulesReloaded, oneUnless(reloads.RulesFailed))
	to.put(tokensReloaded, oneUnless(reloads.TokensFailed))
}

// A queueCollector shows the rows that are on their way to a machine.
type queueCollector func() server.Stats

// Describe implements [prometheus.Collector]. It names nothing, like the machine's.
func (queueCollector) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector].
func (stats queueCollector) Collect(out chan<- prometheus.Metric) {
	s, to := stats(), scrape(out)
	to.put(queueRequests, float64(s.Queued))
	to.put(queueRequestsLimit, float64(s.QueueLimit))
	to.put(queueBytes, float64(s.Bytes))
	to.put(queueBytesLimit, float64(s.QueueCapacity))
}

func oneUnless(failed bool) float64 {
	if failed {
		return 0
	}
	return 1
}
