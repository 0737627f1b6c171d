package logical

import (
	"slices"

	"github.com/eddyq/eddyq/queries/plan"
)

// askByScan plans a subquery over one item, for driving rows. Each probes the item, and its matches are grouped at once.
//
//	SELECT a.x FROM a WHERE NOT EXISTS (SELECT 1 FROM b [ROWS 9] WHERE b.x > a.x)
//
// is a LEFT JOIN b, and then a Group for each driving row that counts the Positions of b.
func (p *Planner) askByScan(f *flow, q *question, local, later []*plan.Expr) *flow {
	s := *q.rows
	on := slices.DeleteFunc(plus(s.Where), func(term *plan.Expr) bool { return slices.Contains(local, term) })
	reads := outermost(slices.Concat([]*plan.Expr{NewPosition(0)}, on, s.Outputs), readsItem)
	names := each(reads.List, p.variableLike)
	rename := func(e *plan.Expr) *plan.Expr {
		return e.Rewrite(func(part *plan.Expr) *plan.Expr {
			if i := reads.Index(part); i >= 0 {
				return names[i]
			}
			return q.outer.replace(part)
		})
	}
	on, outputs := each(on, rename), each(s.Outputs, rename)
	s.Where, s.Outputs = local, reads.List

	f = f.single(plus(later, q.args...))
	keys := f.needs(later)
	var cause *plan.Expr
	if f.cause != nil { // the groups are for the rows of f, not for their causes
		cause, f.cause = p.name(f, f.cause), nil
		keys = append(keys, cause)
	}
	f = f.joinOptional(reopen(p.selection(&s, &p.top, nil), names), on, nil)
	for i, name := range q.columns {
		f.bind(name, f.eval(outputs[i]))
	}
	measures := slices.Clone(q.measures)
	for i, m := range measures {
		measures[i].value = onlyWith(names[0], m.value)
	}
	if f = summarize(f, nil, keys, measures); cause != nil {
		f.cause = f.eval(cause)
	}
	return f
}

// onlyWith makes the aggregates in e skip the rows in which a marker is NULL.
func onlyWith(marker, e *plan.Expr) *plan.Expr {
	return e.Rewrite(func(part *plan.Expr) *plan.Expr {
		if !IsAggregate(part) {
			return nil
		}
		call := *part
		if call.Args = []*plan.Expr{marker}; len(part.Args) > 0 {
			call.Args = append([]*plan.Expr{choose(notNull(marker), part.Args[0], nullLike(part.Args[0]))}, part.Args[1:]...)
		}
		return &call
	})
}
