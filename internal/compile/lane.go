package compile

import (
	"encoding/binary"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/relop"
	"github.com/eddyq/eddyq/predindex"
	"github.com/eddyq/eddyq/queries/plan"
)

// A lane is one distinct use of a node: its blocks with certain constants and floors, over certain lanes.
// Numbers are not soon reused, since a closed lane's rows stay in the output until they are evicted.
type lane struct {
	key   string
	users int    // members and pins
	holds []hold // one for each input

	halted    bool // see Graph.HaltLane
	unclaimed bool // it is being restored, and has no holds yet
}

// lanesOf returns a lane of an inner circuit for each row of parameters, and opens those that are new.
// The caller must give each a user.
func (b *binding) lanesOf(c *circuit) *column.Vector {
	if lanes := b.lanes[c]; lanes != nil {
		return lanes
	}
	key, varying := b.describe(c)
	lanes := new(column.Vector)
	lanes.Resize(column.Int, b.params.Len)
	var fresh []int32
	var slots []predindex.Slot
	for row, fixed := 0, len(key); row < b.params.Len; row++ {
		if c.common && row > 0 {
			lanes.Words[row] = lanes.Words[0]
			continue
		}
		key = key[:fixed]
		for _, v := range varying {
			key = v.Value(row).AppendKey(key)
		}
		id, isNew := c.node.openLane(key)
		if lanes.Words[row] = uint64(id); isNew {
			fresh, slots = append(fresh, int32(row)), append(slots, predindex.Slot{Instance: id})
		}
	}
	if b.lanes == nil {
		b.lanes = map[*circuit]*column.Vector{}
	}
	if b.lanes[c] = lanes; len(fresh) > 0 {
		b.fill(c, fresh, slots)
	}
	return lanes
}

// fill gives new lanes their members, from the given rows of parameters.
func (b *binding) fill(c *circuit, rows []int32, slots []predindex.Slot) {
	if t := c.track; t != nil {
		c.node.Scheduler.(*relop.Windows).Open(slots[0].Instance, t.window, b.graph.resolve(t.source, t.floor))
		return
	}
	for input, w := range c.wires {
		b.bind(c, input, rows, slots)
		for _, slot := range slots {
			l := c.node.lanes[slot.Instance]
			l.holds = append(l.holds, hold{w.family.id, slot.Member})
		}
	}
}

// describe returns all that decides a circuit's output, apart from its node: what is the same for every row
// of parameters, and the columns of what is not.
func (b *binding) describe(c *circuit) (key []byte, varying []*column.Vector) {
	if t := c.track; t != nil {
		return binary.AppendVarint(t.window.AppendKey(key), b.graph.resolve(t.source, t.floor)), nil
	}
	var used []int
	for _, w := range c.wires {
		if w.family.Mode > Changes {
			// A relation is empty before its first instant, so its streams depend on when that is.
			key = binary.AppendVarint(key, b.graph.instant(c.clock))
		}
		for _, e := range slices.Concat([]*plan.Expr{w.condition.Where, w.cause, b.graph.startsAfter(&w, c.clock)}, w.condition.On, w.selected) {
			key, used = e.AppendKey(key), e.Params(used)
		}
		for i, inner := range w.inner {
			if key = binary.AppendVarint(key, b.graph.floor(&w, i)); inner != nil {
				varying = append(varying, b.lanesOf(inner))
			}
		}
	}
	for _, p := range used {
		varying = append(varying, &b.params.Columns[p])
	}
	return key, varying
}

// openLane returns the lane with a key, and whether it is new, in which case its holds are still to be filled in.
func (n *Node) openLane(key []byte) (id uint32, isNew bool) {
	id, known := n.byKey[string(key)]
	if !known {
		for n.lastLane++; n.lanes[n.lastLane] != nil; {
			n.lastLane++
		}
		id = n.lastLane
		l := &lane{key: string(key)}
		n.lanes[id], n.byKey[l.key] = l, id
	}
	l := n.lanes[id]
	isNew, l.unclaimed = !known || l.unclaimed, false
	return id, isNew
}

func (g *Graph) releaseLane(n *Node, id uint32) {
	l := n.lanes[id]
	if l.users--; l.users == 0 {
		if delete(n.lanes, id); !l.halted {
			delete(n.byKey, l.key)
		}
		n.close(emit.Owner(id))
		for _, h := range l.holds {
			g.release(h)
		}
	}
}

// disown gives up the output rows of closed lanes.
func (n *Node) disown(rows *column.Batch, keep []bool) {
	for row, id := range rows.Columns[n.Output.laneColumn()].Words {
		keep[row] = keep[row] && n.lanes[uint32(id)] != nil
	}
}

// A pin keeps a lane open while it has no reader.
type pin struct {
	node *Node
	lane uint32
}

// pin opens those of some circuits' lanes that every instance will share, whenever it comes, so that they fill meanwhile.
func (g *Graph) pin(circuits []*circuit) (pins []pin) {
	b := binding{graph: g, params: &column.Batch{Len: 1}}
	for _, c := range circuits {
		if c.common && c.stands {
			id := uint32(b.lanesOf(c).Words[0])
			c.node.lanes[id].users++
			pins = append(pins, pin{c.node, id})
		}
	}
	return pins
}
