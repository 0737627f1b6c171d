package logical

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// A measure is a logical expression over the aggregates and keys of a group, and the name that it is to have.
type measure struct {
	name, value *plan.Expr
	empty       *plan.Expr // what it is where there is no group
	exists      bool       // whether it says only that there is a group
}

func valuesOf(measures []measure) []*plan.Expr {
	values := make([]*plan.Expr, len(measures))
	for i, m := range measures {
		values[i] = m.value
	}
	return values
}

// group plans GROUP BY, and the aggregates in later.
//
// Whatever else later reads is the same throughout a group, as the driving row's columns are. It becomes one more key.
func (p *Planner) group(f *flow, s *Select, sc *scope, hidden, later []*plan.Expr) *flow {
	var keys ExprSet
	for _, key := range plus(hidden, s.Keys...) {
		keys.Add(key)
	}
	var measures []measure
	inputs := plus(keys.List)
	for _, call := range outermost(later, IsAggregate).List {
		measures, inputs = append(measures, measure{name: call, value: call}), append(inputs, call.Args...)
	}
	f = p.resolveAll(f, inputs, plus(later, inputs...))
	walk(later, func(part *plan.Expr) bool {
		if f.has(part) && keys.Index(part) < 0 {
			keys.Add(part)
		}
		return keys.Index(part) < 0 && !IsAggregate(part)
	})
	switch {
	case len(s.Keys) > 0:
		return summarize(f, nil, keys.List, measures).several()
	case f.driven, s.SkipEmpty:
		return summarize(f, nil, keys.List, measures)
	case sc.rows != nil:
		return summarize(f, sc.rows, keys.List, measures)
	}
	return summarize(f, nil, keys.List, measures).always()
}

// summarize groups rows by logical keys, and returns the flow of the groups, which has the keys and the measures.
// Driven rows are grouped for each driving row. If blank is not nil, each of its rows makes a group, even an empty one.
// Neither flow is used up.
func summarize(rows, blank *flow, keys []*plan.Expr, measures []measure) *flow {
	var columns ExprSet
	var selected []*plan.Expr
	next, keyed := &flow{driven: rows.driven}, rows
	if blank != nil {
		keyed = blank
	}
	if rows.driven {
		columns.Add(rows.origin())
		selected = append(selected, rows.origin())
	}
	for _, key := range keys {
		if next.bind(key, columns.carry(keyed.eval(key))); len(columns.List) > len(selected) {
			selected = append(selected, rows.eval(key))
		}
	}
	a := aggregate(rows, valuesOf(measures), len(selected), blank != nil)
	n := &plan.Node{
		Operator: plan.Group, Keys: len(selected), Aggregates: a.specs, PerRow: rows.driven,
		Columns: typesOf(plus(selected, a.calls.List...)), Inputs: []*plan.Block{rows.block(plus(selected, a.args...))},
	}
	if blank != nil {
		n.Inputs = append(n.Inputs, blank.block(plus(columns.List, a.blanks...)))
	}
	next.items = []plan.Item{{Source: n}}
	values := each(valuesOf(measures), func(e *plan.Expr) *plan.Expr { return a.eval(e, n.Keys, next) })
	for i, m := range measures {
		next.bind(m.name, values[i])
	}
	return next
}

// several notes that a flow of groups may have more than one for each driving row, whose Position is the first key.
func (f *flow) several() *flow {
	if f.driven {
		f.cause = plan.NewColumn(0, 0, column.Int)
	}
	return f
}

// always makes a flow of groups with no keys have its one row even if there is nothing in it.
func (f *flow) always() *flow {
	if n, ok := f.items[0].Source.(*plan.Node); ok {
		n.Always = true
	}
	return f
}

// An aggregation is the aggregates of one node, and their arguments. Each is there once.
type aggregation struct {
	calls  *ExprSet
	specs  []plan.Aggregate // for each of calls
	args   []*plan.Expr     // over the items of the rows
	blanks []*plan.Expr     // what stands for args in a row that must not count
}

// aggregate gathers the aggregates in some expressions. The arguments are selected from the column first on.
// If there are to be blank rows, even count(*) needs an argument.
func aggregate(rows *flow, list []*plan.Expr, first int, hasBlanks bool) aggregation {
	a := aggregation{calls: outermost(list, IsAggregate)}
	var args, extras ExprSet
	for _, call := range a.calls.List {
		spec := plan.Aggregate{Function: functionOf(call), Arg: plan.NoArgument, Distinct: call.Index%2 == 1}
		if len(call.Args) > 0 {
			spec.Arg = first + args.Add(rows.eval(call.Args[0]))
		} else if hasBlanks {
			spec.Arg = first + args.Add(yes)
		}
		a.specs = append(a.specs, spec)
	}
	for i, call := range a.calls.List {
		if len(call.Args) > 1 {
			a.specs[i].Extra = first + len(args.List) + extras.Add(rows.eval(call.Args[1]))
		}
	}
	a.args = plus(args.List, extras.List...)
	a.blanks = slices.Concat(each(args.List, nullLike), each(extras.List, func(extra *plan.Expr) *plan.Expr {
		if extra.IsFixed() { // a percentile's fraction, which every row must have
			return extra
		}
		return nullLike(extra)
	}))
	return a
}

// eval evaluates a logical expression in the flow over the node, whose aggregates begin at the column first.
func (a aggregation) eval(e *plan.Expr, first int, f *flow) *plan.Expr {
	return e.Rewrite(func(part *plan.Expr) *plan.Expr {
		if i := a.calls.Index(part); i >= 0 {
			return plan.NewColumn(0, first+i, part.Type)
		}
		if f.has(part) {
			return f.eval(part)
		}
		return nil
	})
}
