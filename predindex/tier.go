package predindex

import (
	"maps"
	"slices"

	"github.com/eddyq/eddyq/internal/stats"
)

const (
	tierRatio = 4   // a tier takes in the one before it unless that is this many times larger
	smallTier = 64  // or is smaller than this anyway
	filingFee = 200 // nanoseconds to file one slot
)

// A tier is the slots that were filed together.
type tier struct {
	parts []part
	size  int
}

// A part is a run of one shape's slots.
type part struct {
	shape    *shape
	from, to int
	before   int // slots in the tier's earlier parts
}

func (p part) size() int { return p.to - p.from }

// newTier joins parts into a tier. A shape's runs are adjacent, and come in order.
func newTier(parts []part) *tier {
	t := new(tier)
	for _, p := range parts {
		if at := p.shape.part; at < len(t.parts) && t.parts[at].shape == p.shape {
			t.parts[at].to = p.to
		} else if p.size() > 0 {
			p.shape.part, t.parts = len(t.parts), append(t.parts, p)
		}
	}
	for i := range t.parts {
		t.parts[i].before = t.size
		t.size += t.parts[i].size()
	}
	return t
}

// Settle files the members that were added, and clears out those removed if the time has come.
// It must be called between a change and the next Route.
func (x *Index) Settle() {
	if x.dead > smallTier+x.live/2 || x.upkeep > x.purgeCost() {
		x.Purge()
		return
	}
	if len(x.unfiled) == 0 {
		return
	}
	parts, size := x.takeUnfiled()
	keep := len(x.tiers)
	for ; keep > 0 && x.tiers[keep-1].size < max(tierRatio*size, smallTier); keep-- {
		parts, size = slices.Concat(x.tiers[keep-1].parts, parts), size+x.tiers[keep-1].size
	}
	x.replaceTiers(keep, newTier(parts))
}

func (x *Index) takeUnfiled() (parts []part, size int) {
	for _, s := range x.unfiled {
		parts, size = append(parts, part{shape: s, from: s.filed, to: len(s.slots)}), size+len(s.slots)-s.filed
		s.filed = len(s.slots)
	}
	x.unfiled = nil
	return parts, size
}

// purgeCost is weighed against the upkeep. Paying it once the upkeep has come to as much never costs more
// than twice what foresight would.
func (x *Index) purgeCost() float64 { return filingFee*smallTier + x.filingCost() }

// filingCost estimates the nanoseconds that filing every slot again would take.
func (x *Index) filingCost() float64 {
	return filingFee*float64(x.live+x.dead) + sieveFee*float64(x.formulaBytes)
}

// Purge drops the slots of removed members, and whatever only they used, and files the rest as one tier.
func (x *Index) Purge() {
	x.unfiled = x.unfiled[:0]
	for _, s := range x.shapes {
		n, width := 0, len(s.tests)
		for i, slot := range s.slots {
			if bounds := s.bounds[i*width:][:width]; x.removed.Test(uint(slot.Member)) {
				s.release(bounds)
			} else {
				s.slots[n] = slot
				copy(s.bounds[n*width:], bounds)
				n++
			}
		}
		if s.slots, s.bounds, s.filed = s.slots[:n], s.bounds[:n*width], 0; n > 0 {
			x.unfiled = append(x.unfiled, s)
		}
		if cap(s.slots) > 4*n {
			s.slots, s.bounds = slices.Clone(s.slots), slices.Clone(s.bounds)
		}
	}
	x.shapes = slices.Clone(x.unfiled)
	maps.DeleteFunc(x.byTests, func(_ string, s *shape) bool { return len(s.slots) == 0 })
	maps.DeleteFunc(x.testers, func(_ string, t tester) bool {
		if t.about().slots == 0 && t.about().kind == stats.Filter {
			x.shared--
		}
		return t.about().slots == 0
	})
	x.members.InPlaceDifference(&x.removed)
	x.removed.ClearAll()
	x.nextFree, x.dead, x.upkeep = 0, 0, 0
	parts, _ := x.takeUnfiled()
	x.replaceTiers(0, newTier(parts))
}

// replaceTiers keeps the first tiers, and puts t, which may be nil, in place of the others.
func (x *Index) replaceTiers(keep int, t *tier) {
	x.tiers, x.oldTiers = x.tiers[:keep], min(x.oldTiers, keep)
	if t != nil && t.size > 0 {
		x.tiers = append(x.tiers, t)
	}
	for _, l := range x.layouts {
		if l != nil {
			l.refile(keep)
		}
	}
}
