package emit

import "github.com/eddyq/eddyq/internal/snap"

// Transfer writes or reads the keys, which keep their numbers.
func (k *Keys) Transfer(c *snap.Coder) {
	k.table.Transfer(c)
	snap.List(c, &k.links, func(l *keyLink) {
		snap.Ints(c, &l.older, &l.newer)
		c.Bool(&l.inUse)
	})
	snap.Numbered(c, &k.newest, func(id *int32) { snap.Int(c, id) })
}

// Transfer implements [Operator].
func (a *Alert) Transfer(c *snap.Coder) {
	a.keys.Transfer(c)
	snap.List(c, &a.states, func(s *alertState) {
		snap.Int(c, &s.rows)
		snap.Ints(c, &s.since, &s.deadline)
		snap.Int(c, &s.fired)
		snap.Int(c, &s.phase)
	})
	a.rows.Transfer(c)
	a.fired.Transfer(c)
	a.deadlines.Transfer(c, func(id *int32) { snap.Int(c, id) })
}

// Transfer implements [Operator].
func (t *Throttle) Transfer(c *snap.Coder) {
	t.keys.Transfer(c)
	snap.Numbers(c, &t.quiet)
	snap.Int(c, &t.sweepAt)
}
