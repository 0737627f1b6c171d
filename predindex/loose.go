package predindex

import "math/bits"

// A loose is one slot's first range in 4 bytes: the number of its attribute, and the ranks of its ends.
type loose uint32

const (
	rankBits = 13
	looseTop = 1<<rankBits - 1
)

func newLoose(attribute uint8, b bound, s scale) loose {
	from, to := b.limits()
	low, high := s.rank(from, looseTop), s.rank(to, looseTop)
	return loose(attribute)<<(2*rankBits) | loose(low)<<rankBits | loose(high-low)
}

// An axis is one attribute's keys by tuple, and the scale of an anchor's loose slots for them.
type axis struct {
	keys []uint64
	scale
}

// scan returns a bit for each of up to 64 slots that may hold a tuple. It does not branch on the outcome.
func scan(slots []loose, axes *[maxRanges]axis, tuple int32) (word uint64) {
	for i := len(slots) - 1; i >= 0; i-- {
		slot := uint64(slots[i])
		a := &axes[slot>>(2*rankBits)%maxRanges]
		_, failed := bits.Sub64(slot&looseTop, a.rank(int64(a.keys[tuple]), looseTop)-slot>>rankBits&looseTop, 0)
		word = 2*word + 1 - failed
	}
	return word
}
