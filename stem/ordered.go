package stem

import (
	"slices"

	"github.com/google/btree"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/internal/keys"
	"github.com/eddyq/eddyq/queries/plan"
)

// spareNodes is how many nodes a tree keeps when it is cleared. A small SteM evicts often, and would allocate them each time.
const spareNodes = 1024

// An ordered index sorts each chain of an index by one more expression, for probes with a range.
// It costs nothing until a probe meets a chain that is too long to walk.
type ordered struct {
	name    string
	by      *expr.Program
	tree    *btree.BTreeG[place]
	covered int // rows taken in

	// The search in progress. The callback is made once, since a closure for each probe would allocate.
	last    place
	found   []int32
	collect func(place) bool
}

type place struct {
	order    int64
	key, row int32
}

func (p place) before(q place) bool {
	if p.key != q.key {
		return p.key < q.key
	}
	return p.order < q.order || p.order == q.order && p.row < q.row
}

// orderedBy returns the ordered index on an expression over item 0.
func (x *index) orderedBy(e *plan.Expr) *ordered {
	name := string(e.AppendKey(nil))
	if i := slices.IndexFunc(x.ordered, func(o *ordered) bool { return o.name == name }); i >= 0 {
		return x.ordered[i]
	}
	o := &ordered{name: name, by: expr.Compile(e), tree: btree.NewWithFreeListG(32, place.before, btree.NewFreeListG[place](spareNodes))}
	o.collect = func(p place) bool {
		if p.key != o.last.key || p.order > o.last.order {
			return false
		}
		o.found = append(o.found, p.row)
		return true
	}
	x.ordered = append(x.ordered, o)
	return o
}

func (o *ordered) clear() {
	o.tree.Clear(true)
	o.covered = 0
}

// extend takes in the rows that x has.
func (o *ordered) extend(x *index, rows *column.Batch, w *Workspace) {
	for o.covered < len(x.links) {
		n := min(len(x.links)-o.covered, 2048)
		mark := w.scratch.Mark()
		values := o.by.Eval(w.stored(rows, o.covered, n), &w.scratch)
		for i := range n {
			if row := o.covered + i; x.links[row].key != keys.None && !values.IsNull(i) {
				o.tree.ReplaceOrInsert(place{values.Rank(i), x.links[row].key, int32(row)})
			}
		}
		w.scratch.Release(mark)
		o.covered += n
	}
}

// between returns the rows of a key whose order is from low to high, whether or not a window holds them.
func (o *ordered) between(key int32, low, high int64) []int32 {
	o.found, o.last = o.found[:0], place{order: high, key: key}
	o.tree.AscendGreaterOrEqual(place{order: low, key: key}, o.collect)
	return o.found
}
