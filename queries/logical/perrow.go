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
// is trades JOIN Group(the window by sym; avg(price)). It returns nil unless the aggregates read just the last item,
// which is joined by equalities alone, and any other item gives a driving row one match at most.
func (p *Planner) perRow(s *Select, later []*plan.Expr) *flow {
	if !s.Driven || !s.Grouped || len(s.Items) < 2 {
		return nil
	}
	outer, last := s.From.Left, s.From.Right
	if last.Items() == 1<<s.Driver {
		outer, last = last, outer
	}
	if last.Kind != NoJoin || !s.matchesOnce(outer, nil) {
		return nil
	}
	optional := s.From.Kind == LeftJoin
	readsInner := func(e *plan.Expr) bool { return e.Items()&last.Items() != 0 }
	readsOuter := func(e *plan.Expr) bool { return e.Items()&outer.Items() != 0 || e.Has(plan.Now) }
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
	rows := p.item(s, last.Item, &p.top, all)
	rows.where(l.local...)
	f, after := joiner{p, s, &p.top}.attach(p.item(s, s.Driver, &p.top, all), outer, after, all)
	if len(f.items) > 1 { // the block may end before the rest of the WHERE
		after = f.absorb(after)
	}
	return p.filter(p.probe(f, rows, l, measures, !optional, plus(later, after...)), after, later)
}

// matchesOnce reports whether a join gives each driving row one row at most, since it looks each other item up
// by that item's whole key. A single item has the given ON, if it is optional.
func (s *Select) matchesOnce(j *Join, on []*plan.Expr) bool {
	switch {
	case j.Kind != NoJoin:
		return j.Kind != FullJoin && s.matchesOnce(j.Left, nil) && j.Right.Kind == NoJoin && s.matchesOnce(j.Right, j.On)
	case j.Item == s.Driver:
		return true
	}
	it := s.Items[j.Item]
	key := it.Window.Partition
	if table, isTable := it.Source.(*plan.Table); isTable && len(table.Key) > 0 {
		key = table.Key
	} else if it.Window.Rows == nil || !it.Window.Rows.Equals(one) {
		return false
	}
	if on == nil {
		on = s.Where
	}
	l := split(on, func(e *plan.Expr) bool { return e.Items()&^(1<<s.Driver) != 0 }, func(e *plan.Expr) bool { return e.Items()&^j.Items() != 0 })
	return coversKey(l.inner, key)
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
