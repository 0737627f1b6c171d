package eddy

import (
	"math"
	"slices"

	"github.com/eddyq/eddyq/lineage"
)

const (
	// SampleShare is the part of the cost of routing that may go to finding better routes. Half is for
	// the order of modules, and half for anchors.
	SampleShare = 0.02

	sampleSize  = 48  // entries
	pilotSize   = 2   // entries that tell whether a module is too dear to try with the whole sample
	sampleLimit = 256 // entries out of one visit; the rest is extrapolated
	visitCost   = 40  // nanoseconds that any visit takes
	sampleFade  = 0.6 // the weight that earlier samples keep at each new one
	slack       = 1.1 // how much dearer than the best the route may be before it changes
)

// An explorer holds the memory for sending samples down routes. Nothing that it computes completes.
type explorer struct {
	outputs []*Output
	order   []int
	before  []int   // the route that was last given up
	cost    float64 // of the exploring itself
}

// reconsider sends a sample of a batch down the route in use and down a greedy one, if the budget allows.
// The costs feed the cost ratio under every policy, but only the adaptive policy acts on them.
func (e *Eddy) reconsider(in *Tuples, live []lineage.Entry, mask *lineage.Mask) {
	f, x := e.flow, &e.explorer
	if f.unsampled*SampleShare/2 < f.sampleCost {
		return
	}
	if len(live) > sampleSize {
		from := e.random.IntN(len(live) - sampleSize + 1)
		live = live[from : from+sampleSize]
	}
	x.cost = 0
	taken := e.walk(in, live, mask, false)
	best := min(taken, e.walk(in, live, mask, true))
	f.unsampled, f.sampleCost = 0, x.cost
	f.taken, f.best = f.taken*sampleFade+taken, f.best*sampleFade+best

	switch e.policy {
	case Adaptive:
		if taken > slack*best && f.taken > slack*f.best {
			x.before = append(x.before[:0], f.order...)
			f.adopt(x.order)
			e.noteOrder(f, x.before, f.order)
		}
	case Lottery, Random:
		if old := f.leader; f.changeLeader() {
			e.noteOrder(f, []int{old}, []int{f.leader})
		}
	case Static:
	}
}

// walk returns the cost of taking a sample to completion, by the policy's route or by the greedy one.
// It leaves the modules that it visited in the explorer's order.
func (e *Eddy) walk(in *Tuples, live []lineage.Entry, mask *lineage.Mask, greedy bool) float64 {
	x := &e.explorer
	x.order = x.order[:0]
	total, weight := 0.0, 1.0 // weight: the entries that each one at hand stands for
	for len(live) > 0 && !e.done.Completes(mask) {
		if len(x.order) == len(x.outputs) {
			x.outputs = append(x.outputs, &Output{Worker: e.worker})
		}
		out := x.outputs[len(x.order)]
		var next int
		if greedy && !e.flow.eligible(anchor, in.Sources, &e.done, mask) {
			next = e.cheapest(in, live, mask, out)
		} else {
			next = e.choose(in.Sources, mask)
		}
		cost, share := e.try(next, in, live, out)
		weight /= share
		total += weight * cost
		e.done.Set(next)
		x.order = append(x.order, next)
		in, live = out.Tuples, out.Live
	}
	for _, module := range x.order {
		e.done.Clear(module)
	}
	return total
}

// cheapest returns the eligible module that removes the most (tuple, query) pairs for its cost, given the
// modules before it. Ties go to the route in use.
func (e *Eddy) cheapest(in *Tuples, live []lineage.Entry, mask *lineage.Mask, out *Output) int {
	_, pairsIn := lineage.Count(live)
	best, bestRank := -1, math.Inf(1)
	for _, module := range e.flow.order {
		if !e.flow.eligible(module, in.Sources, &e.done, mask) || e.isOutranked(module, bestRank, in, live, out) {
			continue
		}
		cost, share := e.try(module, in, live, out)
		_, pairsOut := lineage.Count(out.Live)
		if rank := (float64(pairsOut) - share*float64(pairsIn)) / max(cost, 1); rank < bestRank {
			best, bestRank = module, rank
		}
	}
	return best
}

// isOutranked reports whether a module costs too much to reach a rank, even if it removed every pair. A dear
// module that the route seldom reaches would otherwise use up the budget, and leave a better order long unseen.
func (e *Eddy) isOutranked(module int, rank float64, in *Tuples, live []lineage.Entry, out *Output) bool {
	if rank >= 0 || len(live) <= pilotSize {
		return false
	}
	const doubt = 2 // as so few entries may be dearer than the rest
	_, pairs := lineage.Count(live[:pilotSize])
	cost, share := e.try(module, in, live[:pilotSize], out)
	return -doubt*share*float64(pairs)/max(cost, 1) > rank
}

// try visits a module with a sample, and returns the cost and the share of the sample that it took.
func (e *Eddy) try(module int, in *Tuples, live []lineage.Entry, out *Output) (cost, share float64) {
	s := &e.flow.stations[module]
	out.Reset(in, sampleLimit)
	work := s.module.Visit(in, live, out)
	out.abandon()
	cost = work.Cost * s.scale
	e.explorer.cost += cost + visitCost
	return cost, float64(max(work.Taken, 1)) / float64(len(live))
}

// adopt puts the given modules at the head of the route. The sample died before it reached the others.
func (f *Flow) adopt(head []int) {
	place := func(module int) int {
		if i := slices.Index(head, module); i >= 0 {
			return i
		}
		return len(head)
	}
	slices.SortStableFunc(f.order, func(a, b int) int { return place(a) - place(b) })
	f.taken = f.best
}

// changeLeader reports whether another module has clearly become the most usual first choice.
func (f *Flow) changeLeader() bool {
	old := f.leader
	for _, module := range f.order {
		if f.leader == anchor || f.stations[module].firsts > 1.5*f.stations[f.leader].firsts {
			f.leader = module
		}
	}
	return old != anchor && f.leader != old
}
