package logical

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// set plans a set operation between relations. All but UNION ALL group by every column:
//
//	a UNION b      Group(a, b)
//	a EXCEPT b     Group(a, b; count of b) where that is 0
//	a INTERSECT b  Group(a, b; count of a, count of b) where neither is 0
func (p *Planner) set(s *Set, sc *scope) []*plan.Block {
	arms := make([][]*plan.Block, len(s.Arms))
	for i, arm := range s.Arms {
		arms[i] = convert(p.relation(arm, sc), s.Types)
	}
	switch s.Operator {
	case Union:
		return countSides(plan.Greater, slices.Concat(arms...))
	case Except:
		return countSides(plan.Equal, arms[0], slices.Concat(arms[1:]...))
	case Intersect:
		for _, arm := range arms[1:] {
			arms[0] = countSides(plan.Greater, nil, arms[0], arm)
		}
		return arms[0]
	}
	return slices.Concat(arms...)
}

// countSides returns the distinct rows of some blocks for which the count of each side compares with 0 as op says.
func countSides(op plan.Op, uncounted []*plan.Block, sides ...[]*plan.Block) []*plan.Block {
	n := &plan.Node{Operator: plan.Group, Inputs: slices.Concat(uncounted, slices.Concat(sides...))}
	n.Columns = n.Inputs[0].Types()
	n.Keys = len(n.Columns)
	f := flowOver(n, false)
	for _, b := range n.Inputs {
		b.Select = plus(b.Select, slices.Repeat([]*plan.Expr{null(column.Bool)}, len(sides))...)
	}
	for i, side := range sides {
		for _, b := range side {
			b.Select[n.Keys+i] = yes
		}
		n.Aggregates, n.Columns = append(n.Aggregates, plan.Aggregate{Function: plan.Count, Arg: n.Keys + i}), append(n.Columns, column.Int)
		f.terms = append(f.terms, test(op, plan.NewColumn(0, n.Keys+i, column.Int), zero))
	}
	return []*plan.Block{f.block(columnsOf(n.Columns[:n.Keys]))}
}

// convert casts the last columns of some blocks.
func convert(blocks []*plan.Block, types []column.Type) []*plan.Block {
	for _, b := range blocks {
		b.Select = slices.Clone(b.Select)
		columns := b.Select[len(b.Select)-len(types):]
		for i, t := range types {
			columns[i] = cast(columns[i], t)
		}
	}
	return blocks
}
