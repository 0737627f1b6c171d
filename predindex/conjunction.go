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
// query may be filed in several places and still never gets a tuple twice.
func split(condition *plan.Expr) []conjunction {
	conjunctions := []conjunction{nil}
	if condition == nil {
		return conjunctions
	}
	for _, e := range pushNot(condition, false).Conjuncts(nil) {
		if e.Op == plan.Or {
			e = gatherEquals(e)
		}
		if e.Op == plan.Or {
			if arms := splitOr(e, maxConjunctions/len(conjunctions)); arms != nil {
				conjunctions = product(conjunctions, arms)
				continue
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
		for _, c := range split(arm) {
			if len(all) == limit || !slices.ContainsFunc(c, term.isIndexable) {
				return nil
			}
			if i > 0 {
				earlier := plan.NewCall(plan.IsTrue, column.Bool, disjoin(or.Args[:i]))
				c = append(c, residualTerm(plan.NewCall(plan.Not, column.Bool, earlier)))
			}
			all = append(all, c)
		}
	}
	return all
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

// gatherEquals rewrites `a = 1 OR a = 2 OR …` as an IN, however long it is.
func gatherEquals(or *plan.Expr) *plan.Expr {
	var arms []*plan.Expr
	places := map[string]int{}
	for _, arm := range or.Args {
		if arm.Op != plan.Equal && arm.Op != plan.In || !testsConstants(arm) {
			arms = append(arms, arm)
			continue
		}
		subject := string(arm.Args[0].AppendKey(nil))
		if i, seen := places[subject]; seen {
			arms[i].Op, arms[i].Args = plan.In, append(arms[i].Args, arm.Args[1:]...)
		} else {
			places[subject] = len(arms)
			arms = append(arms, plan.NewCall(arm.Op, column.Bool, slices.Clone(arm.Args)...))
		}
	}
	return disjoin(arms)
}
