package logical

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/queries/plan"
)

// perRow plans the FROM, WHERE and GROUP BY of a row-by-row aggregate so that no driving row visits its matches.
//
//	SELECT t.price, avg(w.price) FROM trades t JOIN trades [RANGE 5m] w ON t.sym = w.sym
//
// is trades JOIN Group(the window by sym; avg(price)). It returns nil unless there is one other item, joined
// by equalities alone, and each aggregate and key reads just one side.
func (p *Planner) perRow(s *Select, later []*plan.Expr) *flow {
	if !s.Driven || !s.Grouped || len(s.Items) != 2 {
		return nil
	}
	other, optional := 1-s.Driver, s.From.Kind == LeftJoin
	readsInner := func(e *plan.Expr) bool { return e.Items()&(1<<other) != 0 }
	readsOuter := func(e *plan.Expr) bool { return e.Items()&(1<<s.Driver) != 0 || e.Has(plan.Now) }
	l, after := split(s.From.On, readsInner, readsOuter), s.Where
	if !optional {
		l = split(s.Where, readsInner, readsOuter)
		after, l.guard = l.guard, nil
	}
	l.groups = slices.DeleteFunc(plus(s.Keys), func(key *plan.Expr) bool { return !readsInner(key) })
	measured := plus(outermost(later, IsAggregate).List, l.groups...)
	inner := slices.Concat(measured, l.inner, l.local)
	if len(l.rest) > 0 || slices.ContainsFunc(after, readsInner) || slices.ContainsFunc(measured, readsOuter) ||
		anyHas(inner, opSubquery) || l.before != nil && len(l.groups) > 0 {
		return nil
	}

	measures := make([]measure, len(measured))
	for i, e := range measured {
		measures[i] = measure{name: e, value: e, empty: padded(e)}
	}
	all := s.From.conditions(slices.Concat(later, s.Where, s.Keys))
	rows := p.item(s, other, &p.top, all)
	rows.where(l.local...)
	f := p.probe(p.item(s, s.Driver, &p.top, all), rows, l, measures, !optional, plus(later, after...))
	return p.filter(f, after, later)
}

// padded returns the value of an aggregate or a key over the one row of NULLs that a LEFT JOIN gives for no match.
func padded(e *plan.Expr) *plan.Expr {
	value := e
	switch {
	case !IsAggregate(e):
	case len(e.Args) == 0:
		return one
	case functionOf(e) == plan.Count:
		value = choose(test(plan.IsNull, e.Args[0]), zero, one)
	case functionOf(e) == plan.Variance, functionOf(e) == plan.Stddev:
		return null(column.Double)
	default:
		value = cast(e.Args[0], e.Type)
	}
	return expr.Fold(value.Rewrite(func(part *plan.Expr) *plan.Expr {
		if readsItem(part) {
			return nullLike(part)
		}
		return nil
	}))
}
