package predindex

import (
	"slices"
	"sort"

	"github.com/eddyq/eddyq/eddy"
)

const (
	reviewedSlots = 8
	surgeReviews  = 8    // a surge brings a review once it has cost as much as this many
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
	misfiled  float64  // the share of the cost that the best anchors would save, at the last review
	tuples    int      // since then

	// In nanoseconds.
	unreviewed, reviewCost, regret float64
	lately                         float64 // for each tuple
	surge                          float64 // what has lately been spent beyond twice the usual for each tuple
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

// untilReview returns the nanoseconds of routing that will pay for the next review. A route that has
// turned dear pays sooner, since the usual cost is then no measure of what there is to save.
func (l *layout) untilReview() float64 {
	price := l.reviewCost + reviewFee
	return max(min(price/(eddy.SampleShare/2)-l.unreviewed, surgeReviews*price-l.surge), 0)
}

// account notes the cost of routing tuples [from, next), and reviews the anchors if it is time.
func (l *layout) account(cost float64, in *eddy.Tuples, from, next int) {
	x := l.index
	e := x.config.Eddy
	if l.tuples > 0 {
		l.surge = max(l.surge+cost-2*l.unreviewed/float64(l.tuples)*float64(next-from), 0)
	}
	l.lately += (cost - l.lately*float64(next-from)) / float64(next-from+4*sampleSize)
	l.unreviewed, l.tuples = l.unreviewed+cost, l.tuples+next-from
	for _, s := range l.segments[1:] {
		for _, f := range s.files {
			x.upkeep += f.toll * float64(next-from)
		}
	}
	fee := x.filingCost()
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
	if l.misfiled = l.waste(); l.misfiled > tolerance {
		l.regret += l.misfiled * l.unreviewed
		e.Regret(l.unreviewed, l.misfiled)
	} else {
		l.regret, l.misfiled = l.regret/2, 0
	}
	l.unreviewed, l.tuples, l.surge, l.reviewCost = 0, 0, 0, l.sample.cost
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
	// The estimate assumes the worst of a tree, so it is believed only as far as the cost bears it out.
	scale, fixed := testCost*float64(total)/reviewedSlots, anchorCost*float64(files)
	return 1 - (best*scale+fixed)/min(now*scale+fixed, l.lately)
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
	e, source := l.index.config.Eddy, l.index.config.Items[l.start].Label
	old, moved := slices.Clone(l.segments), 0
	l.refile(0)
	l.misfiled = 0
	for t, s := range l.segments {
		for i, p := range s.tier.parts {
			if !s.filings[i].equals(&old[t].filings[i]) {
				moved += p.size()
				e.NoteMove(source, old[t].filings[i].label, s.filings[i].label, p.size())
			}
		}
	}
	if moved > 0 {
		e.Moved(moved)
	}
}
