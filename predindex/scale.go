package predindex

import (
	"math"
	"math/bits"
	"slices"
)

// A scale rounds keys to a few ranks, so that many bounds fit in a line of the cache, or in a word.
// Rounding can only let a slot through in vain, and the grouped filters make the exact test.
type scale struct {
	base  int64
	shift uint8
}

// rank never falls as the key rises. It is 0 below the base, and at most top.
func (s scale) rank(key int64, top uint64) uint64 {
	rank := min(uint64(key-s.base)>>(s.shift&63), top-1) + 1
	if key < s.base {
		rank = 0
	}
	return rank
}

// appendEnds appends the limits that a run has.
func (b bound) appendEnds(ends []int64) []int64 {
	low, high := b.limits()
	if low != math.MinInt64 {
		ends = append(ends, low)
	}
	if high != math.MaxInt64 {
		ends = append(ends, high)
	}
	return ends
}

// fit returns a scale for some ends, which it sorts. It leaves out a few that lie far from the rest,
// since they would squeeze those into a few ranks.
func fit(ends []int64, top uint64) scale {
	const far = 8
	if len(ends) == 0 {
		return scale{}
	}
	slices.Sort(ends)
	least, greatest := ends[0], ends[len(ends)-1]
	if few := 1 + len(ends)/32; len(ends) > 4 {
		low, high := ends[few], ends[len(ends)-1-few]
		if uint64(low-least)/far > uint64(high-low) {
			least = low
		}
		if uint64(greatest-high)/far > uint64(high-low) {
			greatest = high
		}
	}
	return scale{least, uint8(bits.Len64(uint64(greatest-least) / (top - 1)))}
}
