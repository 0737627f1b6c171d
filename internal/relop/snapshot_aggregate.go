package relop

import (
	"github.com/eddyq/eddyq/internal/exact"
	"github.com/eddyq/eddyq/internal/snap"
)

func (all aggregates) transfer(c *snap.Coder) {
	for _, a := range all {
		a.transfer(c)
	}
}

func (c *counter) transfer(coder *snap.Coder) { snap.Numbers(coder, &c.of) }

func (s *intSum) transfer(c *snap.Coder) {
	snap.List(c, &s.of, func(t *total[exact.Wide]) {
		t.sum.Transfer(c)
		snap.Int(c, &t.count)
	})
}

func (s *doubleSum) transfer(c *snap.Coder) {
	snap.List(c, &s.of, func(t *total[exact.Sum]) {
		t.sum.Transfer(c)
		snap.Int(c, &t.count)
	})
}

func (s *spread) transfer(c *snap.Coder) {
	snap.List(c, &s.of, func(m *exact.Moments) { m.Transfer(c) })
}

func (x *extreme) transfer(c *snap.Coder) {
	snap.List(c, &x.of, func(best *champion) {
		best.transfer(c)
		c.Bool(&best.gone)
	})
	if x.all != nil {
		x.all.transfer(c)
	}
}

func (x *queuedExtreme) transfer(c *snap.Coder) {
	snap.List(c, &x.of, func(q *contenders) {
		snap.List(c, &q.entries, func(e *entry) { e.transfer(c) })
		snap.Int(c, &q.front)
	})
}

func (q *quantile) transfer(c *snap.Coder) {
	snap.List(c, &q.of, func(f *finger) {
		f.at.transfer(c)
		snap.Ints(c, &f.below, &f.count)
		c.Float(&f.fraction)
	})
	q.all.transfer(c)
}

func (d *distinct) transfer(c *snap.Coder) {
	d.seen.transfer(c)
	d.inner.transfer(c)
}

func (e *entry) transfer(c *snap.Coder) {
	snap.Ints(c, &e.order, &e.key)
	c.String(&e.text)
	snap.Ints(c, &e.group, &e.count)
}

func (m *multiset) transfer(c *snap.Coder) {
	n := c.Len(m.tree.Len())
	if !c.Reading() {
		m.tree.Ascend(func(e entry) bool {
			e.transfer(c)
			return true
		})
		return
	}
	for range n {
		var e entry
		e.transfer(c)
		m.tree.ReplaceOrInsert(e)
	}
}
