package compile

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/lineage"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/stem"
)

// A join is a comparison between two items that is the same for every instance, so a probe can use it.
// The left side reads one item, and the right side only earlier ones.
type join struct {
	left, right *plan.Expr
	op          plan.Op
	key         string
}

func (j join) item() int { return bits.TrailingZeros16(j.left.Items()) }

// takeJoins finds the joins in a WHERE, or in the ON of an outer item, and returns what the filters must still test.
func takeJoins(condition *plan.Expr, items []Item, outer int, joins []join) (*plan.Expr, []join) {
	if len(items) == 1 {
		return condition, joins
	}
	var rest []*plan.Expr
	for _, e := range condition.Conjuncts(nil) {
		j, ok := asJoin(e)
		// Half of any window is before a given position, so an index on those would not pay.
		ok = ok && (j.op == plan.Equal || j.left.Op != plan.Column || j.left.Index != items[j.item()].Source.positionColumn())
		// An outer item is probed on its ON alone: WHERE applies after the padding.
		if ok = ok && (j.item() == outer || outer == 0 && !items[j.item()].outer); ok {
			joins = append(joins, j)
		}
		if !ok || j.op != plan.Equal {
			rest = append(rest, e)
		}
	}
	slices.SortFunc(joins, func(a, b join) int { return strings.Compare(a.key, b.key) })
	return plan.Conjoin(rest), slices.CompactFunc(joins, func(a, b join) bool { return a.key == b.key })
}

func asJoin(e *plan.Expr) (join, bool) {
	if !e.Op.IsComparison() || e.Op == plan.NotEqual || e.Has(plan.Param) || e.Has(plan.Now) {
		return join{}, false
	}
	j := join{left: e.Args[0], right: e.Args[1], op: e.Op}
	if j.left.Items() < j.right.Items() {
		j.left, j.right, j.op = j.right, j.left, j.op.Mirror()
	}
	left, right := j.left.Items(), j.right.Items()
	if bits.OnesCount16(left) != 1 || bits.OnesCount16(right) != 1 || left == right {
		return join{}, false
	}
	return j.typed(), true
}

// typed gives a join's sides one type, and the join its key. A range is only a hint, and includes its ends, so it may round.
func (j join) typed() join {
	convert := func(e *plan.Expr) *plan.Expr {
		switch {
		case j.left.Type == j.right.Type:
		case j.op == plan.Equal && e.Type == column.Double:
			return plan.NewCall(plan.ExactInt, column.Int, e)
		case j.op != plan.Equal && e.Type == column.Int:
			return plan.NewCall(plan.Cast, column.Double, e)
		}
		return e
	}
	j.left, j.right = convert(j.left), convert(j.right)
	j.key = string(j.right.AppendKey(j.left.AppendKey([]byte{byte(j.op)})))
	return j
}

// narrowProbes adds to joins the comparisons of a column with a constant, where a probe would otherwise read a whole window.
// Queries then share probes only if these constants agree, so a range, which may save little, needs a declared index.
func narrowProbes(where *plan.Expr, mode Mode, items []Item, joins []join) []join {
	if len(items) == 1 {
		return joins
	}
	keyed := joins
	for _, e := range where.Conjuncts(nil) {
		subject, op, level := againstConstant(e)
		if subject == nil || level.Op != plan.Const || level.Value.Null {
			continue
		}
		hasKey := func(j join) bool { return j.op == plan.Equal && (j.left.Items()|j.right.Items())&subject.Items() != 0 }
		item := items[subject.Item]
		isProbed := !item.outer && (subject.Item > 0 || mode > Driven)
		if isProbed && (op == plan.Equal || slices.Contains(item.indexed, subject.Index)) && !slices.ContainsFunc(keyed, hasKey) {
			joins = append(joins, join{left: subject, right: level, op: op}.typed())
		}
	}
	return joins
}

// againstConstant takes apart a comparison, other than <>, of a column with something fixed. Otherwise subject is nil.
func againstConstant(e *plan.Expr) (subject *plan.Expr, op plan.Op, fixed *plan.Expr) {
	if !e.Op.IsComparison() || e.Op == plan.NotEqual {
		return nil, 0, nil
	}
	if subject, op, fixed = e.Args[0], e.Op, e.Args[1]; fixed.Op == plan.Column {
		subject, op, fixed = fixed, op.Mirror(), subject
	}
	if subject.Op != plan.Column || !fixed.IsFixed() {
		return nil, 0, nil
	}
	return subject, op, fixed
}

// A joinGraph says which items a tuple may probe next, and on what.
type joinGraph struct {
	links    [][]stem.Link
	linked   []lineage.Sources // the items from which each can be probed on a link
	requires []lineage.Sources // the items that must come before each
	outer    lineage.Sources
}

func newJoinGraph(items []Item, joins []join) *joinGraph {
	n := len(items)
	g := &joinGraph{links: make([][]stem.Link, n), linked: make([]lineage.Sources, n), requires: make([]lineage.Sources, n)}
	for i, item := range items {
		if item.outer {
			g.outer |= lineage.Only(i)
			g.requires[i] = lineage.Only(i) - 1
		}
	}
	for _, j := range joins {
		later, earlier := j.item(), bits.TrailingZeros16(j.right.Items())
		g.link(later, j.left, j.op, j.right)
		if j.right.Items() == 0 {
			continue
		}
		if g.outer.Has(later) || g.outer.Has(earlier) {
			g.requires[later] |= lineage.Only(earlier)
		} else {
			g.link(earlier, j.right, j.op.Mirror(), j.left)
		}
	}
	return g
}

func (g *joinGraph) link(item int, stored *plan.Expr, op plan.Op, given *plan.Expr) {
	stored, given = unshift(stored, op, given)
	g.links[item] = append(g.links[item], stem.Link{Stored: stored.MoveTo(0), Op: op, Given: given})
	g.linked[item] |= lineage.Sources(given.Items())
}

// unshift rewrites the range `x + c op y` as `x op y − c`, so that both ends of a band such as
// `b.ts BETWEEN a.ts AND a.ts + 5s` bound one index. Doubles would round. An end that overflows bounds nothing.
func unshift(stored *plan.Expr, op plan.Op, given *plan.Expr) (_, _ *plan.Expr) {
	t := stored.Type
	if op == plan.Equal || t == column.Double || stored.Op != plan.Add && stored.Op != plan.Subtract ||
		stored.Args[0].Type != t || stored.Args[1].Op != plan.Const {
		return stored, given
	}
	inverse, open := plan.Add, column.Value{Type: t, Word: 1 << 63}
	if stored.Op == plan.Add {
		inverse = plan.Subtract
	}
	if op == plan.Less || op == plan.LessEqual {
		open.Word--
	}
	end := plan.NewCall(plan.Coalesce, t, plan.NewCall(inverse, t, given, stored.Args[1]), plan.NewConst(open))
	return stored.Args[0], plan.NewCall(plan.Case, t, plan.NewCall(plan.IsNull, column.Bool, given), given, end)
}

// allows returns the rule for probing an item. A cross product is allowed only when there is nothing else to do.
func (g *joinGraph) allows(item int) func(lineage.Sources) bool {
	possible := func(i int, have lineage.Sources) bool { return !have.Has(i) && have.Covers(g.requires[i]) }
	narrow := func(i int, have lineage.Sources) bool { return possible(i, have) && have&g.linked[i] != 0 }
	return func(have lineage.Sources) bool {
		if narrow(item, have) {
			return true
		}
		for other := range g.links {
			if narrow(other, have) {
				return false
			}
		}
		return possible(item, have)
	}
}
