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

// bind adds a member to one of a circuit's families for each slot, with the matching row of params.
func (g *Graph) bind(c *circuit, input int, params *column.Batch, slots []predindex.Slot) {
	w := &c.wires[input]
	f, condition := w.family, w.condition
	// Lanes differ between instances, so they are passed as further parameters.
	extended := &column.Batch{Len: params.Len, Columns: slices.Clip(params.Columns)}
	empty := false
	for i, item := range f.Items {
		s := item.Source
		if floor := w.floor(i); floor > 0 {
			position := plan.NewColumn(i, s.positionColumn(), column.Int)
			condition = require(condition, f, i, plan.NewCall(plan.GreaterEqual, column.Bool, position, plan.NewConst(column.IntValue(floor))))
		}
		empty = empty || s.isStream() && w.floor(i) == s.SteM.Position()
		if w.inner[i] == nil {
			continue
		}
		lanes := g.bindLanes(w.inner[i], params)
		if g.admit(w, i, params, &lanes); s.Node.hasLanes() {
			lane := plan.NewParam(len(extended.Columns), column.Int)
			condition = require(condition, f, i, plan.NewCall(plan.Equal, column.Bool, plan.NewColumn(i, s.laneColumn(), column.Int), lane))
		}
		extended.Columns = append(extended.Columns, lanes)
	}
	g.bindProjection(c, input, params, slots)
	f.Index.Add(condition, extended, slots)
	f.Behind = f.Behind || f.Mode > Driven && !empty
	g.touch(f)

	lanes := extended.Columns[len(params.Columns):]
	for row, slot := range slots {
		m := int(slot.Member)
		f.members, f.lanes = emit.Extend(f.members, m+1), emit.Extend(f.lanes, (m+1)*len(lanes))
		f.members[m] = member{slot.Projection, slot.Constants}
		for i := range lanes {
			f.lanes[m*len(lanes)+i] = uint32(lanes[i].Words[row])
		}
	}
}

// require adds a term that decides which rows of an item are there at all. For an outer item that is before padding.
func require(c predindex.Condition, f *Family, item int, term *plan.Expr) predindex.Condition {
	if f.Items[item].outer {
		c.On = slices.Clone(c.On)
		c.On[item] = plan.Conjoin(append(c.On[item].Conjuncts(nil), term))
	} else {
		c.Where = plan.Conjoin(append(c.Where.Conjuncts(nil), term))
	}
	return c
}

// bindLanes returns a lane of an inner circuit for each row of params, and opens those that are new.
func (g *Graph) bindLanes(c *circuit, params *column.Batch) column.Vector {
	key, used := c.describe(nil, nil)
	var lanes column.Vector
	lanes.Resize(column.Int, params.Len)
	var fresh []int32
	var slots []predindex.Slot
	for row, common := 0, len(key); row < params.Len; row++ {
		key = key[:common]
		for _, p := range used {
			key = params.Columns[p].Value(row).AppendKey(key)
		}
		id, isNew := c.node.openLane(key)
		if isNew {
			fresh, slots = append(fresh, int32(row)), append(slots, predindex.Slot{Instance: id})
		}
		c.node.lanes[id].users++
		lanes.Words[row] = uint64(id)
	}
	if len(fresh) == 0 {
		return lanes
	}
	if t := c.track; t != nil {
		c.node.Scheduler.(*relop.Windows).Open(slots[0].Instance, t.window, t.source.resolve(t.floor))
		return lanes
	}
	subset := column.NewBatch(params.Types()...)
	subset.AppendRows(params, fresh)
	for input, w := range c.wires {
		g.bind(c, input, subset, slots)
		for _, slot := range slots {
			l := c.node.lanes[slot.Instance]
			l.holds = append(l.holds, hold{w.family.id, slot.Member})
		}
	}
	return lanes
}

// describe appends to key all that decides a circuit's output, apart from its node and the values of
// its parameters, which it appends to used.
func (c *circuit) describe(key []byte, used []int) ([]byte, []int) {
	if t := c.track; t != nil {
		return binary.AppendVarint(t.window.AppendKey(key), t.source.resolve(t.floor)), used
	}
	for _, w := range c.wires {
		if w.family.Mode > Changes {
			// A relation is empty before its first instant, so its streams depend on when that is.
			key = binary.AppendVarint(key, c.clock.At)
		}
		for _, e := range slices.Concat([]*plan.Expr{w.condition.Where, w.cause}, w.condition.On, w.selected) {
			key, used = e.AppendKey(key), e.Params(used)
		}
		for i, inner := range w.inner {
			if key = binary.AppendVarint(key, w.floor(i)); inner != nil {
				key, used = inner.describe(key, used)
			}
		}
	}
	return key, used
}

// A pin keeps a lane open while it has no reader.
type pin struct {
	node *Node
	lane uint32
}

// pin opens the lanes below a circuit that every instance will share, whenever it comes, so that they fill meanwhile.
func (g *Graph) pin(c *circuit, pins []pin) []pin {
	if c.common && c.stands() {
		return append(pins, pin{c.node, uint32(g.bindLanes(c, &column.Batch{Len: 1}).Words[0])})
	}
	for _, w := range c.wires {
		for _, inner := range w.inner {
			if inner != nil {
				pins = g.pin(inner, pins)
			}
		}
	}
	return pins
}

// stands reports whether nothing in a circuit starts afresh for each instance.
func (c *circuit) stands() bool {
	return !slices.ContainsFunc(c.wires, func(w wire) bool {
		return w.family.Mode > Changes || slices.Contains(w.floors, floorNow) ||
			slices.ContainsFunc(w.inner, func(inner *circuit) bool { return inner != nil && !inner.stands() })
	})
}
