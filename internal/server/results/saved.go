package results

import (
	"github.com/eddyq/eddyq/internal/snap"
)

// Transfer writes the results that are kept, with their numbers, or reads them into an empty store with the
// same limits. Those of private readers are left out. The results themselves are written [snap.Coder.Later].
func (s *Store) Transfer(c *snap.Coder) {
	s.mu.Lock()
	defer s.mu.Unlock()
	snap.Int(c, &s.made)
	number := uint32(0)
	snap.List(c, &s.topics, func(t **topic) {
		s.transferTopic(c, t, number)
		number++
	})
	if c.Reading() {
		s.shared.transfer(c)
	} else {
		c.Later(s.shared.freeze().transfer)
	}
}

func (s *Store) transferTopic(c *snap.Coder, place **topic, number uint32) {
	t := *place
	isKept := t != nil && t.ring == s.shared && t.seq > 0
	if c.Bool(&isKept); !isKept {
		if c.Reading() {
			s.free = append(s.free, number)
		}
		return
	}
	if c.Reading() {
		t = &topic{ring: s.shared, number: number}
	}
	c.String(&t.name)
	c.Bool(&t.removed)
	snap.Ints(c, &t.serial, &t.dropped, &t.seq, &t.first, &t.last)
	if snap.Numbers(c, &t.marks); !c.Reading() {
		return
	}
	if *place, t.head = t, head(t.name); !t.removed {
		s.byName[fold(t.name)] = t
	}
}

func (g *ring) transfer(c *snap.Coder) {
	if snap.Ints(c, &g.oldest, &g.end); g.end-g.oldest > g.size {
		c.Fail(snap.ErrMalformed)
		return
	}
	const words, step = 4, 1 << 14 // of an entry; entries at a time
	var packed []uint64
	for from := g.oldest; from < g.end && c.Err() == nil; from += step {
		n := min(step, g.end-from)
		if packed = packed[:0]; !c.Reading() {
			for at := range n {
				e := g.at(from + at)
				packed = append(packed, e.tail, pair(e.label, e.tailSize), pair(e.labelSize, e.topic), pair(e.seq, e.next))
			}
		}
		if snap.Numbers(c, &packed); uint64(len(packed)) != n*words {
			c.Fail(snap.ErrMalformed)
		} else if c.Reading() {
			for at := range n {
				w := packed[at*words:]
				*g.change(from + at) = entry{w[0], uint32(w[1]), uint32(w[1] >> 32), uint32(w[2]), uint32(w[2] >> 32), uint32(w[3]), uint32(w[3] >> 32)}
			}
		}
	}
	g.text.transfer(c)
}

func pair(low, high uint32) uint64 { return uint64(low) | uint64(high)<<32 }

func (t *tape) transfer(c *snap.Coder) {
	const step = 16 * pageSize
	end := t.end
	if snap.Ints(c, &t.first, &end); c.Reading() {
		t.end = t.first
	}
	var text []byte
	for at := t.first; at < end && c.Err() == nil; at += step {
		if !c.Reading() {
			text = t.read(text[:0], at, uint32(min(step, end-at)))
		}
		if snap.Numbers(c, &text); c.Reading() {
			t.write(text)
		}
	}
}
