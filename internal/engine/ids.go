package engine

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/keys"
)

// ids numbers a template's instances. The first to come are numbered in their order, and are hashed only when an id
// is looked up, since that takes twice the memory of the ids themselves and a run over files never does it.
type ids struct {
	first column.Vector
	table *keys.Table // nil until then
}

// add returns the number of each of some distinct ids, and adds those that are new.
func (s *ids) add(list *column.Vector) []int32 {
	n := list.Len()
	if s.table != nil || s.first.Len() > 0 {
		s.hashed().Reserve(n)
		return s.table.Intern([]column.Vector{*list}, n, nil)
	}
	s.first.Type = column.String
	s.first.Reserve(list, n)
	s.first.AppendRange(list, 0, n)
	numbers := make([]int32, n)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	return numbers
}

func (s *ids) hashed() *keys.Table {
	if s.table == nil {
		first := s.first
		s.first, s.table = column.Vector{}, keys.New(column.String)
		s.table.Keys().Columns[0].Reserve(&first, first.Len())
		s.add(&first)
	}
	return s.table
}

// texts returns the ids, each at the row of its number.
func (s *ids) texts() *column.Vector {
	if s.table == nil {
		return &s.first
	}
	return &s.table.Keys().Columns[0]
}

func (s *ids) count() int {
	if s.table == nil {
		return s.first.Len()
	}
	return s.table.Len()
}
