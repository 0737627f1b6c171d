package logical

import (
	"maps"
	"slices"

	"github.com/eddyq/eddyq/queries/plan"
)

// shortSet is the size up to which comparing with each member is cheaper than making a key.
const shortSet = 16

// An ExprSet numbers expressions, giving one number to those that are written alike. The zero ExprSet is empty.
type ExprSet struct {
	List  []*plan.Expr
	ops   [4]uint64 // a bit for the Op of each member, which spares most searches
	index map[string]int
}

// Index returns the place of e in s.List, or -1.
func (s *ExprSet) Index(e *plan.Expr) int {
	switch {
	case s.ops[e.Op/64]>>(e.Op%64)&1 == 0:
		return -1
	case s.index == nil:
		return slices.IndexFunc(s.List, e.Equals)
	}
	if i, there := s.index[string(e.AppendKey(nil))]; there {
		return i
	}
	return -1
}

// Add returns the place of e in s.List, where it is appended if it is new.
func (s *ExprSet) Add(e *plan.Expr) int {
	if i := s.Index(e); i >= 0 {
		return i
	}
	s.List = append(s.List, e)
	s.ops[e.Op/64] |= 1 << (e.Op % 64)
	if len(s.List) > shortSet {
		if s.index == nil {
			s.index = make(map[string]int)
		}
		for i := len(s.index); i < len(s.List); i++ {
			s.index[string(s.List[i].AppendKey(nil))] = i
		}
	}
	return len(s.List) - 1
}

func (s *ExprSet) clone() ExprSet {
	return ExprSet{List: slices.Clone(s.List), ops: s.ops, index: maps.Clone(s.index)}
}

// column adds e to the columns of a node, and returns that column as the next block's first item has it.
func (s *ExprSet) column(e *plan.Expr) *plan.Expr { return plan.NewColumn(0, s.Add(e), e.Type) }

// carry is column, but what reads no item needs no column: the next block can compute it as well.
// That keeps parameters and now() out of nodes.
func (s *ExprSet) carry(e *plan.Expr) *plan.Expr {
	if e.Items() == 0 {
		return e
	}
	return s.column(e)
}
