package compile

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/relop"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// A Use is a node of a plan, matched with the state that one instance has for it. All of it is only to be read,
// and only until the graph next changes.
type Use struct {
	Plan      *plan.Node
	Clock     *Clock // nil for a plain filter's
	Owner     emit.Owner
	Operators []emit.Operator
	IsNew     bool     // its first instant is the clock's next
	Reads     [][]Read // by block and item
	Origins   []int64  // by block: the least Origin that the instance sees
}

// A Read is how one item reads its source.
type Read struct {
	Item
	Window window.Spec
	Floor  int64
	Inner  *Use        // if the source is a node
	Track  *window.Log // if the node keeps the window itself: what the block selects of each row, and its position
}

// Inspect matches the plan that an instance runs, or one just like it, with that instance's state.
// It returns nil if they do not fit, as when a part of the instance has been halted.
func (g *Graph) Inspect(q *Query, instance int32, p *plan.Query, params []column.Value) *Use {
	in := inspection{wiring: wiring{graph: g, params: params, plain: p.Plain}, found: map[used]*Use{}}
	if int(instance) < len(q.born) {
		in.born = q.born[instance]
	}
	var c *circuit
	if t := q.template; t != nil {
		c = t.byID[t.of[instance]].circuit
	}
	return in.node(used{p.Root, q.Root(instance), emit.OwnerOf(q.id, uint32(instance))}, q.holdsOf(instance), c)
}

type inspection struct {
	wiring
	born  *birth
	found map[used]*Use
}

type used struct {
	plan  *plan.Node
	node  *Node
	owner emit.Owner
}

// node inspects one node. Only a template has kept its circuit, so the floors of other queries are worked out again.
func (in *inspection) node(of used, holds []hold, c *circuit) *Use {
	if u := in.found[of]; u != nil {
		return u
	}
	p, n := of.plan, of.node
	if p.Operator != n.plan.Operator || len(p.Inputs) != len(n.inputs) || !slices.Equal(p.Columns, n.plan.Columns) {
		return nil
	}
	if outer := in.named; p.Name != "" && n.Output != nil {
		in.named = p.Name
		defer func() { in.named = outer }()
	}
	u := &Use{Plan: p, Clock: n.Clock, Owner: of.owner, Operators: n.ops, Origins: make([]int64, len(p.Inputs))}
	if windows, isTrack := n.Scheduler.(*relop.Windows); isTrack {
		r := Read{Item: n.inputs[0].Items[0]}
		r.Window = r.Source.windowSpec(&p.Inputs[0].Items[0].Window, in.params)
		r.Track, r.Floor = windows.Track(uint32(of.owner))
		u.Reads = [][]Read{{r}}
	}
	for b, h := range holds {
		f := n.inputs[b]
		if h.family == noFamily || len(f.Items) != len(p.Inputs[b].Items) {
			return nil
		}
		var w *wire
		if c != nil {
			if w = &c.wires[b]; w.originOf != nil {
				u.Origins[b] = in.born.position(w.originOf)
			}
		}
		reads := in.block(p, b, f, h.member, w)
		if reads == nil {
			return nil
		}
		// A member whose condition can never hold has no slot, and nothing clears its mark.
		u.Reads, u.IsNew = append(u.Reads, reads), u.IsNew || f.Index.HasNewcomers() && f.Index.IsNewcomer(h.member)
	}
	in.found[of] = u
	return u
}

func (in *inspection) block(p *plan.Node, b int, f *Family, member uint32, w *wire) []Read {
	reads, lanes := make([]Read, len(f.Items)), f.lanes[int(member)*len(f.derived):]
	for i, item := range f.Items {
		r := Read{Item: item, Window: item.window}
		var inner *circuit
		if w != nil {
			r.Floor, inner = w.floors[i], w.inner[i]
		} else {
			r.Floor = in.floorOf(p, p.Inputs[b], i, &item, false)
		}
		if r.Floor == floorNow {
			r.Floor = in.born.position(item.Source)
		}
		below, isNode := p.Inputs[b].Items[i].Source.(*plan.Node)
		if n := item.Source.Node; isNode != (n != nil) {
			return nil
		} else if isNode {
			if r.Inner = in.node(used{below, n, emit.Owner(lanes[0])}, n.lanes[lanes[0]].holds, inner); r.Inner == nil {
				return nil
			}
			lanes = lanes[1:]
		}
		reads[i] = r
	}
	return reads
}
