package stats

import (
	"cmp"
	"slices"
)

// Add adds the counters of an engine that runs other queries over the same streams. The streams' stay as they are,
// and so does what was measured lately, where s has that.
func (s *Snapshot) Add(other Snapshot) {
	s.Queries, s.Failed, s.Unindexed, s.Results = s.Queries+other.Queries, s.Failed+other.Failed, s.Unindexed+other.Unindexed, s.Results+other.Results
	r, more := &s.Routing, other.Routing
	r.RouteChanges, r.AnchorMoves = r.RouteChanges+more.RouteChanges, r.AnchorMoves+more.AnchorMoves
	r.Decided, r.Evaluated, r.CostRatio = r.Decided+more.Decided, r.Evaluated+more.Evaluated, cmp.Or(r.CostRatio, more.CostRatio)
	s.Modules = merge(s.Modules, other.Modules, func(a, b Module) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind)) },
		func(sum *Module, m Module) {
			sum.TuplesIn, sum.TuplesOut = sum.TuplesIn+m.TuplesIn, sum.TuplesOut+m.TuplesOut
		})
	s.SteMs = merge(s.SteMs, other.SteMs, func(a, b SteM) int { return cmp.Compare(a.Source, b.Source) }, func(sum *SteM, m SteM) {
		sum.Rows, sum.Bytes, sum.Evictions = sum.Rows+m.Rows, sum.Bytes+m.Bytes, sum.Evictions+m.Evictions
	})
}

// Counters returns the totals that outlast an engine.
func (s Snapshot) Counters() Snapshot {
	s.Routing.CostRatio = 0
	return Snapshot{Results: s.Results, Routing: s.Routing}
}

func merge[T any](sorted, more []T, compare func(a, b T) int, add func(sum *T, item T)) []T {
	for _, item := range more {
		if at, found := slices.BinarySearchFunc(sorted, item, compare); found {
			add(&sorted[at], item)
		} else {
			sorted = slices.Insert(sorted, at, item)
		}
	}
	return sorted
}
