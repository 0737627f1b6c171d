package compile

import (
	"slices"
	"strings"

	"github.com/eddyq/eddyq/predindex"
	"github.com/eddyq/eddyq/queries/plan"
)

// Derived is the name of every source that is the output of a node.
const Derived = "(derived)"

// label names the module that evaluates e: `trades.price`, or `f(trades.price, trades.size)` for any expression
// over those. Constants and operators are left out, so the number of names does not grow with the queries.
func (f *Family) label(e *plan.Expr) string {
	names := f.columnNames(e, nil)
	if e.Op == plan.Column {
		return names[0]
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) > 2 {
		names = append(names[:2], "…")
	}
	return "f(" + strings.Join(names, ", ") + ")"
}

func (f *Family) columnNames(e *plan.Expr, names []string) []string {
	if e.Op == plan.Column {
		switch s := f.Items[e.Item].Source; {
		case s.Node != nil:
			return append(names, Derived)
		case e.Index == len(s.columns):
			return append(names, s.Name+".(position)")
		default:
			return append(names, s.Name+"."+s.columns[e.Index].Name)
		}
	}
	for _, arg := range e.Args {
		names = f.columnNames(arg, names)
	}
	return names
}

// feeds reports whether a slot's rows go on to other blocks, and not to the results of its query.
func (f *Family) feeds(slot predindex.Slot) bool {
	return f.projections[slot.Projection].node.Output != nil
}
