package logical

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// precede is probe for a PRECEDING window. A Group would show a driving row the whole of its instant, so a Preceding
// node takes the window's rows and the driving rows in their order of arrival. Both flows have one item.
//
//	SELECT t.price, avg(w.price) FROM trades t JOIN trades [RANGE 5m PRECEDING] w USING (sym)
//
// is driven by a Preceding that gives (t.price, avg, count) for every trade, and tests that the count is not 0.
func (p *Planner) precede(f, rows *flow, l link, measures []measure, demanded bool, later []*plan.Expr) *flow {
	rows = rows.clone()
	inner, outer := each(l.inner, rows.eval), each(l.outer, f.eval)
	for i := range inner {
		// A key has one type, and NULL is a key like any other, though it equals nothing.
		if inner[i].Type == column.Double && outer[i].Type == column.Int {
			inner[i] = plan.NewCall(plan.ExactInt, column.Int, inner[i])
		} else if inner[i].Type != outer[i].Type {
			outer[i] = plan.NewCall(plan.ExactInt, column.Int, outer[i])
		}
		rows.terms = append(rows.terms, notNull(inner[i]))
	}
	twice := func(position *plan.Expr) *plan.Expr { return plan.NewCall(plan.Add, column.Int, position, position) }
	inner = append(inner, plan.NewCall(plan.Add, column.Int, twice(rows.eval(l.before.Args[0])), one))
	outer = append(outer, twice(f.eval(l.before.Args[1])))

	var carried ExprSet
	next := &flow{driven: true}
	if f.cause != nil {
		next.cause = carried.column(f.cause)
	}
	for _, name := range f.needs(plus(later, l.guard...)) {
		next.bind(name, carried.carry(f.eval(name)))
	}
	a := aggregate(rows, append(valuesOf(measures), countAll), len(inner), false)
	next.items = []plan.Item{{Source: &plan.Node{
		Operator: plan.Preceding, Keys: len(l.inner), Aggregates: a.specs, Columns: typesOf(plus(carried.List, a.calls.List...)),
		Inputs: []*plan.Block{
			rows.block(slices.Concat(inner, a.args, each(carried.List, nullLike))),
			f.block(slices.Concat(outer, a.blanks, carried.List)),
		},
	}}}

	result := func(e *plan.Expr) *plan.Expr { return a.eval(e, len(carried.List), &flow{}) }
	found := plan.Conjoin(append(each(l.guard, next.eval), result(test(plan.Greater, countAll, zero))))
	if demanded {
		next.terms, found = found.Conjuncts(nil), nil
	}
	for _, m := range measures {
		next.bind(m.name, choose(found, result(m.value), m.empty))
	}
	return next
}
