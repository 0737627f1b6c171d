package eddy

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/lineage"
)

// Cause is why a tuple is in the eddy. It decides which rows of the other items the tuple sees.
type Cause uint8

// The causes.
const (
	Driving   Cause = iota // a row that is run alone against the other items
	Entry                  // a row that enters its window: the tuple's sign is +
	Departure              // a row that leaves its window: the tuple's sign is −
)

// Tuples is a batch of tuples with the same cause, start and sources. A tuple holds no values, only the
// number of a row for each of its sources.
type Tuples struct {
	Len      int
	Cause    Cause
	Start    int // the item that the tuples began at
	Sources  lineage.Sources
	Items    []column.Selection // meaningful for the items in Sources
	Instants []int64

	// Version changes whenever the tuples do, so that modules can keep what they computed from them.
	Version uint64

	rows     [][]int32 // memory for Items
	instants []int64
}

// Begin makes t a batch of single rows of one of a block's items.
func (t *Tuples) Begin(cause Cause, item, items int, rows column.Selection, instants []int64) {
	t.Len, t.Cause, t.Start, t.Sources, t.Instants = len(instants), cause, item, lineage.Only(item), instants
	t.Items = slices.Grow(t.Items[:0], items)[:items]
	clear(t.Items)
	t.Items[item] = rows
	t.Version++
}

// Select makes t the given tuples of from, which may repeat.
func (t *Tuples) Select(from *Tuples, tuples []int32) {
	n := len(tuples)
	t.instants = slices.Grow(t.instants[:0], n)[:n]
	for i, tuple := range tuples {
		t.instants[i] = from.Instants[tuple]
	}
	t.Len, t.Cause, t.Start, t.Sources, t.Instants = n, from.Cause, from.Start, from.Sources, t.instants
	t.Items = append(t.Items[:0], from.Items...)
	for len(t.rows) < len(t.Items) {
		t.rows = append(t.rows, []int32{})
	}
	for item := range t.Items {
		if !t.Sources.Has(item) {
			continue
		}
		rows, source := slices.Grow(t.rows[item][:0], n)[:n], &from.Items[item]
		for i, tuple := range tuples {
			rows[i] = source.Row(int(tuple))
		}
		t.rows[item], t.Items[item] = rows, column.Selection{Batch: source.Batch, Rows: rows}
	}
	t.Version++
}

// Join gives each tuple a row of one more item.
func (t *Tuples) Join(item int, rows column.Selection) {
	t.Sources |= lineage.Only(item)
	t.Items[item] = rows
	t.Version++
}
