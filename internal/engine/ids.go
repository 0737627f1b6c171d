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

// add returns the number of each of some distinct ids, and adds those that are new. See [plan.Instances] for follows.
func (s *ids) add(list *column.Vector, follows bool) []int32 {
	n, had := list.Len(), s.first.Len()
	switch {
	case s.table != nil || had > 0 && !follows:
		s.hashed().Reserve(n)
		return s.table.Intern([]column.Vector{*list}, n, nil)
	case had > 0:
		s.first.AppendRange(list, 0, n)
	default:
		s.first = list.View(0, n) // which appending never writes to
	}
	numbers := make([]int32, n)
	for i := range numbers {
		numbers[i] = int32(had + i)
	}
	return numbers
}

func (s *ids) hashed() *keys.Table {
	if s.table == nil {
		first := s.first
		s.first, s.table = column.Vector{}, keys.New(column.String)
		s.table.Keys().Columns[0].Reserve(&first, first.Len())
		s.add(&first, false)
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
