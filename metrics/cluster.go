package metrics

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/eddyq/eddyq/internal/cluster"
)

var (
	clusterInfo = gauge("eddyq_cluster_info", "Always 1. The labels are the cluster's name and this node's id.", "name", "node")
	connected   = gauge("eddyq_cluster_connected", "Whether JetStream takes this node's heartbeats.")
	nodes       = gauge("eddyq_cluster_nodes", "Nodes that are alive, as this one knows.")

	allPartitions   = gauge("eddyq_cluster_partitions", "The partitions of the whole cluster, as this node knows them.", "state")
	ownedPartitions = gauge("eddyq_cluster_owned_partitions", "The partitions that this node owns.", "state")
	controlLag      = gauge("eddyq_cluster_control_lag_commands", "Commands for all partitions that one has yet to apply.", partitionLabel)

	handOvers      = counter("eddyq_cluster_hand_overs_total", "Partitions that this node took.", "reason")
	handOverTime   = counter("eddyq_cluster_hand_over_seconds_total", "Time from claiming them until serving them.")
	lostPartitions = counter("eddyq_cluster_lost_partitions_total", "Partitions that this node found taken from it.")
)

// A clusterCollector shows who runs what. Only a partition's owner has series for it, or they would grow with nodes times partitions.
type clusterCollector func() cluster.Status

// Describe implements [prometheus.Collector]. It names nothing, like the machine's.
func (clusterCollector) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector].
func (status clusterCollector) Collect(out chan<- prometheus.Metric) {
	s, to := status(), scrape(out)
	to.put(clusterInfo, 1, s.Name, s.Self)
	to.put(connected, oneUnless(!s.Connected))
	to.put(nodes, float64(len(s.Nodes)))

	all, owned := map[string]float64{}, map[string]float64{}
	for i, p := range s.Partitions {
		if all[p.State]++; p.Owner == s.Self {
			owned[p.State]++
			to.put(controlLag, float64(p.ControlLag), strconv.Itoa(i))
		}
	}
	to.put(allPartitions, all[cluster.Unowned], cluster.Unowned)
	for _, state := range []string{cluster.Loading, cluster.Serving} {
		to.put(allPartitions, all[state], state)
		to.put(ownedPartitions, owned[state], state)
	}

	for _, reason := range cluster.Reasons {
		to.put(handOvers, float64(s.Counts.HandOvers[reason]), reason)
	}
	to.put(handOverTime, s.Counts.HandOverTime.Seconds())
	to.put(lostPartitions, float64(s.Counts.Lost))
}
