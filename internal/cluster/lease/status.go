package lease

import (
	"cmp"
	"maps"
	"slices"

	"github.com/eddyq/eddyq/internal/cluster"
)

const handOversShown = 100

// Owner returns the node that has claimed a partition, or "", and a channel that is closed when that changes.
func (k *Keeper) Owner(partition int) (node string, moved <-chan struct{}) {
	k.mu.Lock()
	defer k.mu.Unlock()
	c := &k.claims[partition]
	return c.Owner, c.moved
}

// Status returns the cluster as this node knows it.
func (k *Keeper) Status() cluster.Status {
	k.mu.Lock()
	defer k.mu.Unlock()
	s := cluster.Status{Settings: k.Cluster.Settings, Self: k.Self.ID, Connected: k.isSure(), Counts: k.counts}
	s.Counts.HandOvers = maps.Clone(k.counts.HandOvers)
	for _, n := range k.nodes {
		if !n.isDead() && n.revision > 0 {
			s.Nodes = append(s.Nodes, n.NodeStatus)
		}
	}
	for p, c := range k.claims {
		shown := cluster.PartitionStatus{State: cluster.Unowned, Epoch: c.Epoch, Since: c.Since}
		if owner := k.nodes[c.Owner]; owner != nil && !owner.isDead() {
			if shown.Owner, shown.State = c.Owner, cluster.Loading; c.Serving {
				shown.State, shown.Report = cluster.Serving, owner.Reports[p]
			}
		}
		s.Partitions, s.HandOvers = append(s.Partitions, shown), append(s.HandOvers, c.HandOvers...)
	}
	slices.SortFunc(s.Nodes, func(a, b cluster.NodeStatus) int {
		return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID))
	})
	slices.SortStableFunc(s.HandOvers, func(a, b cluster.HandOver) int { return b.At.Compare(a.At) })
	s.HandOvers = s.HandOvers[:min(len(s.HandOvers), handOversShown)]
	return s
}
