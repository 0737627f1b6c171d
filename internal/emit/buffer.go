// Package emit turns the tuples that blocks complete, in whatever order the eddy routed them, into results
// whose order and number depend on the query alone.
package emit

import (
	"cmp"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/radix"
)

// A Result is one row for one instance of a query. Between blocks, Instance is a lane and Query is unused.
type Result struct {
	Instant         int64
	Query, Instance uint32
	Row             int32
	Removed         bool
}

func (r *Result) owner() uint64 { return uint64(r.Query)<<32 | uint64(r.Instance) }

// A Buffer gathers the results of one span of instants. Many results may share a row.
type Buffer struct {
	Rows *column.Batch
	List []Result
	// Causes has, for each row from a driven block, a number that orders the driving rows of one instant.
	Causes []int64
}

// Reset empties b, keeping its memory.
func (b *Buffer) Reset() {
	b.Rows.Reset()
	b.List, b.Causes = b.List[:0], b.Causes[:0]
}

// compare orders results by their instances, and then by their values.
func (b *Buffer) compare(x, y Result) int {
	if order := cmp.Compare(x.owner(), y.owner()); order != 0 || x.Row == y.Row {
		return order
	}
	return column.CompareRows(b.Rows, int(x.Row), b.Rows, int(y.Row))
}

// A Workspace is the memory for putting results in order. The zero value is ready to use.
type Workspace struct {
	sorter radix.Sorter
	items  []radix.Item
	spare  []Result
}

func (w *Workspace) sortByInstant(b *Buffer) {
	for i := 1; i < len(b.List); i++ {
		if b.List[i-1].Instant > b.List[i].Instant {
			w.items = w.items[:0]
			for j := range b.List {
				w.items = append(w.items, radix.Item{Key: b.List[j].Instant, Index: int32(j)})
			}
			w.reorder(b)
			return
		}
	}
}

func (w *Workspace) sortByCause(b *Buffer) {
	for i := 1; i < len(b.Causes); i++ {
		// Rows are added in the order of their results, and there are fewer of them to look at.
		if b.Causes[i-1] > b.Causes[i] {
			w.items = w.items[:0]
			for j := range b.List {
				w.items = append(w.items, radix.Item{Key: b.Causes[b.List[j].Row], Index: int32(j)})
			}
			w.reorder(b)
			return
		}
	}
}

func (w *Workspace) reorder(b *Buffer) {
	w.sorter.Sort(w.items)
	w.spare = append(w.spare[:0], b.List...)
	for i, item := range w.items {
		b.List[i] = w.spare[item.Index]
	}
}
