package feed

import (
	"math"
	"time"

	"github.com/eddyq/eddyq/queries/plan"
)

// recordSize is about the most bytes of rows in one record.
const recordSize = 2 << 20

// A merger decides which rows are written next.
//
// It always takes the earliest of the partitions' first rows, and only if every partition with nothing queued has
// shown a time at least as late. So when a row at t raises the watermark to t − lateness, every other partition has a
// row at t or later before all that it has still to give. One of those can then be late only if it would have been in
// its own partition. With A = 1 4 9 and B = 2 5, the rows 1 2 4 5 go, and 9 waits to hear from B.
//
// The exception is a partition that is caught up, and may never speak again: see [merger.deadline].
type merger struct {
	column         int // of event time, or plan.NoTime
	wait, lateness time.Duration
	clock          clock
	byName         map[string]*partition
	all            []*partition

	// For the take in hand.
	takes int
	heads []head       // a heap
	empty []*partition // those that are open, with nothing queued
}

// A head is the next row of a partition.
type head struct {
	time int64
	of   *partition
}

// A gate is how far a parcel's rows may go in one take.
type gate struct {
	take, seen int   // it allows for so many of the empty partitions
	sure, wary int64 // the latest times: given those that are behind, and given all that it still waits for
	until      time.Duration
}

// A load is what goes in one record.
type load struct {
	pieces []piece
	order  []int32 // if rows were merged, the place of each one's partition
	places int32
	size   int
	pause  time.Duration // unless 0, when more may be ready without another batch
}

// A piece is rows [from, to) of a parcel. A partition's pieces are in order.
type piece struct {
	*parcel
	from, to int
	place    int32
}

func (l *load) isFull() bool { return l.size >= recordSize }

func (m *merger) isMerging() bool { return m.column != plan.NoTime && len(m.all) > 1 }

// take fills a load with what is ready.
func (m *merger) take(l *load, now time.Time) {
	clear(l.pieces)
	*l = load{pieces: l.pieces[:0], order: l.order[:0]}
	if m.isMerging() {
		m.merge(l, now)
		for i := range l.pieces {
			l.pieces[i].to = l.pieces[i].taken
		}
		return
	}
	for more := true; more && !l.isFull(); {
		more = false
		for _, p := range m.all {
			if len(p.queue) > 0 {
				c := p.queue[0]
				l.pieces, l.size, more = append(l.pieces, piece{c, c.taken, c.rows.Len, 0}), l.size+c.size, true
				p.pop()
			}
		}
	}
}

func (m *merger) merge(l *load, now time.Time) {
	elapsed := m.clock.read(now)
	m.takes, m.heads, m.empty = m.takes+1, m.heads[:0], m.empty[:0]
	for _, p := range m.all {
		if p.place = 0; m.isCrowded(p) {
			p.crowded = elapsed
		}
		if first, ok := m.advance(l, p); ok {
			m.heads = append(m.heads, head{first, p})
		}
	}
	for i := len(m.heads)/2 - 1; i >= 0; i-- {
		m.sink(i)
	}
	live := m.liveFrom(now)
	for len(m.heads) > 0 && !l.isFull() {
		h := &m.heads[0]
		p, c := h.of, h.of.queue[0]
		g := &c.gate
		if g.take != m.takes || g.seen < len(m.empty) {
			m.narrow(l, p, elapsed)
		}
		if h.time > g.sure {
			return
		}
		if h.time > g.wary && h.time < live {
			l.pause = g.until - elapsed
			return
		}
		l.order = append(l.order, p.place)
		if c.taken++; c.taken < c.rows.Len {
			h.time = c.rows.Columns[m.column].Int(c.taken)
		} else {
			m.replaceTop(l)
		}
		m.sink(0)
	}
}

// replaceTop moves on from a parcel whose last row has been taken.
func (m *merger) replaceTop(l *load) {
	h := &m.heads[0]
	l.size += h.of.queue[0].size
	h.of.pop()
	if first, ok := m.advance(l, h.of); ok {
		h.time = first
		return
	}
	*h = m.heads[len(m.heads)-1]
	m.heads = m.heads[:len(m.heads)-1]
}

// advance takes a partition's first parcels while they have no rows. It returns the time of its next row, if it has one.
func (m *merger) advance(l *load, p *partition) (int64, bool) {
	for ; len(p.queue) > 0; p.pop() {
		c := p.queue[0]
		if c.taken < c.rows.Len {
			return c.rows.Columns[m.column].Int(c.taken), true
		}
		l.add(p)
	}
	if p.open {
		m.empty = append(m.empty, p)
	}
	return 0, false
}

// add begins a piece of a partition's first parcel. Where it ends is known once the take is over.
func (l *load) add(p *partition) {
	if p.place == 0 {
		l.places++
		p.place = l.places
	}
	l.pieces = append(l.pieces, piece{parcel: p.queue[0], from: p.queue[0].taken, place: p.place})
}

// narrow brings the gate of a partition's first parcel up to date.
func (m *merger) narrow(l *load, p *partition, elapsed time.Duration) {
	c := p.queue[0]
	g := &c.gate
	if g.take != m.takes {
		*g = gate{take: m.takes, sure: math.MaxInt64, wary: math.MaxInt64, until: math.MaxInt64}
		l.add(p)
	}
	for _, other := range m.empty[g.seen:] {
		if !other.begun || other.behind > 0 {
			g.sure = min(g.sure, other.high)
		} else if until := m.deadline(c, other); until > elapsed {
			g.wary, g.until = min(g.wary, other.high), min(g.until, until)
		}
	}
	g.seen = len(m.empty)
}

// deadline returns when a parcel stops waiting for a partition that is caught up.
//
// The wait counts from the parcel's arrival, and not from the other's last message, or a burst into two quiet
// partitions would make one of them late. But a backlog was all there at its start, so it waits for a silent partition
// only once. A partition that was too crowded to be fetched only seems to be caught up, and is given time to say.
func (m *merger) deadline(c *parcel, other *partition) time.Duration {
	return max(min(c.arrived, max(c.known, other.heard)), other.crowded) + m.wait
}

// liveFrom returns the time from which rows do not wait for partitions that are caught up. Those are rows of just now,
// where the lateness is a wait in itself: what they make late has come more than the lateness after its own time.
func (m *merger) liveFrom(now time.Time) int64 {
	if m.lateness < m.wait || !m.clock.hasRun(now, m.wait) {
		return math.MaxInt64
	}
	return now.Add(-m.wait).UnixNano()
}

func (m *merger) sink(i int) {
	for h := m.heads; ; {
		child := 2*i + 1
		if child+1 < len(h) && h[child+1].time < h[child].time {
			child++
		}
		if child >= len(h) || h[i].time <= h[child].time {
			return
		}
		h[i], h[child], i = h[child], h[i], child
	}
}
