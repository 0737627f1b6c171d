package stem

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/internal/keys"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

const noRow = -1

// An index chains together the rows that have one key. It takes rows in only when a probe could see them.
//
// Windows whose rows leave in order share an index, since each sees a run of a chain. Any other window has its
// own, so that it can unlink the rows that have left.
type index struct {
	name  string
	owner *view // nil if shared
	users int

	key    []*expr.Program
	keys   *keys.Table
	chains []chain // by key
	links  []link  // by row

	ordered []*ordered
}

// A chain is the rows of one key. The finger is where the last probe began: a batch is built before it is
// routed, so the newest rows are mostly in a tuple's future, and walking back past them each time would be quadratic.
type chain struct {
	newest, finger int32
	length         int32
	known          bool // false for a key number that is not in use
}

type link struct {
	older, newer int32
	key          int32 // keys.None for a row that is in no chain
}

// index returns the index on some expressions over item 0.
func (r *Reader) index(key []*plan.Expr) *index {
	var name []byte
	for _, e := range key {
		name = e.AppendKey(name)
	}
	var owner *view
	if !r.view.spec.InOrder() {
		owner = r.view
	}
	s := r.stem
	i := slices.IndexFunc(s.indexes, func(x *index) bool { return x.name == string(name) && x.owner == owner })
	if i < 0 {
		x := &index{name: string(name), owner: owner}
		var types []column.Type
		for _, e := range key {
			x.key, types = append(x.key, expr.Compile(e)), append(types, e.Type)
		}
		x.keys = keys.New(types...)
		i, s.indexes = len(s.indexes), append(s.indexes, x)
	}
	s.indexes[i].users++
	r.indexes = append(r.indexes, s.indexes[i])
	return s.indexes[i]
}

// compact follows an eviction. Rows keep their keys, so none is hashed again.
func (x *index) compact(kept []int32) {
	links := window.Keep(x.links, kept)
	for id := range x.chains {
		x.chains[id] = chain{newest: noRow, finger: noRow, known: x.chains[id].known}
	}
	x.links = links[:0]
	for _, l := range links {
		x.append(l.key)
	}
	for id := range x.chains {
		if c := &x.chains[id]; c.known && c.length == 0 {
			c.known = false
			x.keys.Delete(int32(id))
		}
	}
	for _, o := range x.ordered {
		o.clear()
	}
}

// forget gives back all the index's memory. The next probe builds it again.
func (x *index) forget() {
	x.keys, x.chains, x.links = keys.New(x.keys.Keys().Types()...), nil, nil
	for _, o := range x.ordered {
		o.clear()
	}
}

func (x *index) size() int {
	size := x.keys.Size() + 16*cap(x.chains) + 12*cap(x.links)
	for _, o := range x.ordered {
		size += 24 * o.tree.Len()
	}
	return size
}

// extend takes in the rows before end. Those with a NULL in their key match nothing.
func (x *index) extend(rows *column.Batch, end int, w *Workspace) {
	for from := len(x.links); from < end; from = len(x.links) {
		n := min(end-from, 2048)
		mark := w.scratch.Mark()
		key := w.evaluate(x.key, w.stored(rows, from, n))
		w.ids = x.keys.Intern(key, n, w.ids)
		for len(x.chains) < x.keys.Limit() {
			x.chains = append(x.chains, chain{newest: noRow, finger: noRow})
		}
		for _, id := range w.ids {
			x.chains[id].known = true
		}
		for c := range key {
			for i, null := range key[c].Nulls {
				if null {
					w.ids[i] = keys.None
				}
			}
		}
		for _, id := range w.ids {
			x.append(id)
		}
		w.scratch.Release(mark)
	}
}

func (x *index) append(id int32) {
	row := int32(len(x.links))
	if id == keys.None {
		x.links = append(x.links, link{noRow, noRow, id})
		return
	}
	c := &x.chains[id]
	x.links = append(x.links, link{c.newest, noRow, id})
	if c.newest == noRow {
		c.finger = row
	} else {
		x.links[c.newest].newer = row
	}
	c.newest = row
	c.length++
}

// latest returns a chain's newest row before end, or noRow.
func (x *index) latest(c *chain, end int32) int32 {
	row := c.finger
	if row == noRow {
		return noRow
	}
	for next := x.links[row].newer; next != noRow && next < end; next = x.links[row].newer {
		row = next
	}
	for row >= end && x.links[row].older != noRow {
		row = x.links[row].older
	}
	if c.finger = row; row >= end {
		return noRow
	}
	return row
}

// unlink takes a row out of its chain. The row's own links stay, so a walk can go on from it.
func (x *index) unlink(c *chain, row int32) {
	l := x.links[row]
	if l.older != noRow {
		x.links[l.older].newer = l.newer
	}
	if l.newer != noRow {
		x.links[l.newer].older = l.older
	} else {
		c.newest = l.older
	}
	if c.finger == row {
		c.finger = max(l.older, l.newer)
	}
	c.length--
}
