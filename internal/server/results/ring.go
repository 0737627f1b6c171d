package results

// A ring holds the latest results of some topics, in the order that they came.
type ring struct {
	entries     []entry // the result at a position is in entries[position%len(entries)]
	oldest, end uint64  // the positions that are kept
	text        tape
	maxBytes    uint64
}

// An entry is one result. On the tape, its tail (the line after the seq) comes before its label (the id and tags).
type entry struct {
	tail                uint64
	label               uint32 // how far after the start of the tail
	tailSize, labelSize uint32
	topic               uint32
	seq                 uint32 // the low half; the topic knows the rest
	next                uint32 // how many positions later the topic's next result is
}

func newRing(limits Limits) *ring {
	return &ring{entries: make([]entry, limits.Results), maxBytes: uint64(min(limits.Bytes, maxBytes))}
}

func (g *ring) at(position uint64) *entry { return &g.entries[position%uint64(len(g.entries))] }

func (g *ring) isEmpty() bool { return g.oldest == g.end }

func (g *ring) isFull() bool { return g.end-g.oldest == uint64(len(g.entries)) }

func (g *ring) hasTooMuchText() bool {
	return !g.isEmpty() && g.text.end-g.at(g.oldest).tail > g.maxBytes
}

// link puts an entry at the end of the ring, and of its topic's chain.
func (g *ring) link(t *topic, e entry) {
	if t.seq == t.dropped {
		t.first = g.end
	} else {
		g.at(t.last).next = uint32(g.end - t.last)
	}
	t.add(g.end)
	e.topic, e.seq = t.number, uint32(t.seq)
	*g.at(g.end) = e
	g.end++
}

// unlink drops the oldest result, which is of the topic t.
func (g *ring) unlink(t *topic) {
	t.drop(g.oldest + uint64(g.at(g.oldest).next))
	if g.oldest++; g.isEmpty() {
		g.text.release(g.text.end)
	} else {
		g.text.release(g.at(g.oldest).tail)
	}
}
