package relop

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// Group is [plan.Group] over the changes of any relation, or over the matches of each driving row.
type Group struct {
	groups
	perRow bool
	keys   *emit.Keys
	gates  map[uint32]*gate // by lane
	gateOf []*gate          // by group
	due    []uint32

	emptied []int32
	out     emit.Buffer
}

// NewGroup returns the operator for a node whose input will be in the given batch.
func NewGroup(spec *plan.Node, rows *column.Batch, turnover Turnover) *Group {
	return &Group{
		groups: newGroups(spec, rows, turnover), perRow: spec.PerRow,
		keys: emit.NewKeys(rows.Types(), firstColumns(spec.Keys)), gates: map[uint32]*gate{},
		out: emit.Buffer{Rows: column.NewBatch(spec.Columns...)},
	}
}

func (g *Group) gate(lane uint32) *gate {
	if g.gates[lane] == nil {
		g.gates[lane] = new(gate)
	}
	return g.gates[lane]
}

// Admit implements [Gated].
func (g *Group) Admit(lane uint32, levels []Level) {
	if g.gate(lane).widen(levels) {
		g.due = append(g.due, lane)
	}
}

// Reach implements [emit.Scheduler].
func (g *Group) Reach(after int64, _ int) int64 {
	if len(g.due) > 0 {
		return after + 1
	}
	return window.Never
}

// Run implements [emit.Operator].
func (g *Group) Run(in *emit.Buffer, span emit.Span) *emit.Buffer {
	if g.perRow {
		span.Work.SortByCause(in)
	} else {
		span.Work.SortByInstant(in)
	}
	ids, fresh := g.keys.Intern(in)
	for _, id := range fresh {
		g.adopt(id)
	}
	g.touchDue()
	instant := span.After + 1
	for i, r := range in.List {
		if r.Instant != instant {
			g.endInstant(instant)
			instant = r.Instant
		}
		g.update(ids[i], int(r.Row), signOf(r.Removed))
	}
	g.endInstant(instant)
	for _, id := range g.emptied {
		if g.keys.Has(id) && (g.perRow || g.isEmpty(id)) {
			g.drop(id)
		}
	}
	g.emptied = g.emptied[:0]
	return &g.out
}

func (g *Group) adopt(id int32) {
	g.grow(g.keys.Limit())
	g.gateOf = emit.Extend(g.gateOf, g.keys.Limit())
	g.gateOf[id] = g.gate(uint32(g.keys.Owner(id)))
}

func (g *Group) drop(id int32) {
	g.clear(id)
	g.gateOf[id] = nil
	g.keys.Delete(id)
}

// touchDue touches the groups of the lanes whose gates have widened, and makes the one group of a lane with no keys.
func (g *Group) touchDue() {
	for _, lane := range g.due {
		if g.gates[lane] == nil {
			continue
		}
		if g.gates[lane].isDue = false; g.perRow {
			continue
		}
		if g.always {
			if id, isNew := g.keys.Sole(emit.Owner(lane)); isNew {
				g.adopt(id)
			}
		}
		for id := range g.keys.Of(emit.Owner(lane)) {
			g.touch(id)
		}
	}
	g.due = nil
}

func (g *Group) endInstant(instant int64) {
	for _, id := range g.touched {
		if v := g.judge(id, g.gateOf[id]); v != unchanged {
			g.write(g.out.Rows, g.keys.Values(), id, v)
			g.out.Add(g.keys.Owner(id), instant, v == removed)
		}
		if g.perRow || g.isEmpty(id) {
			g.emptied = append(g.emptied, id)
		}
	}
	g.touched = g.touched[:0]
}

// Close implements [emit.Operator].
func (g *Group) Close(lane emit.Owner) {
	for id := range g.keys.Of(lane) {
		g.drop(id)
	}
	delete(g.gates, uint32(lane))
}
