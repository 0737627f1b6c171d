package compile

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/predindex"
	"github.com/eddyq/eddyq/queries/plan"
)

// A hold identifies a member.
type hold struct{ family, member uint32 }

// A binding adds some instances, one for each row of parameters.
type binding struct {
	graph  *Graph
	params *column.Batch
	lanes  map[*circuit]*column.Vector // those found so far, since several blocks may read one node
}

// bind adds a member to one of a circuit's families for each slot, with the given rows of parameters, or all if rows is nil.
func (b *binding) bind(c *circuit, input int, rows []int32, slots []predindex.Slot) {
	g, w := b.graph, &c.wires[input]
	f, condition := w.family, w.condition
	if term := g.startsAfter(w, c.clock); term != nil {
		condition = require(condition, f, 0, term)
	}
	// Lanes differ between instances, so they are passed as further parameters.
	params := &column.Batch{Len: len(slots), Columns: slices.Clip(b.params.Columns)}
	for _, inner := range w.inner {
		if inner != nil {
			params.Columns = append(params.Columns, *b.lanesOf(inner))
		}
	}
	if rows != nil {
		all := params
		params = column.NewBatch(all.Types()...)
		params.AppendRows(all, rows)
	}
	next := len(b.params.Columns)
	empty := false
	for i, item := range f.Items {
		s := item.Source
		if floor := g.floor(w, i); floor > 0 {
			position := plan.NewColumn(i, s.positionColumn(), column.Int)
			condition = require(condition, f, i, plan.NewCall(plan.GreaterEqual, column.Bool, position, plan.NewConst(column.IntValue(floor))))
		}
		empty = empty || s.isStream() && g.floor(w, i) == s.SteM.Position()
		if w.inner[i] == nil {
			continue
		}
		if g.admit(w, i, params, &params.Columns[next]); s.Node.hasLanes() {
			lane := plan.NewColumn(i, s.laneColumn(), column.Int)
			condition = require(condition, f, i, plan.NewCall(plan.Equal, column.Bool, lane, plan.NewParam(next, column.Int)))
		}
		next++
	}
	g.bindProjection(c, input, params, slots)
	f.Index.Add(condition, params, slots)
	f.Behind = f.Behind || f.Mode > Driven && !empty
	g.touch(f)

	lanes := params.Columns[len(b.params.Columns):]
	limit := 0
	for i := range slots {
		limit = max(limit, int(slots[i].Member)+1)
	}
	f.members, f.lanes = emit.Extend(f.members, limit), emit.Extend(f.lanes, limit*len(lanes))
	for row, slot := range slots {
		m := int(slot.Member)
		f.members[m] = member{slot.Projection, slot.Constants}
		for i, n := range f.derived {
			id := uint32(lanes[i].Words[row])
			f.lanes[m*len(lanes)+i] = id
			n.lanes[id].users++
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

// release removes a member, and lets go of what it used.
func (g *Graph) release(h hold) {
	if h.family == noFamily {
		return
	}
	f := g.byID[h.family]
	f.Index.Remove(h.member)
	f.releaseProjection(f.members[h.member])
	for i, n := range f.derived {
		g.releaseLane(n, f.lanes[int(h.member)*len(f.derived)+i])
	}
	g.touch(f)
}

// FetchHolds and then [Graph.FetchMembers] read what removing a template's instance will, and return a sum of no meaning.
func (q *Query) FetchHolds(instance int32) uint64 {
	return uint64(q.holdsOf(instance)[0].member + q.template.of[instance])
}

// FetchMembers follows [Query.FetchHolds].
func (g *Graph) FetchMembers(q *Query, instance int32) (sum uint64) {
	for _, h := range q.holdsOf(instance) {
		if h.family != noFamily {
			f := g.byID[h.family]
			if sum += uint64(f.members[h.member].projection); len(f.derived) > 0 {
				sum += uint64(f.lanes[int(h.member)*len(f.derived)])
			}
		}
	}
	return sum
}
