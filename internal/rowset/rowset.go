// Package rowset keeps bags of rows in order, many bags in one tree, so that an empty or small one costs little.
package rowset

import (
	"cmp"

	"github.com/google/btree"

	"github.com/eddyq/eddyq/internal/column"
)

// None is the row that is not there.
const None = -1

// A Set holds the rows of some numbered bags. Each has a number, which also orders equal rows.
type Set struct {
	rows    *column.Pool
	compare func(rows *column.Batch, a, b int) int
	tree    *btree.BTreeG[member]

	// The search in progress. The callback is made once, since a closure for each search would allocate.
	pivot  member
	sought int32 // a row that goes before those equal to it
	found  int32
	visit  func(member) bool
}

type member struct{ bag, row int32 }

// New returns an empty set of rows with the given types and order.
func New(types []column.Type, compare func(rows *column.Batch, a, b int) int) *Set {
	s := &Set{rows: column.NewPool(types...), compare: compare, sought: None}
	s.tree = btree.NewG(16, s.less)
	s.visit = func(m member) bool {
		if m != s.pivot && m.bag == s.pivot.bag {
			s.found = m.row
		}
		return m == s.pivot
	}
	return s
}

func (s *Set) less(a, b member) bool {
	if a.bag != b.bag || a.row == None || b.row == None {
		return cmp.Or(cmp.Compare(a.bag, b.bag), cmp.Compare(a.row, b.row)) < 0
	}
	return s.Before(a.row, b.row)
}

// Before reports whether one row of a bag comes before another.
func (s *Set) Before(a, b int32) bool {
	if order := s.compare(&s.rows.Batch, int(a), int(b)); order != 0 {
		return order < 0
	}
	return b != s.sought && (a == s.sought || a < b)
}

// Rows returns the rows, each at its number.
func (s *Set) Rows() *column.Batch { return &s.rows.Batch }

// Size estimates the bytes that the rows in use take.
func (s *Set) Size() int { return s.tree.Len() * (16 + s.rows.Size()/max(s.rows.Len, 1)) }

// Insert adds a copy of a row to a bag, and returns its number.
func (s *Set) Insert(bag int32, src []column.Vector, row int) int32 {
	at := s.rows.Add(src, row)
	s.tree.ReplaceOrInsert(member{bag, at})
	return at
}

// Find returns a bag's first row that is equal to the given one, which it must have.
func (s *Set) Find(bag int32, src []column.Vector, row int) int32 {
	s.sought = s.rows.Add(src, row)
	found := s.Next(bag, s.sought)
	s.rows.Free(s.sought)
	s.sought = None
	return found
}

// Delete removes a row from its bag.
func (s *Set) Delete(bag, row int32) {
	s.tree.Delete(member{bag, row})
	s.rows.Free(row)
}

// Clear removes every row of a bag.
func (s *Set) Clear(bag int32) {
	for row := s.First(bag); row != None; row = s.First(bag) {
		s.Delete(bag, row)
	}
}

// First returns a bag's first row, or None.
func (s *Set) First(bag int32) int32 { return s.Next(bag, None) }

// Next returns the row of a bag that follows the given one, or None.
func (s *Set) Next(bag, row int32) int32 {
	s.pivot, s.found = member{bag, row}, None
	s.tree.AscendGreaterOrEqual(s.pivot, s.visit)
	return s.found
}

// Previous returns the row of a bag that comes before the given one, or None.
func (s *Set) Previous(bag, row int32) int32 {
	s.pivot, s.found = member{bag, row}, None
	s.tree.DescendLessOrEqual(s.pivot, s.visit)
	return s.found
}
