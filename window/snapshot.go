package window

import "github.com/eddyq/eddyq/internal/snap"

// Transfer writes or reads the log.
func (l *Log) Transfer(c *snap.Coder) {
	l.Rows.Transfer(c)
	snap.Numbers(c, &l.Instants)
	snap.Numbers(c, &l.Removes)
}

func (*sliding) Transfer(*snap.Coder) {}

func (l *lifetimes) transfer(c *snap.Coder) {
	for _, list := range []*[]int64{&l.enter, &l.leave, &l.gone, &l.departures.Instants} {
		snap.Numbers(c, list)
	}
	snap.Numbers(c, &l.departures.Rows)
}

func (w *keyed) Transfer(c *snap.Coder) {
	w.transfer(c)
	snap.Int(c, &w.at)
	snap.Int(c, &w.expired)
	w.keys.Transfer(c)
	snap.Numbers(c, &w.key)
	snap.Numbers(c, &w.behind)
	snap.List(c, &w.queues, func(q *queue) {
		snap.Ints(c, &q.front, &q.back)
		snap.Int(c, &q.length)
		c.Bool(&q.known)
	})
}

func (w *field) Transfer(c *snap.Coder) {
	w.transfer(c)
	w.keys.Transfer(c)
	snap.Numbers(c, &w.key)
	snap.List(c, &w.parts, func(p *part) {
		c.Float(&p.greatest)
		c.Bool(&p.seen)
		p.rows.Transfer(c, func(row *int32) { snap.Int(c, row) })
	})
}

// Transfer writes or reads the watermark, and the rows that wait for it.
func (r *Reorder) Transfer(c *snap.Coder) {
	snap.Int(c, &r.greatest)
	r.waiting.Transfer(c)
	r.queue.Transfer(c, func(row *int32) { snap.Int(c, row) })
	r.future.Transfer(c, func(*struct{}) {})
}
