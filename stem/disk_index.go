package stem

import (
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// A diskIndex sorts a DISK window's rows by some expressions, and then by id. So one structure is both HASH and BTREE:
// it serves equalities on its first expressions, and a range on the next.
type diskIndex struct {
	names []string // of the expressions
	key   []*expr.Program
	shelf Shelf

	users      int // a declaration counts as one
	isDeclared bool
	entry      []byte
}

func nameOf(e *plan.Expr) string { return string(e.AppendKey(nil)) }

// find returns the index on some expressions over item 0, or else a new one that has no shelf.
func (d *Disk) find(key []*plan.Expr) (x *diskIndex, isNew bool) {
	x = &diskIndex{}
	for _, e := range key {
		x.names, x.key = append(x.names, nameOf(e)), append(x.key, expr.Compile(e))
	}
	if i := slices.IndexFunc(d.indexes, func(y *diskIndex) bool { return slices.Equal(x.names, y.names) }); i >= 0 {
		return d.indexes[i], false
	}
	return x, true
}

// index returns the index on some expressions, which it makes if need be. That reads every row.
func (d *Disk) index(key []*plan.Expr) *diskIndex {
	x, isNew := d.find(key)
	if !isNew {
		return x
	}
	x.shelf, d.indexes = d.space.Create(), append(d.indexes, x)
	// The window's own page may be in the eddy.
	d.pages(window.Dawn, window.Never, &Page{}, func(p *Page) bool {
		x.each(p, &d.work, x.shelf.Add)
		return true
	}, func(id) (int64, bool) { return 0, true })
	return x
}

// declare follows the window's declared indexes, which can change while it runs.
func (d *Disk) declare() {
	if slices.EqualFunc(d.declared, d.Plan.Indexes, slices.Equal) {
		return
	}
	var old []*diskIndex
	for _, x := range d.indexes {
		if x.isDeclared {
			x.isDeclared, old = false, append(old, x)
		}
	}
	d.declared = slices.Clone(d.Plan.Indexes)
	for _, columns := range d.declared {
		if x := d.index(d.columns(columns)); !x.isDeclared {
			x.isDeclared, x.users = true, x.users+1
		}
	}
	for _, x := range old {
		d.release(x)
	}
}

func (d *Disk) columns(numbers []int) (key []*plan.Expr) {
	for _, c := range numbers {
		key = append(key, plan.NewColumn(0, c, d.Plan.Stream.Columns[c].Type))
	}
	return key
}

func (d *Disk) release(x *diskIndex) {
	if x.users--; x.users == 0 {
		d.dropIndex(x)
	}
}

func (d *Disk) dropIndex(x *diskIndex) {
	x.shelf.Drop()
	d.indexes = without(d.indexes, x)
}

// each calls write with the entry of each of a page's rows. One that begins with a NULL could match nothing, and has none.
func (x *diskIndex) each(p *Page, w *Workspace, write func(key, value []byte)) {
	defer w.scratch.Release(w.scratch.Mark())
	key := w.evaluate(x.key, w.stored(&p.Rows, 0, p.Rows.Len))
	for i, row := range p.ids {
		if key[0].IsNull(i) {
			continue
		}
		x.entry = x.entry[:0]
		for c := range key {
			x.entry = appendRanked(x.entry, &key[c], i)
		}
		x.entry = row.append(x.entry)
		write(x.entry, nil)
	}
}

// appendRanked appends a value as an index has it: by rank, and a text then by its hash.
// That keeps entries short, but two texts can look alike, so a probe compares what it has fetched.
func appendRanked(key []byte, v *column.Vector, i int) []byte {
	if v.IsNull(i) {
		return append(key, 0)
	}
	if key = appendRank(key, v.Rank(i)); v.Type.HasBytes() {
		return binary.BigEndian.AppendUint64(key, xxhash.Sum64(v.Text(i)))
	}
	return key
}

func appendRank(key []byte, rank int64) []byte { return appendOrdered(append(key, 1), rank) }
