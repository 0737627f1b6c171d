package engine

import (
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/internal/stats"
)

// Stats returns a copy of the engine's counters.
func (e *Engine) Stats() stats.Snapshot {
	e.graph.Settle()
	s := stats.Snapshot{Queries: e.instances + e.failed, Failed: e.failed, Unindexed: min(e.graph.Unindexed(), e.instances), Results: e.published}
	s.Routing, s.Modules = e.eddy.Stats()
	for _, source := range e.graph.Sources {
		held := stats.SteM{Source: source.Name}
		held.Rows, held.Bytes, held.Evictions = source.SteM.Usage()
		s.SteMs = append(s.SteMs, held)
		if in := e.inputs[source]; source.Stream != nil && !isFinite(source) {
			stream := stats.Stream{Name: source.Name, Accepted: in.accepted, Late: in.late}
			if stream.Watermark, stream.Started = e.watermark(in); in.reorder != nil {
				stream.Pending = in.reorder.Waiting()
			}
			s.Streams = append(s.Streams, stream)
		}
	}
	if derived, found := e.derivedUsage(); found {
		s.SteMs = append(s.SteMs, derived)
	}
	slices.SortFunc(s.Streams, func(a, b stats.Stream) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(s.SteMs, func(a, b stats.SteM) int { return strings.Compare(a.Source, b.Source) })
	return s
}

func (e *Engine) derivedUsage() (sum stats.SteM, found bool) {
	sum.Source = compile.Derived
	for _, c := range e.graph.Clocks {
		for _, step := range c.Steps {
			if step.Node != nil && step.Node.Output != nil {
				rows, bytes, evictions := step.Node.Held()
				sum.Rows, sum.Bytes, sum.Evictions, found = sum.Rows+rows, sum.Bytes+bytes, sum.Evictions+evictions, true
			}
		}
	}
	return sum, found
}
