package predindex

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// gatherArms returns the OR of some arms, with as few as it can. The formulas come first, because each arm has to rule out
// those before it, and a formula does that without a shape of its own.
func gatherArms(arms []*plan.Expr) *plan.Expr {
	return disjoin(lastIf(gatherFormulas(plan.Or, gatherEquals(arms)), func(e *plan.Expr) bool { return textOf(e) == nil }))
}

// gatherEquals rewrites `a = 1 OR a = 2 OR …` as an IN, however long it is.
func gatherEquals(or []*plan.Expr) (arms []*plan.Expr) {
	places := map[string]int{}
	for _, arm := range or {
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
	return arms
}

// gatherFormulas joins those arguments of an AND or an OR that test the same text, in the place of the first.
func gatherFormulas(op plan.Op, args []*plan.Expr) []*plan.Expr {
	if !slices.ContainsFunc(args, func(e *plan.Expr) bool { return textOf(e) != nil }) {
		return args
	}
	var groups [][]*plan.Expr
	places := map[string]int{}
	for _, arg := range args {
		text := textOf(arg)
		if _, isPlain := plainTextTerm(arg); text == nil || isPlain && op == plan.And {
			groups = append(groups, []*plan.Expr{arg})
			continue
		}
		key := string(text.AppendKey(nil))
		if _, seen := places[key]; !seen {
			places[key], groups = len(groups), append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], arg)
	}
	gathered := make([]*plan.Expr, len(groups))
	for i, group := range groups {
		if gathered[i] = group[0]; len(group) > 1 {
			// A formula is evaluated in its order, which the eddy cannot change.
			gathered[i] = plan.NewCall(op, column.Bool, lastIf(group, func(e *plan.Expr) bool { return e.Has(plan.RegexpLike) })...)
		}
	}
	return gathered
}

// lastIf moves some expressions to the end, and otherwise keeps their order.
func lastIf(list []*plan.Expr, isLast func(*plan.Expr) bool) []*plan.Expr {
	var first, last []*plan.Expr
	for _, e := range list {
		if isLast(e) {
			last = append(last, e)
		} else {
			first = append(first, e)
		}
	}
	return append(first, last...)
}
