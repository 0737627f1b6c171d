package metrics

import (
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

var (
	latencyDesc = prometheus.NewDesc("eddyq_result_latency_seconds",
		"Time from the arrival of rows until a result that they caused can be read.", nil, nil)
	latencyBounds = [...]float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10}
)

// Latency is the histogram of how long results took. Unlike the client's own, it counts a whole batch
// in one step. The zero Latency is ready for use, by any number of goroutines.
type Latency struct {
	mu      sync.Mutex
	counts  [len(latencyBounds) + 1]uint64
	seconds float64
}

// Observe counts some results that all took the same time.
func (l *Latency) Observe(wait time.Duration, results int) {
	bucket, _ := slices.BinarySearch(latencyBounds[:], wait.Seconds())
	l.mu.Lock()
	defer l.mu.Unlock()
	l.counts[bucket] += uint64(results)
	l.seconds += wait.Seconds() * float64(results)
}

// Describe implements [prometheus.Collector].
func (l *Latency) Describe(out chan<- *prometheus.Desc) { out <- latencyDesc }

// Collect implements [prometheus.Collector].
func (l *Latency) Collect(out chan<- prometheus.Metric) {
	l.mu.Lock()
	counts, seconds := l.counts, l.seconds
	l.mu.Unlock()
	buckets, total := make(map[float64]uint64, len(latencyBounds)), uint64(0)
	for i, bound := range latencyBounds {
		total += counts[i]
		buckets[bound] = total
	}
	out <- prometheus.MustNewConstHistogram(latencyDesc, total+counts[len(latencyBounds)], seconds, buckets)
}
