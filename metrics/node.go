package metrics

import (
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/server"
)

const partitionLabel = "partition"

// NodeSources are what the metrics of a cluster's node are read from.
type NodeSources struct {
	Server  func() server.Stats // the front's
	Reloads func() Reloads
	Now     func() time.Time
	Version string

	Cluster    func() cluster.Status
	Partitions func() []PartitionSources // those that the node serves just now
}

// PartitionSources are the sources of one partition. Their Server is the partition's own, which has the queue.
// Their Reloads, Now and Version are not read.
type PartitionSources struct {
	Index int
	Sources
}

// NodeHandler returns the handler of /metrics for a node. It shows each partition as [Handler] shows a machine, with a label.
func NodeHandler(from NodeSources, log *slog.Logger) http.Handler {
	return handler(from.Version, log,
		&serverCollector{stats: from.Server, reloads: from.Reloads}, clusterCollector(from.Cluster), &partitionCollector{from.Partitions, from.Now})
}

// A partitionCollector asks at each scrape which partitions there are, so nothing is left of one that has gone.
type partitionCollector struct {
	served func() []PartitionSources
	now    func() time.Time
}

// Describe implements [prometheus.Collector]. It names nothing, like the machine's.
func (*partitionCollector) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector].
func (c *partitionCollector) Collect(out chan<- prometheus.Metric) {
	for _, p := range c.served() {
		p.Now = c.now
		label := prometheus.Labels{partitionLabel: strconv.Itoa(p.Index)}
		for _, each := range p.collectors(partitionLabel) {
			prometheus.WrapCollectorWith(label, each).Collect(out)
		}
	}
}
