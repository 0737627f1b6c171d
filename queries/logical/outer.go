package logical

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// outerJoin plans a LEFT JOIN, or a FULL JOIN of relations.
//
// Between relations it is the inner join, and the rows of a side whose count of matches is 0:
//
//	a LEFT JOIN b ON c  =  a JOIN b ON c
//	          UNION ALL  (a, NULL) from Group(Position(a), a; count) where count = 0
//
// The Group is fed by the inner join, and by every row of a with nothing to count.
func (p *Planner) outerJoin(left, right *flow, on []*plan.Expr, full bool, later []*plan.Expr) *flow {
	if left.driven && slices.ContainsFunc(on, left.awaitsSubquery) {
		return p.atInstant(left, on, later, func(row *flow, later []*plan.Expr) *flow {
			return p.outerJoin(row, right, on, false, later)
		})
	}
	if left.driven {
		return left.joinOptional(right, on, later)
	}
	sides := []*flow{left}
	if full {
		sides = append(sides, right)
	}
	keys := make([][]*plan.Expr, len(sides))
	for i, side := range sides {
		for item := range side.items {
			keys[i] = append(keys[i], p.name(side, NewPosition(item)))
		}
		keys[i] = append(keys[i], side.needs(later)...)
	}
	matches := p.filter(left.clone().join(right), on, plus(later, slices.Concat(keys...)...))
	arms := []*flow{matches}
	for i, side := range sides {
		count := p.variable(column.Int)
		padded := summarize(matches, side, keys[i], []measure{{name: count, value: countAll}})
		padded.where(test(plan.Equal, count, zero))
		arms = append(arms, padded)
	}
	return unite(arms, matches.needs(later))
}

// unite returns the bag union of relations. A name that one of them lacks is NULL in its rows.
func unite(arms []*flow, names []*plan.Expr) *flow {
	next, selected := &flow{}, make([][]*plan.Expr, len(arms))
	for _, name := range names {
		values := make([]*plan.Expr, len(arms))
		for i, arm := range arms {
			if values[i] = nullLike(name); arm.has(name) {
				values[i] = arm.eval(name)
			}
		}
		if values[0].Items() == 0 && !slices.ContainsFunc(values, func(v *plan.Expr) bool { return !v.Equals(values[0]) }) {
			next.bind(name, values[0])
			continue
		}
		next.bind(name, plan.NewColumn(0, len(selected[0]), name.Type))
		for i, value := range values {
			selected[i] = append(selected[i], value)
		}
	}
	blocks := make([]*plan.Block, len(arms))
	for i, arm := range arms {
		blocks[i] = arm.block(selected[i])
	}
	next.items = []plan.Item{{Source: newNode(plan.Changes, blocks...)}}
	return next
}

// joinOptional adds a relation to a driven flow as an Outer item. Its values must be NULL where its item is.
func (f *flow) joinOptional(right *flow, on, later []*plan.Expr) *flow {
	if len(right.items) > 1 {
		on = right.absorb(on)
		right = right.cut(plus(later, on...))
	}
	before := len(f.terms)
	f.join(right).where(on...)
	item := &f.items[len(f.items)-1]
	item.Outer, item.On, f.terms = true, plan.Conjoin(plus(f.terms[before:])), f.terms[:before]
	return f
}

// atInstant lets a step that needs a relation work on a driven flow. The driving rows become their NOW window,
// with one item, and the rows that the step makes of them come back as they are added, in the order of their cause.
// The step also evaluates the expressions in uses.
func (p *Planner) atInstant(f *flow, uses, later []*plan.Expr, step func(rows *flow, later []*plan.Expr) *flow) *flow {
	if !f.has(now) {
		f.bind(now, now)
	}
	all := plus(later, uses...)
	if len(f.items) > 1 || f.items[0].Window.Delay != nil || anyHas(each(f.needs(all), f.eval), plan.Now) || anyHas(f.terms, plan.Now) {
		f = f.cutTo(plan.Rows, all, carryInstant)
	}
	cause := p.name(f, f.origin())
	f.driven, f.cause, f.items[0].Window = false, nil, nowWindow
	later = plus([]*plan.Expr{cause}, later...)
	f = step(f, later).cutTo(plan.IStream, later, (*ExprSet).carry)
	f.driven, f.cause = true, f.eval(cause)
	return f
}

var nowWindow = plan.Window{Range: plan.NewConst(column.IntervalValue(1))}

// carryInstant makes a column of now() too, for the relations ahead, which cannot ask for it.
func carryInstant(columns *ExprSet, e *plan.Expr) *plan.Expr {
	if e.Has(plan.Now) {
		return columns.column(e)
	}
	return columns.carry(e)
}
