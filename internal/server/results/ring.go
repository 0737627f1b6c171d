package results

import "slices"

// A ring holds the latest results of some topics, in the order that they came.
type ring struct {
	sheets      []*sheet // the result at a position is entry position%size of these; nil until first used
	size        uint64
	oldest, end uint64 // the positions that are kept
	text        tape
	maxBytes    uint64
}

const sheetSize = 1024

// A sheet is a run of entries.
type sheet struct {
	entries [sheetSize]entry
	frozen  bool // a frozen ring has it too, so it is copied before it changes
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
	sheets := make([]*sheet, (limits.Results+sheetSize-1)/sheetSize)
	return &ring{sheets: sheets, size: uint64(limits.Results), maxBytes: uint64(min(limits.Bytes, maxBytes))}
}

// at returns an entry that is only to be read.
func (g *ring) at(position uint64) *entry {
	position %= g.size
	return &g.sheets[position/sheetSize].entries[position%sheetSize]
}

// change returns an entry that may be written.
func (g *ring) change(position uint64) *entry {
	position %= g.size
	s := &g.sheets[position/sheetSize]
	if *s == nil {
		*s = new(sheet)
	} else if (*s).frozen {
		*s = &sheet{entries: (*s).entries}
	}
	return &(*s).entries[position%sheetSize]
}

// freeze returns a copy that may be read without a lock. It costs a pointer for each sheet and page.
func (g *ring) freeze() *ring {
	for _, s := range g.sheets {
		if s != nil {
			s.frozen = true
		}
	}
	frozen := *g
	frozen.sheets, frozen.text = slices.Clone(g.sheets), g.text.freeze()
	return &frozen
}

func (g *ring) isEmpty() bool { return g.oldest == g.end }

func (g *ring) isFull() bool { return g.end-g.oldest == g.size }

func (g *ring) hasTooMuchText() bool {
	return !g.isEmpty() && g.text.end-g.at(g.oldest).tail > g.maxBytes
}

// link puts an entry at the end of the ring, and of its topic's chain.
func (g *ring) link(t *topic, e entry) {
	if t.seq == t.dropped {
		t.first = g.end
	} else {
		g.change(t.last).next = uint32(g.end - t.last)
	}
	t.add(g.end)
	e.topic, e.seq = t.number, uint32(t.seq)
	*g.change(g.end) = e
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
