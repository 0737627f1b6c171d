package predindex

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// maxConjunctions caps the slots of one query. An OR that would pass it is checked as one expression.
const maxConjunctions = 16

// A conjunction is terms that must all hold.
type conjunction []term

// split rewrites a condition as an OR of conjunctions, of which a tuple satisfies at most one. So a
// query may be filed in several places and still never gets a tuple twice. It may use the memory of room, which is empty.
func split(condition *plan.Expr, room conjunction) []conjunction {
	conjunctions := []conjunction{room}
	if condition == nil {
		return conjunctions
	}
	conjuncts := []*plan.Expr{pushNot(condition, false)}
	if conjuncts[0].Op == plan.And {
		conjuncts = conjuncts[0].Args // which pushNot has flattened
	}
	for _, e := range gatherFormulas(plan.And, conjuncts) {
		if e.Op == plan.Or {
			e = gatherArms(e.Args)
		}
		if limit := maxConjunctions / len(conjunctions); e.Op == plan.Or && textOf(e) == nil {
			if arms := splitOr(e, limit); arms != nil {
				conjunctions = product(conjunctions, arms)
				continue
			}
			if arms := splitWeaker(e, limit); arms != nil {
				conjunctions = product(conjunctions, arms)
			}
		}
		for i, c := range conjunctions {
			conjunctions[i] = appendTerms(c, e)
		}
	}
	return conjunctions
}

// splitOr returns disjoint conjunctions for an OR: each arm, and none of the arms before it. It returns nil
// if they would be more than limit, or if one could not be indexed, as every tuple must then be tested anyway.
func splitOr(or *plan.Expr, limit int) []conjunction {
	if len(or.Args) > limit {
		return nil
	}
	var all []conjunction
	for i, arm := range or.Args {
		for _, c := range split(arm, nil) {
			if len(all) == limit || !slices.ContainsFunc(c, term.isIndexable) {
				return nil
			}
			all = append(all, appendNoneOf(c, or.Args[:i]))
		}
	}
	return all
}

// appendNoneOf appends the terms that hold if none of some arms is true.
func appendNoneOf(c conjunction, arms []*plan.Expr) conjunction {
	untrue := func(e *plan.Expr) *plan.Expr {
		return plan.NewCall(plan.Not, column.Bool, plan.NewCall(plan.IsTrue, column.Bool, e))
	}
	for ; len(arms) > 0 && textOf(arms[0]) != nil; arms = arms[1:] {
		c = append(c, formulaTerm(untrue(arms[0]), textOf(arms[0])))
	}
	if len(arms) > 0 {
		c = append(c, residualTerm(untrue(disjoin(arms))))
	}
	return c
}

// splitWeaker serves an OR of too many ANDs. It keeps one formula of each, and returns the conjunctions of that
// weaker OR, which only narrow down the tuples. It returns nil if an arm has no formula.
func splitWeaker(or *plan.Expr, limit int) []conjunction {
	arms := make([]*plan.Expr, len(or.Args))
	for i, arm := range or.Args {
		terms := gatherFormulas(plan.And, arm.Conjuncts(nil))
		at := slices.IndexFunc(terms, func(e *plan.Expr) bool { return e.Op != plan.Not && textOf(e) != nil })
		if at < 0 {
			return nil
		}
		arms[i] = terms[at]
	}
	return splitOr(plan.NewCall(plan.Or, column.Bool, gatherFormulas(plan.Or, arms)...), limit)
}

func (t term) isIndexable() bool { return t.kind.isRange() || t.kind.isPattern() || t.kind == guard }

func product(left, right []conjunction) []conjunction {
	var all []conjunction
	for _, l := range left {
		for _, r := range right {
			c := slices.Concat(l, r)
			for i := range c {
				// The copies of a range may each be narrowed further.
				c[i].constants, c[i].ops = slices.Clip(c[i].constants), slices.Clip(c[i].ops)
			}
			all = append(all, c)
		}
	}
	return all
}

func disjoin(arms []*plan.Expr) *plan.Expr {
	if len(arms) == 1 {
		return arms[0]
	}
	return plan.NewCall(plan.Or, column.Bool, arms...)
}

// pushNot moves each NOT down to a comparison, which absorbs it. That holds for NULL too.
// It also flattens an OR of ORs.
func pushNot(e *plan.Expr, negated bool) *plan.Expr {
	switch {
	case e.Op == plan.Not:
		return pushNot(e.Args[0], !negated)
	case e.Op == plan.And || e.Op == plan.Or:
		if !negated && !slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return !arg.Op.IsComparison() }) {
			return e
		}
		flat := plan.NewCall(plan.And, column.Bool)
		if (e.Op == plan.Or) != negated {
			flat.Op = plan.Or
		}
		flat.Args = make([]*plan.Expr, 0, len(e.Args))
		for _, arg := range e.Args {
			if arg = pushNot(arg, negated); arg.Op == flat.Op {
				flat.Args = append(flat.Args, arg.Args...)
			} else {
				flat.Args = append(flat.Args, arg)
			}
		}
		return flat
	case !negated:
		return e
	case e.Op.IsComparison():
		return plan.NewCall(e.Op.Opposite(), column.Bool, e.Args...)
	}
	return plan.NewCall(plan.Not, column.Bool, e)
}
