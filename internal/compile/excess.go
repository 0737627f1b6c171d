package compile

import (
	"math"
	"slices"

	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// Limits bound the rows that one instance or lane may give a node in one instant.
type Limits struct {
	Results int
	// Summarised is the limit for a join's rows that are only grouped or ranked.
	Summarised int
}

// SetLimits changes the limits, for the nodes that there are too.
func (g *Graph) SetLimits(l Limits) {
	g.limits = l
	for _, n := range g.nodes {
		n.limit = l.limitOf(n)
		n.censusAt = n.limit
	}
}

// limitOf returns a node's limit. An inner block with one item gives no more rows than are stored already.
func (l Limits) limitOf(n *Node) int {
	switch {
	case n.Output != nil && !slices.ContainsFunc(n.inputs, func(f *Family) bool { return len(f.Items) > 1 }):
		return math.MaxInt
	case n.plan.Operator == plan.Group || n.plan.Operator == plan.Top:
		return l.Summarised
	}
	return l.Results
}

// An Excess is an instant at which some owners gave a node more than its limit.
type Excess struct {
	Node    *Node
	Instant int64
	Owners  []emit.Owner
	Limit   int
}

// census returns the earliest excess in a node's buffer, or nil. Additions and removals count apart.
func (n *Node) census() *Excess {
	// An owner has one result at most for each row.
	if n.Buffer.Rows.Len <= n.limit {
		return nil
	}
	type tally struct {
		owner   emit.Owner
		instant int64
		removed bool
	}
	counts, excess := map[tally]int{}, &Excess{Node: n, Instant: window.Never, Limit: n.limit}
	for list := n.Buffer.List; len(list) > 0; {
		t, run := tally{list[0].Owner(), list[0].Instant, list[0].Removed}, 1
		for run < len(list) && t == (tally{list[run].Owner(), list[run].Instant, list[run].Removed}) {
			run++
		}
		before := counts[t]
		counts[t], list = before+run, list[run:]
		if before > n.limit || before+run <= n.limit || t.instant > excess.Instant {
			continue
		}
		if t.instant < excess.Instant {
			excess.Instant, excess.Owners = t.instant, nil
		}
		excess.Owners = append(excess.Owners, t.owner)
	}
	if n.censusAt = 2 * n.Buffer.Rows.Len; excess.Owners == nil {
		return nil
	}
	return excess
}

// Census returns an excess in a node that the family feeds, or nil.
func (f *Family) Census() *Excess {
	for _, n := range f.nodes {
		if excess := n.census(); excess != nil {
			return excess
		}
	}
	return nil
}

// Mark notes how full the buffers are that the family feeds.
func (f *Family) Mark() {
	for _, n := range f.nodes {
		n.marked = n.Buffer.Mark()
	}
}

// Rewind takes back what the family has given since Mark.
func (f *Family) Rewind() {
	for _, n := range f.nodes {
		n.Buffer.Rewind(n.marked)
		if n.censusAt = n.limit; len(n.Buffer.List) == 0 {
			n.Buffer.Reset()
		}
	}
}

// noFamily is the family of a hold that has been given up early.
const noFamily = math.MaxUint32

// halt gives up those of some holds that are in a family.
func (g *Graph) halt(holds []hold, f *Family) {
	g.hasHalted = true
	for i, h := range holds {
		if h.family == f.id {
			g.release(h)
			holds[i].family = noFamily
		}
	}
}

// HaltInstance takes an instance out of one family at once. The rest of it runs until it is removed.
func (g *Graph) HaltInstance(q *Query, instance int32, f *Family) { g.halt(q.holdsOf(instance), f) }

// HaltLane does the same for a lane, which nothing new will share.
func (g *Graph) HaltLane(n *Node, owner emit.Owner, f *Family) {
	if l := n.lanes[uint32(owner)]; l != nil {
		if !l.halted {
			delete(n.byKey, l.key)
		}
		l.halted = true
		g.halt(l.holds, f)
	}
}
