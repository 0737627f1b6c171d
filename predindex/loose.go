package predindex

import (
	"math/bits"
	"slices"
)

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

// looseScales returns a scale for each attribute that is some filing's first range, from a sample of the slots.
// All the anchors of a segment use the same, so a tuple's ranks are computed once.
func looseScales(t *tier, filings []filing) map[*attribute]scale {
	const sampled = 4096
	ends := map[*attribute][]int64{}
	for i, p := range t.parts {
		for slot, test := p.from, filings[i].ranges[0]; test != none && slot < p.to; slot += 1 + t.size/sampled {
			of := p.shape.tests[test].tester.(*attribute)
			ends[of] = p.shape.bound(slot, test).appendEnds(ends[of])
		}
	}
	scales := map[*attribute]scale{}
	for of, sample := range ends {
		scales[of] = fit(sample, looseTop)
	}
	return scales
}

// ranked returns the ranks of the keys, which are complete.
func (k *keyed) ranked(s scale) []uint16 {
	if len(k.ranks) != len(k.keys) || k.scale != s {
		ranks := slices.Grow(k.ranks[:0], len(k.keys))[:len(k.keys)]
		for i, key := range k.keys {
			ranks[i] = uint16(s.rank(int64(key), looseTop))
		}
		k.ranks, k.scale = ranks, s
	}
	return k.ranks
}

// scan returns a bit for each of up to 64 slots that may hold a tuple. It does not branch on the outcome.
func scan(slots []loose, ranks *[maxRanges][]uint16, tuple int) (word uint64) {
	for i := len(slots) - 1; i >= 0; i-- { //nolint:modernize // an iterator would keep this loop from being inlined
		slot := slots[i]
		_, failed := bits.Sub64(uint64(slot&looseTop), uint64(ranks[slot>>(2*rankBits)][tuple])-uint64(slot>>rankBits&looseTop), 0)
		word, _ = bits.Add64(word, word, failed)
	}
	return ^word & (1<<len(slots) - 1)
}
