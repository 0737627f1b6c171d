package eddy

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/stats"
	"github.com/eddyq/eddyq/lineage"
)

// A Module is an anchor, a grouped filter or a SteM probe. Whatever the order in which a tuple visits
// the modules that are ready for it, the same tuples complete for the same queries.
type Module interface {
	// Name identifies the module in statistics. Modules that share a name and kind are counted together.
	Name() (string, stats.Kind)

	// Ready reports whether tuples with these sources can visit.
	Ready(lineage.Sources) bool

	// Visit passes some of a batch's lineage through the module, from the first entry on, and fills out.
	// It takes at least one entry, or else sets Resume, and stops early once out is full.
	Visit(in *Tuples, live []lineage.Entry, out *Output) Work
}

// Work is what one visit did.
type Work struct {
	Taken int     // entries consumed
	Tests int     // lookups, bound checks and predicates evaluated
	Cost  float64 // an estimate in nanoseconds, which the eddy corrects by measuring
}

// Output receives what leaves a module. Before a visit, Tuples is the input and the lists are empty.
type Output struct {
	Worker int // who visits; see [Eddy.Worker]
	Tuples *Tuples
	Live   []lineage.Entry

	// A probe lists its matches here, and then calls Join.
	Parents []int32 // for each new tuple, the input tuple that it extends
	Rows    []int32

	// Fetched is memory for a probe whose rows have to be read in.
	Fetched column.Batch
	// Resume, unless empty, says that the probe stopped among the matches of the first tuple that it has not taken.
	// It is the probe's own note of where, and is still there at its next visit.
	Resume []byte

	limit   int
	joined  Tuples
	matched []uint64 // by the tuple that is to be resumed: see Outer
}

// Full reports whether the module should stop, and leave the rest of its input for another visit.
func (o *Output) Full() bool { return len(o.Live) >= o.limit }

// Join makes the output's tuples from Parents and Rows, which are rows of an item stored in batch.
func (o *Output) Join(in *Tuples, item int, batch *column.Batch) {
	o.joined.Select(in, o.Parents)
	o.joined.Join(item, column.Selection{Batch: batch, Rows: o.Rows})
	o.Tuples = &o.joined
}

// abandon forgets a tuple that was to be resumed.
func (o *Output) abandon() { o.Resume, o.matched = o.Resume[:0], o.matched[:0] }

// Reset readies o for a visit by in, which should stop at about limit entries.
func (o *Output) Reset(in *Tuples, limit int) {
	o.Tuples, o.Live, o.Parents, o.Rows, o.limit = in, o.Live[:0], o.Parents[:0], o.Rows[:0], limit
}
