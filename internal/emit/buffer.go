// Package emit turns the tuples that blocks complete, in whatever order the eddy routed them, into results
// whose order and number depend on the query alone.
package emit

import (
	"cmp"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/crew"
	"github.com/eddyq/eddyq/internal/radix"
)

// A Result is one row for one instance of a query. Between blocks, Instance is a lane and Query is unused.
type Result struct {
	Instant         int64
	Query, Instance uint32
	Row             int32
	Removed         bool
}

// An Owner is an instance of a query, or a lane.
type Owner uint64

// OwnerOf returns the owner that is an instance of a query.
func OwnerOf(query, instance uint32) Owner { return Owner(query)<<32 | Owner(instance) }

// Split is the inverse of [OwnerOf].
func (o Owner) Split() (query, instance uint32) { return uint32(o >> 32), uint32(o) }

// Owner returns whose result it is.
func (r *Result) Owner() Owner { return OwnerOf(r.Query, r.Instance) }

// A Buffer gathers the results of one span of instants. Many results may share a row.
type Buffer struct {
	Rows *column.Batch
	List []Result
	// Causes has, for each row from a driven block, a number that orders the driving rows of one instant.
	Causes []uint64
}

// Reset empties b, keeping its memory, unless a burst has left far more than it now uses.
func (b *Buffer) Reset() {
	if cap(b.List) > 1<<20 && len(b.List) < cap(b.List)/16 {
		b.List, b.Causes = nil, nil
		// Operators hold pointers to the columns, so those stay where they are.
		for c := range b.Rows.Columns {
			b.Rows.Columns[c] = column.Vector{Type: b.Rows.Columns[c].Type}
		}
	}
	b.Rows.Reset()
	b.List, b.Causes = b.List[:0], b.Causes[:0]
}

// Add adds a result for the last row.
func (b *Buffer) Add(owner Owner, instant int64, removed bool) {
	query, instance := owner.Split()
	b.List = append(b.List, Result{instant, query, instance, int32(b.Rows.Len - 1), removed})
}

// Append adds all of another buffer, which has no causes.
func (b *Buffer) Append(other *Buffer) {
	for _, r := range other.List {
		r.Row += int32(b.Rows.Len)
		b.List = append(b.List, r)
	}
	for c := range b.Rows.Columns {
		b.Rows.Columns[c].AppendRange(&other.Rows.Columns[c], 0, other.Rows.Len)
	}
	b.Rows.Len += other.Rows.Len
}

// compare orders results by their instances, and then by their values.
func (b *Buffer) compare(x, y Result) int {
	if order := cmp.Compare(x.Owner(), y.Owner()); order != 0 || x.Row == y.Row {
		return order
	}
	return column.CompareRows(b.Rows, int(x.Row), b.Rows, int(y.Row))
}

// A Workspace is the memory for putting results in order. The zero value is ready to use.
type Workspace struct {
	// ByInstance sorts the instances that one driving row gives results to, which otherwise come as they were routed.
	ByInstance bool
	// Crew is for operators that can share their work.
	Crew crew.Crew

	sorter radix.Sorter
	items  []radix.Item
	spare  []Result
}

// SortByInstant sorts results by time, and keeps the order of those of one instant.
func (w *Workspace) SortByInstant(b *Buffer) {
	for i := 1; i < len(b.List); i++ {
		if b.List[i-1].Instant > b.List[i].Instant {
			w.items = w.items[:0]
			for j := range b.List {
				w.items = append(w.items, radix.Item{Key: b.List[j].Instant, Index: int32(j)})
			}
			w.reorder(b.List)
			return
		}
	}
}

// SortByCause sorts the results of driven blocks by block, and then by driving row.
func (w *Workspace) SortByCause(b *Buffer) { w.SortBy(b, b.Causes) }

// SortBy sorts results, as they were projected, by a number for each row.
func (w *Workspace) SortBy(b *Buffer, keys []uint64) {
	// Rows are added in the order of their results, and there are fewer of them to look at.
	if slices.IsSorted(keys) {
		return
	}
	w.items = w.items[:0]
	for j := range b.List {
		w.items = append(w.items, radix.Item{Key: int64(keys[b.List[j].Row]), Index: int32(j)})
	}
	w.reorder(b.List)
}

func (w *Workspace) reorder(list []Result) {
	w.sorter.Sort(w.items)
	w.spare = append(w.spare[:0], list...)
	for i, item := range w.items {
		list[i] = w.spare[item.Index]
	}
}

// A Mark is how full a buffer was.
type Mark struct{ rows, results, causes int }

// Mark returns how full b is.
func (b *Buffer) Mark() Mark { return Mark{b.Rows.Len, len(b.List), len(b.Causes)} }

// Rewind drops what has been added since a mark.
func (b *Buffer) Rewind(m Mark) {
	b.Rows.Truncate(m.rows)
	b.List, b.Causes = b.List[:m.results], b.Causes[:m.causes]
}
