package relop

import (
	"maps"
	"slices"

	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/window"
)

// Transfer implements [emit.Operator].
func (g *Group) Transfer(c *snap.Coder) {
	g.keys.Transfer(c)
	g.transfer(c)
	snap.Numbers(c, &g.due)
	snap.Numbered(c, &g.gates, func(levels **gate) {
		if c.Reading() {
			*levels = new(gate)
		}
		(*levels).transfer(c)
	})
	for id := int32(0); c.Reading() && c.Err() == nil && int(id) < g.keys.Limit(); id++ {
		if g.keys.Has(id) {
			g.adopt(id)
		}
	}
}

func (g *groups) transfer(c *snap.Coder) {
	snap.List(c, &g.states, func(s *groupState) {
		snap.Int(c, &s.rows)
		c.Bool(&s.isShown)
	})
	snap.List(c, &g.shown, func(x *cell) {
		snap.Int(c, &x.word)
		c.Bool(&x.null)
	})
	g.aggregates.transfer(c)
}

func (g *gate) transfer(c *snap.Coder) {
	snap.List(c, &g.levels, func(l *Level) {
		c.Float(&l.Low)
		c.Float(&l.High)
	})
	c.Bool(&g.isOpen)
	c.Bool(&g.isDue)
}

// Transfer implements [emit.Operator].
func (w *Windows) Transfer(c *snap.Coder) {
	w.log.Transfer(c)
	w.keys.Transfer(c)
	for _, list := range []*[]int32{&w.groupOf, &w.stride, &w.rowsOf, &w.latest} {
		snap.Numbers(c, list)
	}
	snap.Int(c, &w.at)
	lanes := slices.Sorted(maps.Keys(w.byLane))
	snap.Numbers(c, &lanes)
	for _, lane := range lanes {
		if w.byLane[lane] == nil { // nothing has claimed it, so it is about to be closed
			w.Open(lane, window.Everything, 0)
		}
		t := w.byLane[lane]
		t.transfer(c)
		snap.Numbers(c, &t.patience)
		snap.Numbers(c, &t.screen.bounds)
		if t.gate.transfer(c); c.Reading() {
			t.screen.aim(w.spec.Aggregates, t.aggregates, t.gate.levels)
		}
	}
}

// Transfer implements [emit.Operator].
func (t *Top) Transfer(c *snap.Coder) {
	t.keys.Transfer(c)
	t.rows.Transfer(c)
	snap.List(c, &t.leaders, func(l *leaders) {
		snap.Int(c, &l.count)
		snap.Int(c, &l.last)
		snap.Int(c, &l.held)
	})
}

// Transfer implements [emit.Operator].
func (p *Previous) Transfer(c *snap.Coder) {
	p.keys.Transfer(c)
	p.values.Transfer(c)
	snap.Int(c, &p.sweepAt)
	snap.List(c, &p.latest, func(l *latest) {
		snap.Int(c, &l.value)
		snap.Int(c, &l.until)
	})
}

// Transfer implements [emit.Operator].
func (p *Preceding) Transfer(c *snap.Coder) {
	p.keys.Transfer(c)
	p.aggregates.transfer(c)
	snap.Numbers(c, &p.held)
}

// Transfer implements [emit.Operator].
func (b *Boundaries) Transfer(c *snap.Coder) {
	snap.Int(c, &b.total)
	c.Bool(&b.started)
	snap.Numbered(c, &b.rows, func(rows *int) { snap.Int(c, rows) })
}
