package predindex

import (
	"slices"
	"sort"

	"github.com/eddyq/eddyq/eddy"
)

const (
	reviewedSlots = 8
	reviewFee     = 2000 // nanoseconds that a review takes, besides its estimates
	// Estimates come from small samples, so a filing is left alone unless it seems this much worse than the best.
	tolerance = 0.4
)

// A layout is an index's tiers, filed for the tuples that begin at one item.
//
// The anchor is the part of a route that matters most, and the dearest to change. So a layout keeps
// estimating what the best anchors would have saved, and files its slots again once that regret would have
// paid for it. It cannot flap: every move has been earned by at least its own cost.
type layout struct {
	index    *Index
	start    int
	segments []*segment // by tier
	delivery delivery

	sample    sample
	estimates []float64
	tests     [2][]int // memory for the filings that best compares
	// In nanoseconds.
	unreviewed, reviewCost, regret float64
}

// refile builds the segments of the tiers from keep on.
func (l *layout) refile(keep int) {
	x := l.index
	old := slices.Clone(l.segments[keep:])
	l.segments = slices.Delete(l.segments, keep, len(l.segments))
	l.sample.pair(x.config.Items)
	for _, t := range x.tiers[keep:] {
		l.segments = append(l.segments, l.newSegment(t))
	}
	// The old flows close last, so that the modules that stay keep their counters.
	for _, s := range old {
		for _, f := range s.files {
			x.config.Eddy.Close(f.flow)
		}
	}
}

// selectivity returns what the policy believes about a part's tests, until the next call.
func (l *layout) selectivity(p part) []float64 {
	if e := l.index.config.Eddy; e.Policy() == eddy.Adaptive {
		l.estimates = l.sample.estimate(p, e.Random(), l.estimates)
		return l.estimates
	}
	l.estimates = l.estimates[:0]
	for _, t := range p.shape.tests {
		l.estimates = append(l.estimates, prior(t.kind))
	}
	return l.estimates
}

// untilReview returns the nanoseconds of routing that will pay for the next review.
func (l *layout) untilReview() float64 {
	return max((l.reviewCost+reviewFee)/(eddy.SampleShare/2)-l.unreviewed, 0)
}

// account notes the cost of routing tuples up to next, and reviews the anchors if it is time.
func (l *layout) account(cost float64, in *eddy.Tuples, next int) {
	x := l.index
	e := x.config.Eddy
	l.unreviewed += cost
	fee := filingFee * float64(x.live+x.dead)
	if e.Policy() == eddy.Random && l.unreviewed > fee*e.Random().ExpFloat64() {
		l.unreviewed = 0
		l.move()
	}
	if l.untilReview() > 0 {
		return
	}
	l.sample.refresh(in, next, x.config.Items)
	l.sample.pair(x.config.Items)
	l.sample.cost = 0
	if waste := l.waste(); waste > tolerance {
		l.regret += waste * l.unreviewed
		e.Regret(waste * l.unreviewed)
	} else {
		l.regret /= 2
	}
	l.unreviewed, l.reviewCost = 0, l.sample.cost
	if e.Policy() == eddy.Adaptive && l.regret > fee/2 {
		l.regret = 0
		l.move()
	}
}

// waste estimates, from a few slots, the share of the layout's cost that the best anchors would save.
func (l *layout) waste() float64 {
	random, total, files := l.index.config.Eddy.Random(), 0, 0
	for _, s := range l.segments {
		total, files = total+s.tier.size, files+len(s.files)
	}
	var last *filing
	var now, best, slotNow, slotBest float64
	// Evenly spaced slots weigh each part by its size, and bring those of one part together.
	for i, offset := 0, random.IntN(total); i < reviewedSlots; i++ {
		if p, f := l.find((offset + i*total) / reviewedSlots); f != last {
			l.estimates = l.sample.estimate(p, random, l.estimates)
			better := l.best(p.shape, p.size(), l.estimates)
			last, slotNow = f, f.candidates(p.size(), l.estimates)/float64(p.size())
			slotBest = min(slotNow, better.candidates(p.size(), l.estimates)/float64(p.size()))
		}
		now, best = now+slotNow, best+slotBest
	}
	scale := testCost * float64(total) / reviewedSlots
	return (now - best) * scale / (now*scale + anchorCost*float64(files))
}

// find returns the part that holds the nth of all the slots, and its filing.
func (l *layout) find(n int) (part, *filing) {
	s := l.segments[0]
	for i := 1; n >= s.tier.size; i++ {
		n, s = n-s.tier.size, l.segments[i]
	}
	i := sort.Search(len(s.tier.parts), func(i int) bool { return s.tier.parts[i].before > n }) - 1
	return s.tier.parts[i], &s.filings[i]
}

// move files every slot again.
func (l *layout) move() {
	old, moved := slices.Clone(l.segments), 0
	l.refile(0)
	for t, s := range l.segments {
		for i, p := range s.tier.parts {
			if !s.filings[i].equals(&old[t].filings[i]) {
				moved += p.size()
			}
		}
	}
	if moved > 0 {
		l.index.config.Eddy.Moved(moved)
	}
}
