package predindex

const (
	fanOut   = 16 // a power of two, so that slabs line up with subtrees
	leafSize = 16 // slots; a leaf starts at a multiple of this, so it lies in one page

	ones  = 0x0101010101010101
	highs = 0x8080808080808080
	top   = 127 // the greatest rank
)

// A node bounds each of its children on two attributes, and tests them all at once with a few operations on words.
// For that their ends are ranks of 7 bits, on a scale of the node's own.
type node struct {
	sides      [2]side
	from, to   int32 // its slots
	children   int32 // the first of them among the anchor's nodes, or none if they are leaves
	attributes [2]uint8
}

// A side holds the ranks of the children's ends on one attribute, a byte for each.
type side struct {
	lows, highs [fanOut / 8]uint64 // each byte of highs has its top bit set
	scale
}

// admits sets the top bit of the byte of each child that may have a key.
// With that bit set in the minuend, a byte's subtraction clears it just when the other is greater, and never borrows.
func (s *side) admits(key uint64) (first, second uint64) {
	rank := s.rank(int64(key), top) * ones
	return (rank | highs - s.lows[0]) & (s.highs[0] - rank), (rank | highs - s.lows[1]) & (s.highs[1] - rank)
}

// hits returns a bit for each child that may have both keys.
func (n *node) hits(x, y uint64) uint {
	const gather = 0x0002040810204081 // brings the top bits of the bytes together, in the top byte
	x0, x1 := n.sides[0].admits(x)
	y0, y1 := n.sides[1].admits(y)
	return uint(x0&y0&highs*gather>>56 | x1&y1&highs*gather>>56<<8)
}

// newSide returns the side for some children's bounds, and their union.
func newSide(children []bound) (s side, all bound) {
	var memory [2 * fanOut]int64
	ends := memory[:0]
	all = children[0]
	for _, b := range children {
		all, ends = all.union(b), b.appendEnds(ends)
	}
	s.scale = fit(ends, top)
	for i := range fanOut {
		low, high := uint64(top), uint64(0) // which nothing passes
		if i < len(children) {
			from, to := children[i].limits()
			low, high = s.rank(from, top), s.rank(to, top)
		}
		s.lows[i/8] |= low << (i % 8 * 8)
		s.highs[i/8] |= (high | 0x80) << (i % 8 * 8)
	}
	return s, all
}
