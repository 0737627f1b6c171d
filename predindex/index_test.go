package predindex

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/lineage"
	"github.com/eddyq/eddyq/queries/plan"
)

func TestEachKindOfTermAgreesWithAScan(t *testing.T) {
	sizes := []int{1, 2, leafSize, leafSize + 1, lineage.PageSize - 1, lineage.PageSize, lineage.PageSize + 1, fanOut*lineage.PageSize + 1}
	for _, term := range terms {
		t.Run(term.name, func(t *testing.T) {
			forPolicies(t, func(t *testing.T, policy eddy.Policy, random *rand.Rand) {
				for _, n := range sizes {
					r := newTrial(t, policy, random)
					r.add(Condition{Where: term.make(r.g)}, n)
					in := r.begin(0, r.g.batch(types, 50))
					r.compare(in, r.index.Route, everyQuery)
					// Queries with their constants written in share the template's testers, which have seen the batch.
					r.g.inline = true
					for range 20 {
						r.add(Condition{Where: term.make(r.g)}, 1)
					}
					r.compare(in, r.index.Route, everyQuery)
				}
			})
		})
	}
}

func TestEveryComparisonAtTheEdgesOfIntsAndDoubles(t *testing.T) {
	ints, doubles, rows := column.NewBatch(column.Int), column.NewBatch(column.Double), column.NewBatch(column.Int, column.Double)
	for _, n := range append([]int64{-1, 0, 1}, edgeInts...) {
		ints.AppendValues(column.IntValue(n))
		rows.AppendValues(column.IntValue(n), column.Null(column.Double))
	}
	for _, f := range append([]float64{-1, -0.5, 0, 0.5, 1}, edgeDoubles...) {
		doubles.AppendValues(column.DoubleValue(f))
		rows.AppendValues(column.Null(column.Int), column.DoubleValue(f))
	}
	forPolicies(t, func(t *testing.T, policy eddy.Policy, random *rand.Rand) {
		for _, op := range append([]plan.Op{plan.Equal, plan.NotEqual, plan.In}, orderings...) {
			r := newTrial(t, policy, random)
			for c, typ := range rows.Types() {
				for _, params := range []*column.Batch{ints, doubles} {
					e := is(op, plan.NewColumn(0, c, typ), plan.NewParam(0, params.Columns[0].Type))
					r.addWith(Condition{Where: e}, params)
					r.addWith(Condition{Where: is(plan.Not, e)}, params)
				}
			}
			r.compare(r.begin(0, rows), r.index.Route, everyQuery)
		}
	})
}

func TestLargeTemplatesAgreeWithAScan(t *testing.T) {
	forPolicies(t, func(t *testing.T, policy eddy.Policy, random *rand.Rand) {
		for _, term := range terms[3:8] {
			r := newTrial(t, policy, random)
			r.add(Condition{Where: is(plan.And, term.make(r.g), r.g.compare(r.g.column(1, 2), orderings...))}, 4200)
			r.check(0, 20)
		}
	})
}

// Random values seldom pass several equalities at once, and only those that do show how an anchor combines them.
func TestConjunctionsOverFewValuesAgreeWithAScan(t *testing.T) {
	forPolicies(t, func(t *testing.T, policy eddy.Policy, random *rand.Rand) {
		for range 60 {
			r := newTrial(t, policy, random)
			r.g.narrow(2 + r.g.IntN(5))
			var all []*plan.Expr
			for range 2 + r.g.IntN(3) {
				if r.g.inline = r.g.IntN(3) == 0; r.g.IntN(3) == 0 {
					all = append(all, oneOf(r.g, terms...).make(r.g))
				} else {
					all = append(all, r.g.compare(r.g.subject(), plan.Equal))
				}
			}
			r.add(Condition{Where: is(plan.And, all...)}, 1+r.g.IntN(300))
			r.check(0, 100)
		}
	})
}

// churn adds and removes queries between batches, so that tiers merge, purges come and member numbers are reused.
func (r *trial) churn(steps int, condition func() Condition, check func()) {
	for range steps {
		for range r.g.IntN(4) {
			r.g.inline = r.g.IntN(3) == 0
			r.add(condition(), 1+r.g.IntN(1<<r.g.IntN(8)))
		}
		r.remove(oneOf(r.g, 0, 0, 0.05, 0.05, 0.3, 0.9))
		check()
	}
}

func TestConditionsAgreeWithAScanDuringChurn(t *testing.T) {
	forPolicies(t, func(t *testing.T, policy eddy.Policy, random *rand.Rand) {
		for range 6 {
			r := newTrial(t, policy, random)
			var templates []Condition
			var params [][]param
			r.churn(30, func() Condition {
				// Most additions are to a shape that has slots already, in other tiers.
				if i := r.g.IntN(len(templates) + 1); i < len(templates) && r.g.IntN(3) > 0 {
					r.g.params = params[i]
					return templates[i]
				}
				templates, params = append(templates, Condition{Where: r.g.condition(r.g.IntN(4))}), append(params, nil)
				params[len(params)-1] = r.g.params
				return templates[len(templates)-1]
			}, func() { r.check(0, 1+r.g.IntN(60)) })

			r.remove(1)
			r.check(0, 5)
			r.index.Close()
			if _, modules := r.eddy.Stats(); len(modules) > 0 {
				t.Fatalf("a closed index leaves %d modules", len(modules))
			}
		}
	})
}

func joinItem(g *generator, item int) Item {
	rows := g.batch(types, g.IntN(7))
	return Item{Starts: true, Probe: crossProbe{item, rows}, Rows: rows}
}

func TestJoinsAgreeWithAScan(t *testing.T) {
	forPolicies(t, func(t *testing.T, policy eddy.Policy, random *rand.Rand) {
		for g := (&generator{Rand: random, spread: 3}); g.spread < 200; g.spread *= 2 {
			r := newTrial(t, policy, random, joinItem(g, 0), joinItem(g, 1))
			r.churn(15, func() Condition { return Condition{Where: r.g.condition(2)} }, func() { r.check(r.g.IntN(2), 1+r.g.IntN(15)) })
		}
	})
}

func TestLeftJoinsAgreeWithAScan(t *testing.T) {
	forPolicies(t, func(t *testing.T, policy eddy.Policy, random *rand.Rand) {
		for g := (&generator{Rand: random, spread: 3}); g.spread < 200; g.spread *= 2 {
			right := joinItem(g, 1)
			right.Starts, right.Outer = false, true
			r := newTrial(t, policy, random, Item{Starts: true}, right)
			r.churn(15, func() (c Condition) {
				if r.g.IntN(4) > 0 {
					c.Where = r.g.condition(1)
				}
				if r.g.IntN(4) > 0 {
					c.On = []*plan.Expr{nil, r.g.condition(1)}
				}
				return c
			}, func() { r.check(0, 1+r.g.IntN(15)) })
		}
	})
}

func TestOnlyNewcomersCatchUp(t *testing.T) {
	forPolicies(t, func(t *testing.T, policy eddy.Policy, random *rand.Rand) {
		r := newTrial(t, policy, random)
		r.churn(60, func() Condition { return Condition{Where: r.g.condition(1)} }, func() {
			r.compare(r.begin(0, r.g.batch(types, 10)), r.index.RouteNewcomers, func(q *query) bool { return q.isNew })
			if r.g.IntN(3) == 0 {
				return
			}
			for _, q := range r.queries {
				q.isNew = false
			}
			if r.index.Introduced(); r.index.HasNewcomers() {
				t.Fatal("there are newcomers after Introduced")
			}
		})
	})
}

func TestMoreSubjectsThanCanBeShared(t *testing.T) {
	forPolicies(t, func(t *testing.T, policy eddy.Policy, random *rand.Rand) {
		r := newTrial(t, policy, random)
		for range 2 {
			for i := range 2 * maxShared {
				s := plan.NewCall(plan.Modulo, column.Int, r.g.column(0), constant(i+2))
				if i%3 == 0 {
					s = plan.NewCall(plan.Substr, column.String, r.g.text(), constant(1), constant(i))
				}
				r.add(Condition{Where: is(plan.And, r.g.compare(s, orderings...), r.g.compare(s, plan.Less, plan.Equal, plan.NotEqual))}, 2)
			}
			r.check(0, 30)
			r.remove(0.7)
		}
	})
}

func TestAPurgeLeavesNothingOfRemovedMembers(t *testing.T) {
	r := newTrial(t, eddy.Adaptive, rand.New(rand.NewPCG(1, 1)))
	for _, term := range terms {
		r.add(Condition{Where: term.make(r.g)}, 20)
	}
	r.check(0, 10)
	r.remove(1)
	r.check(0, 10)
	if x := r.index; len(x.testers)+len(x.shapes)+len(x.byTests)+len(x.tiers)+x.shared+x.formulaBytes > 0 || x.members.Any() {
		t.Errorf("left: %d testers, %d shapes, %d tiers, %d members", len(x.testers), len(x.shapes), len(x.tiers), x.members.Count())
	}
}

func TestUnindexedCountsTheMembersThatEveryTupleVisits(t *testing.T) {
	a, b := plan.NewColumn(0, 0, column.Int), plan.NewColumn(0, 1, column.Int)
	equal, residual := is(plan.Equal, a, constant(1)), is(plan.Less, a, b)
	like := func(pattern string) *plan.Expr { return onText(plan.Like, pattern) }
	for _, test := range []struct {
		where *plan.Expr
		want  int
	}{
		{nil, 1},
		{residual, 1},
		{is(plan.Not, equal), 1},
		{is(plan.Or, equal, residual), 1},
		{is(plan.And, equal, residual), 0},
		{like("%a_b%"), 0},
		{like("%_"), 1},
		{is(plan.Not, like("%a%")), 1},
		{is(plan.And, is(plan.Not, like("%a%")), like("%b")), 0},
		{is(plan.Or, like("%a%"), like("_")), 1},
		{is(plan.Or, like("%a%"), equal), 0},
		{is(plan.Or, slices.Repeat([]*plan.Expr{like("%a%")}, 2*maxConjunctions)...), 0},
		{is(plan.Or, slices.Repeat([]*plan.Expr{is(plan.And, residual, like("%a%"))}, 2*maxConjunctions)...), 0},
		{onText(plan.RegexpLike, `(?i)(ab|cd)\d`), 0},
		{onText(plan.RegexpLike, `ab|\d`), 1},
		{onText(plan.InCIDR, "::/0"), 0},
		{is(plan.Or, equal, is(plan.Less, b, constant(0))), 0},
	} {
		r := newTrial(t, eddy.Adaptive, rand.New(rand.NewPCG(1, 1)))
		r.add(Condition{Where: test.where}, 2)
		if r.index.Remove(r.queries[0].member); r.index.Unindexed() != test.want {
			t.Errorf("%s: Unindexed = %d, want %d", describe(test.where), r.index.Unindexed(), test.want)
		}
	}
}

// An anchor looks up the keys in which its slots differ, and then checks those that they all have.
func TestAKeyThatAllSlotsShareLeavesTheirBucketsAlone(t *testing.T) {
	forPolicies(t, func(t *testing.T, policy eddy.Policy, random *rand.Rand) {
		r := newTrial(t, policy, random)
		params, rows, text := column.NewBatch(column.Int), column.NewBatch(column.Int, column.String), column.StringValue("X")
		for n := range int64(1000) {
			params.AppendValues(column.IntValue(n))
		}
		for n := range int64(5) {
			rows.AppendValues(column.IntValue(n), text)
		}
		r.addWith(Condition{Where: is(plan.And,
			is(plan.Equal, plan.NewColumn(0, 1, column.String), plan.NewConst(text)),
			is(plan.Equal, plan.NewColumn(0, 0, column.Int), plan.NewParam(0, column.Int)))}, params)
		r.compare(r.begin(0, rows), r.index.Route, everyQuery)
	})
}
