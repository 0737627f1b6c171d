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
	if j.left.Type != j.right.Type {
		if j.op != plan.Equal {
			return join{}, false
		}
		j.left, j.right = exactInt(j.left), exactInt(j.right)
	}
	j.key = string(j.right.AppendKey(j.left.AppendKey([]byte{byte(j.op)})))
	return j, true
}

func exactInt(e *plan.Expr) *plan.Expr {
	if e.Type == column.Double {
		return plan.NewCall(plan.ExactInt, column.Int, e)
	}
	return e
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
		if g.outer.Has(later) || g.outer.Has(earlier) {
			g.requires[later] |= lineage.Only(earlier)
		} else {
			g.link(earlier, j.right, j.op.Mirror(), j.left)
		}
	}
	return g
}

func (g *joinGraph) link(item int, stored *plan.Expr, op plan.Op, given *plan.Expr) {
	g.links[item] = append(g.links[item], stem.Link{Stored: stored.MoveTo(0), Op: op, Given: given})
	g.linked[item] |= lineage.Sources(given.Items())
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
