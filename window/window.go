// Package window gives rows their lifetimes, and puts streams in time order. It is not a supported API.
//
// A source's rows lie once, in time order, in a [Log]. A [Window] over it holds no rows. It only says, for each,
// the instants [enter, leave) between which it is in the window. Enter never decreases along the log.
// A row whose enter is not before its leave never existed.
package window

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/keys"
	"github.com/eddyq/eddyq/internal/snap"
)

// A Log is the rows of a source, oldest first.
type Log struct {
	Rows     *column.Batch
	Instants []int64
	Removes  []bool // for a relation: the row takes away the oldest row with its key, and is not itself added
}

func (l *Log) newKeys(columns []int) *keys.Table {
	types := make([]column.Type, len(columns))
	for i, c := range columns {
		types[i] = l.Rows.Columns[c].Type
	}
	return keys.New(types...)
}

// A Window gives each row of a log its lifetime. Its answers hold for instants up to the last Advance.
type Window interface {
	// Advance takes in the rows up to an instant. The log must have all of them.
	Advance(to int64)

	// Entered returns the number of rows with enter ≤ t.
	Entered(t int64) int
	// Oldest returns the first row with leave > t.
	Oldest(t int64) int
	// Leaves returns the leave of each row, or nil if rows leave in the order that they came.
	Leaves() []int64
	// Existed reports whether a row enters before it leaves.
	Existed(row int) bool

	// Entries lists the rows with after < enter ≤ to, and Departures those with after < leave ≤ to,
	// in time order. Both leave out the rows that never existed.
	Entries(after, to int64, out *Events)
	Departures(after, to int64, out *Events)
	// Reach returns an instant past after, up to which there are about n entries or departures at most.
	Reach(after int64, n int) int64

	// Mark sets keep for each row that may leave after t.
	Mark(t int64, keep []bool)
	// Compact follows the log, which has dropped all but the kept rows. Old row r is now row places[r].
	Compact(kept, places []int32)

	// Transfer writes or reads what the window holds besides the log.
	Transfer(*snap.Coder)
}

// New returns a window over a log. It may leave out a stream's rows that are in the log already.
func New(log *Log, spec Spec) Window {
	switch {
	case spec.OnField:
		return newField(log, spec)
	case spec.InQueues():
		return newKeyed(log, spec)
	}
	return &sliding{log: log, spec: spec}
}

// Held lists the rows that are in a window at instant t.
func Held(w Window, t int64, out *Events) {
	out.Reset()
	leaves := w.Leaves()
	for row, end := w.Oldest(t), w.Entered(t); row < end; row++ {
		if leaves == nil || leaves[row] > t {
			out.Add(row, t)
		}
	}
}
