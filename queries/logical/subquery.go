package logical

import (
	"slices"

	"github.com/eddyq/eddyq/queries/plan"
)

// awaitsSubquery reports whether e has a subquery that is not planned yet.
func (f *flow) awaitsSubquery(e *plan.Expr) bool {
	return !f.has(e) && (e.Op == opSubquery || slices.ContainsFunc(e.Args, f.awaitsSubquery))
}

// resolveAll plans the subqueries in some expressions, which must be among later.
func (p *Planner) resolveAll(f *flow, list, later []*plan.Expr) *flow {
	for _, e := range list {
		f = p.resolve(f, e, nil, later)
	}
	return f
}

// resolve plans the subqueries in e, inner ones first. If e is part of a term that rows must meet,
// rows that are sure to fail it may be lost.
func (p *Planner) resolve(f *flow, e, term *plan.Expr, later []*plan.Expr) *flow {
	if f.has(e) {
		return f
	}
	for _, arg := range e.Args {
		f = p.resolve(f, arg, term, later)
	}
	if e.Op != opSubquery {
		return f
	}
	q := p.restate(e, term == e)
	if term != nil {
		var answered flow
		answered.bind(e, q.answer)
		term = answered.eval(term)
	}
	f.reserve(e)
	if later = plus(later, q.answer); len(q.measures) > 0 {
		f = p.ask(f, q, term, later)
		if last := &f.items[len(f.items)-1]; last.Mark == 0 && len(f.items) > 1 {
			last.Mark = e.Mark
		}
	}
	f = p.resolve(f, q.answer, nil, later)
	f.bind(e, f.eval(q.answer))
	return f
}

// ask gives f the measures of a question, in the cheapest way that its correlation allows.
func (p *Planner) ask(f *flow, q *question, term *plan.Expr, later []*plan.Expr) *flow {
	s := q.rows
	l := s.link()
	simple := f.driven && len(s.Items) == 1 && s.isFlat() && !anyHas(plus(s.Where, s.Outputs...), opSubquery)
	switch {
	case s.IsLinkedByKeys() && (l.before == nil || simple && q.sought == nil):
		return p.askByKey(f, q, l, term, later)
	case simple && !s.hasCorrelatedFrom():
		return p.askByScan(f, q, l.local, later)
	}
	return p.askInScope(f, q, later)
}

// link sorts the WHERE of a subquery.
func (s *Select) link() link {
	return split(s.Where, func(e *plan.Expr) bool { return e.Items() != 0 }, isCorrelated)
}

func (s *Select) hasCorrelatedFrom() bool {
	return slices.ContainsFunc(s.Items, func(it Item) bool { return it.Query != nil && it.Query.Correlated }) ||
		slices.ContainsFunc(s.From.conditions(nil), isCorrelated)
}

// IsLinkedByKeys reports whether a subquery depends on its outer row only through equalities in its WHERE,
// or not at all. It then keeps one entry for each key, rather than its rows.
func (s *Select) IsLinkedByKeys() bool {
	return len(s.link().rest) == 0 && !s.hasCorrelatedFrom() &&
		!slices.ContainsFunc(slices.Concat(s.Keys, s.Having, s.Outputs, s.Order), isCorrelated)
}

// askByKey plans a subquery that is correlated by equalities alone, or not at all. It runs once for all keys.
//
//	a.x > (SELECT avg(x) FROM b WHERE b.k = a.k)
//
// looks a.k up in Group(b by k; avg(x)). For IN, the value sought is one more key.
func (p *Planner) askByKey(f *flow, q *question, l link, term *plan.Expr, later []*plan.Expr) *flow {
	s := *q.rows
	s.Where = l.local
	inner := l.inner
	if l.before != nil {
		inner = plus(inner, l.before.Args[0])
	}
	names := each(inner, p.variableLike)
	rows := reopen(p.selection(&s, &p.top, inner), plus(names, q.columns...))
	l.inner, l.outer, l.guard = names[:len(l.inner)], each(l.outer, q.outer.apply), each(l.guard, q.outer.apply)
	if l.before != nil {
		l.before = NewBefore(names[len(l.inner)], q.outer.apply(l.before.Args[1]))
	}

	measures := q.measures
	if q.sought != nil {
		member, found := l, measures[0]
		member.inner, member.outer, found.value = plus(l.inner, q.columns[0]), plus(l.outer, q.sought), test(plan.Greater, countAll, zero)
		if len(measures) == 1 {
			return p.probe(f, rows, member, []measure{found}, demands(term, measures), later)
		}
		f, measures = p.probe(f, rows, member, []measure{found}, false, slices.Concat(later, l.outer, l.guard)), measures[1:]
	}
	return p.probe(f, rows, l, measures, demands(term, measures), later)
}

// demands reports whether a term, which may be nil, fails for every row that finds no group.
func demands(term *plan.Expr, measures []measure) bool {
	return slices.ContainsFunc(term.Conjuncts(nil), func(term *plan.Expr) bool {
		return slices.ContainsFunc(measures, func(m measure) bool {
			return m.exists && term.Equals(m.name) || isNull(m.empty) && isNullWith(term, m.name)
		})
	})
}

// isNullWith reports whether e is sure to be NULL when a part of it is.
func isNullWith(e, part *plan.Expr) bool {
	strict := e.Op.IsComparison() || e.Op == plan.Not || e.Op == plan.Cast || e.Op >= plan.Add && e.Op <= plan.DistanceKm
	return e.Equals(part) || strict && slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return isNullWith(arg, part) })
}
