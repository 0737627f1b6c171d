package relop

import (
	"math"

	"github.com/google/btree"

	"github.com/eddyq/eddyq/internal/column"
)

// An entry is one value of one group, in a form that sorts.
type entry struct {
	order, key int64
	text       string
	group      int32
	count      int32
}

func (e entry) before(other entry) bool {
	switch {
	case e.group != other.group:
		return e.group < other.group
	case e.order != other.order:
		return e.order < other.order
	case e.key != other.key:
		return e.key < other.key
	}
	return e.text < other.text
}

// values turns an aggregate's arguments into entries, and back.
type values struct {
	argument *column.Vector
	order    *column.Vector // what sorts before the value, if anything
}

func (v values) entry(group int32, row int) entry {
	e := entry{group: group, count: 1}
	if v.order != nil {
		e.order = v.order.Int(row)
	}
	if v.argument.Type.HasBytes() {
		e.text = string(v.argument.Text(row))
	} else {
		e.key = column.OrderKey(v.argument.Type, v.argument.Words[row])
	}
	return e
}

func (v values) value(e entry) column.Value {
	// OrderKey is its own inverse.
	return column.Value{Type: v.argument.Type, Word: uint64(column.OrderKey(v.argument.Type, uint64(e.key))), Text: e.text}
}

// A multiset holds the entries of many groups in one tree.
type multiset struct {
	tree *btree.BTreeG[entry]

	// The search in progress. The callback is made once, since a closure for each search would allocate.
	pivot, found entry
	strict       bool
	visit        func(entry) bool
}

func newMultiset() *multiset {
	m := &multiset{tree: btree.NewG(16, entry.before)}
	m.visit = func(e entry) bool {
		if m.strict && !e.before(m.pivot) && !m.pivot.before(e) {
			return true
		}
		m.found = e
		return false
	}
	return m
}

// update adds a copy of an entry or takes one away, and returns how many there are now.
func (m *multiset) update(e entry, sign int64) int32 {
	var old entry
	if sign > 0 {
		old, _ = m.tree.ReplaceOrInsert(e)
	} else {
		old, _ = m.tree.Delete(e)
	}
	if e.count = old.count + int32(sign); old.count > 0 && e.count > 0 {
		m.tree.ReplaceOrInsert(e)
	}
	return e.count
}

// from returns the nearest entry in one direction from a pivot, and whether it is of the pivot's group.
func (m *multiset) from(pivot entry, upward, strict bool) (entry, bool) {
	m.pivot, m.strict, m.found = pivot, strict, entry{}
	if upward {
		m.tree.AscendGreaterOrEqual(pivot, m.visit)
	} else {
		m.tree.DescendLessOrEqual(pivot, m.visit)
	}
	return m.found, m.found.count > 0 && m.found.group == pivot.group
}

// end returns a group's least or greatest entry, if it has any.
func (m *multiset) end(group int32, greatest bool) (entry, bool) {
	pivot := entry{group: group, order: math.MinInt64, key: math.MinInt64}
	if !greatest {
		return m.from(pivot, true, false)
	}
	pivot.group++
	e, _ := m.from(pivot, false, true)
	return e, e.count > 0 && e.group == group
}

func (m *multiset) clear(group int32) {
	for e, found := m.end(group, false); found; e, found = m.end(group, false) {
		m.tree.Delete(e)
	}
}

// distinct passes on to another accumulator only the first copy of a value to come, and the last to go.
type distinct struct {
	values
	inner accumulator
	seen  *multiset
}

func (d *distinct) grow(limit int)                 { d.inner.grow(limit) }
func (d *distinct) fetch(groups []int32)           { d.inner.fetch(groups) }
func (d *distinct) value(group int32) column.Value { return d.inner.value(group) }

func (d *distinct) update(group int32, row int, sign int64) {
	if copies := d.seen.update(d.entry(group, row), sign); copies == 0 || copies == 1 && sign > 0 {
		d.inner.update(group, row, sign)
	}
}

func (d *distinct) clear(group int32) {
	d.seen.clear(group)
	d.inner.clear(group)
}
