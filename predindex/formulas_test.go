package predindex

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

func (g *generator) pattern(text *plan.Expr) *plan.Expr {
	return g.patternOf(oneOf(g, plan.Like, plan.ILike, plan.RegexpLike, plan.StartsWith, plan.EndsWith, plan.Contains, plan.InCIDR), text)
}

func (g *generator) patternOf(op plan.Op, text *plan.Expr) *plan.Expr {
	if g.IntN(3) == 0 {
		text = plan.NewCall(oneOf(g, plan.Lower, plan.Upper), column.String, text)
	}
	e := is(op, text, g.fixedAs(param{column.String, func() column.Value { return g.patternText(op) }}))
	if (op == plan.Like || op == plan.ILike) && g.IntN(4) == 0 {
		e.Args = append(e.Args, g.fixedAs(param{column.String, func() column.Value {
			return oneOf(g, column.StringValue("!"), column.StringValue("é"), column.StringValue(""), g.value(column.String))
		}}))
	}
	return e
}

// patternText is now and then NULL, invalid, or without a literal.
func (g *generator) patternText(op plan.Op) column.Value {
	if g.IntN(8) == 0 {
		return g.value(column.String)
	}
	if op == plan.InCIDR {
		return column.StringValue(oneOf(g, addresses...) + oneOf(g, "", "/0", "/8", "/16", "/24", "/31", "/32", "/48", "/104"))
	}
	text := ""
	for range 1 + g.IntN(3) {
		switch op {
		case plan.RegexpLike:
			text += oneOf(g, regexpParts...)
		case plan.Like, plan.ILike:
			text = oneOf(g, "", "%") + oneOf(g, oneOf(g, stringParts, casedParts)...) + text + oneOf(g, "", "%")
		default:
			text += oneOf(g, oneOf(g, stringParts, casedParts)...)
		}
	}
	return column.StringValue(text)
}

func (g *generator) formula(text *plan.Expr, depth int) *plan.Expr {
	if depth == 0 || g.IntN(5) == 0 {
		return g.pattern(text)
	}
	e := is(oneOf(g, plan.And, plan.And, plan.Or, plan.Or, plan.Not, plan.IsTrue), g.formula(text, depth-1))
	for (e.Op == plan.And || e.Op == plan.Or) && (len(e.Args) < 2 || g.IntN(3) == 0) {
		e.Args = append(e.Args, g.formula(text, depth-1))
	}
	return e
}

func (g *generator) longOr(arm func() *plan.Expr) *plan.Expr {
	or := is(plan.Or)
	for range maxConjunctions - 1 + g.IntN(4) {
		or.Args = append(or.Args, arm())
	}
	return or
}

func onText(op plan.Op, pattern string) *plan.Expr {
	return is(op, plan.NewColumn(0, 3, column.String), plan.NewConst(column.StringValue(pattern)))
}

// Few of these rules match a row, so one that a sieve loses is not hidden by another arm.
func TestPatternsAgreeWithAScanDuringChurn(t *testing.T) {
	forPolicies(t, func(t *testing.T, policy eddy.Policy, random *rand.Rand) {
		r := newTrial(t, policy, random)
		r.add(Condition{Where: r.g.patternOf(plan.ILike, r.g.text())}, 1100)
		r.churn(40, func() Condition { return Condition{Where: r.g.formula(r.g.text(), r.g.IntN(2))} }, func() { r.check(0, 40) })
	})
}

func filesOf(x *Index) (list []*file) {
	for _, s := range x.layouts[0].segments {
		list = append(list, s.files...)
	}
	return list
}

func TestRulesOfAnyStructureShareAnAnchorThatAChangeLeavesAlone(t *testing.T) {
	r := newTrial(t, eddy.Adaptive, rand.New(rand.NewPCG(1, 1)))
	add := func(id int) {
		or := is(plan.Or)
		for arm := range 2 + id%40 {
			or.Args = append(or.Args, onText(oneOf(r.g, plan.Contains, plan.EndsWith, plan.RegexpLike), fmt.Sprint("rule", id, "arm", arm)))
		}
		r.add(Condition{Where: is(plan.And, or, is(plan.Not, onText(plan.Like, strings.Repeat("%a", id%5))))}, 1)
	}
	for id := range 300 {
		add(id)
	}
	r.check(0, 5)
	before := filesOf(r.index)
	if len(before) != 1 {
		t.Fatalf("the rules are under %d anchors", len(before))
	}
	in := r.begin(0, r.g.batch(types, 1000))
	route := func(batches int) {
		for range batches {
			r.index.Settle()
			r.index.Route(in, matches{})
		}
	}
	for id := range 20 {
		add(300 + id)
		r.remove(0.003)
		route(1)
	}
	if after := filesOf(r.index); len(after) != 2 || after[0] != before[0] {
		t.Errorf("small changes left %d anchors, or built the large one again", len(after))
	}
	if route(100); len(filesOf(r.index)) != 1 {
		t.Error("the second pass over each text has not yet paid for a merge")
	}
}
