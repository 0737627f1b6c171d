package logical

import (
	"slices"

	"github.com/eddyq/eddyq/queries/plan"
)

// A joiner plans the FROM of one SELECT.
type joiner struct {
	*Planner
	query *Select
	scope *scope
}

// from returns the rows that pass the WHERE.
func (p *Planner) from(s *Select, sc *scope, later []*plan.Expr) *flow {
	j := joiner{p, s, sc}
	var f *flow
	var terms []*plan.Expr
	switch {
	case s.From == nil && sc.rows != nil:
		f, terms = sc.rows.clone(), s.Where
	case s.From == nil:
		f, terms = flowOver(p.unit(), false), s.Where
	case s.Driven:
		all := s.From.conditions(plus(later, s.Where...))
		f, terms = j.attach(p.item(s, s.Driver, sc, all), s.From, s.Where, all)
	default:
		f, terms = j.relation(s.From, s.Where, later)
	}
	return p.filter(sc.divide(f), terms, later)
}

// relation plans a join that has no driver. It is given conditions that its rows must meet in the end,
// applies those that spare an outer join work, and returns the rest.
func (j joiner) relation(join *Join, terms, later []*plan.Expr) (*flow, []*plan.Expr) {
	switch join.Kind {
	case NoJoin:
		return j.item(j.query, join.Item, j.scope, plus(later, terms...)), terms
	case CrossJoin:
		left, terms := j.relation(join.Left, terms, later)
		right, terms := j.relation(join.Right, terms, later)
		return left.join(right), terms
	case LeftJoin:
		left, terms := j.relation(join.Left, terms, plus(later, join.On...))
		right, on := j.relation(join.Right, join.On, plus(later, terms...))
		if j.scope.divides(right) || slices.ContainsFunc(on, isHidden) {
			left = j.scope.divide(left)
		}
		terms = left.absorb(terms)
		return j.outerJoin(left, right, on, false, plus(later, terms...)), terms
	}
	later = plus(later, terms...)
	left, right := j.side(join.Left, plus(later, join.On...)), j.side(join.Right, plus(later, join.On...))
	if j.scope.divides(left) || j.scope.divides(right) || slices.ContainsFunc(join.On, isHidden) {
		left, right = j.scope.divide(left), j.scope.divide(right)
	}
	return j.outerJoin(left, right, join.On, true, later), terms
}

// side plans one side of a FULL JOIN.
func (j joiner) side(join *Join, later []*plan.Expr) *flow {
	f, terms := j.relation(join, join.Where, later)
	if slices.ContainsFunc(terms, isHidden) {
		f = j.scope.divide(f)
	}
	return j.filter(f, terms, later)
}

// attach adds a join to a driven flow, which has the driver already. Conditions are as for relation,
// but later includes them.
func (j joiner) attach(f *flow, join *Join, terms, later []*plan.Expr) (*flow, []*plan.Expr) {
	switch {
	case join.Kind == NoJoin && join.Item == j.query.Driver:
		return f, terms
	case join.Kind == CrossJoin:
		f, terms = j.attach(f, join.Left, terms, later)
		return j.attach(f, join.Right, terms, later)
	case join.Kind == LeftJoin:
		f, terms = j.attach(f, join.Left, terms, later)
		right, on := j.relation(join.Right, join.On, later)
		if slices.ContainsFunc(on, f.awaitsSubquery) {
			terms = f.absorb(terms)
		}
		return j.outerJoin(f, right, on, false, later), terms
	}
	other, terms := j.relation(join, terms, later)
	return f.join(other), terms
}
