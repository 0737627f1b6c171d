package feed

import (
	"math"
	"time"

	"github.com/eddyq/eddyq/queries/plan"
)

// These bound the bytes that wait for other partitions: in all, and in each.
const (
	waitingRoom         = 64 << 20
	leastRoom, mostRoom = 128 << 10, 8 << 20
)

// A partition is a queue of parcels, and what is known of those to come.
type partition struct {
	open, begun bool
	behind      int64
	high        int64 // the latest event time that it has shown
	queue       []*parcel
	size        int // of those

	heard   time.Duration // when it last gave messages
	known   time.Duration // when its backlog was first known of
	crowded time.Duration // when it was last too full to be fetched

	place int32 // among those that the record in hand has rows of, from 1
}

func (m *merger) partition(name string) *partition {
	if m.byName[name] == nil {
		if m.byName == nil {
			m.byName = map[string]*partition{}
		}
		m.byName[name] = &partition{open: true, high: math.MinInt64, crowded: -m.wait}
		m.all = append(m.all, m.byName[name])
	}
	return m.byName[name]
}

// open says which partitions are read. What the others have queued is still written.
func (m *merger) open(names []string) {
	for _, p := range m.all {
		p.open = false
	}
	for _, name := range names {
		m.partition(name).open = true
	}
}

func (m *merger) add(c *parcel, behind int64) {
	p, now := m.partition(c.mark.Partition), m.clock.read(c.read)
	if p.behind <= 0 {
		p.known = now
	}
	if !p.begun || len(c.offsets) > 0 {
		p.heard = now
	}
	c.arrived, c.known = now, p.known
	p.begun, p.behind, p.queue, p.size = true, behind, append(p.queue, c), p.size+c.size
	if m.column != plan.NoTime {
		latest := int64(math.MinInt64)
		for _, word := range c.rows.Columns[m.column].Words {
			latest = max(latest, int64(word))
		}
		p.high = max(p.high, min(latest, c.read.UnixNano())) // one time in the future says nothing of the next
	}
}

func (m *merger) isCrowded(p *partition) bool {
	return p != nil && m.isMerging() && p.size >= min(max(waitingRoom/len(m.all), leastRoom), mostRoom)
}

func (p *partition) pop() {
	p.size -= p.queue[0].size
	p.queue[0], p.queue = nil, p.queue[1:]
}
