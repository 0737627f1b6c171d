// Package eddy routes tuples through modules, in an order that it keeps reconsidering, until their done
// bits meet the completion masks of the queries for which they are still live. It is not a supported API.
//
// Queries that share an anchor share a [Flow]. Tuples enter a flow live for all its queries; the anchor narrows
// that to a few pages; grouped filters clear bits; probes join rows on. Routing is depth first, a bounded
// piece at a time, so a join that multiplies its input never holds all its output at once.
package eddy

import (
	"math"
	"math/rand/v2"

	"github.com/eddyq/eddyq/internal/stats"
	"github.com/eddyq/eddyq/lineage"
)

// entriesPerTuple sizes a module's output from the batch size.
const entriesPerTuple = 4

// Options configure an eddy.
type Options struct {
	Policy Policy
	Batch  int          // the most tuples that enter at once
	Seed   uint64       // for sampling, and for the policies that draw lots
	Nanos  func() int64 // readings of a monotonic clock; with none, the modules' own estimates stand
	// Workers is how many goroutines may route at once; see [Eddy.Worker]. Nanos must allow that.
	Workers int
}

// A Sink receives completed tuples, with the slots that each satisfies. It returns false to stop the routing.
type Sink interface {
	Complete(tuples *Tuples, live []lineage.Entry) bool
}

// An Eddy routes the tuples of every flow. It is not safe for concurrent use.
type Eddy struct {
	worker int
	crew   []*Eddy // by worker
	policy Policy
	limit  int
	random *rand.Rand
	nanos  func() int64
	ledger ledger
	atlas  atlas // only the first worker's is used

	misfiled float64

	outputs  []*Output // one for each depth of routing
	everyone []lineage.Entry
	explorer explorer

	// The state of the call to Route in progress.
	flow    *Flow
	sink    Sink
	done    lineage.Mask
	needed  lineage.Union
	cost    float64
	forced  float64 // the part of it that comes before the policy has a choice
	last    traffic // of the latest visit
	stopped bool
}

// New returns an eddy with no flows.
func New(o Options) *Eddy {
	crew := make([]*Eddy, max(o.Workers, 1))
	for i := range crew {
		crew[i] = &Eddy{
			worker: i,
			crew:   crew,
			policy: o.Policy,
			limit:  entriesPerTuple * max(o.Batch, 1),
			random: rand.New(rand.NewPCG(o.Seed, 0xedd1+uint64(i))),
			nanos:  o.Nanos,
			ledger: ledger{meters: map[meterKey]*meter{}},
		}
	}
	crew[0].atlas.byModules = map[string][]*course{}
	return crew[0]
}

// Policy returns the eddy's policy.
func (e *Eddy) Policy() Policy { return e.policy }

// Random returns the eddy's source of randomness.
func (e *Eddy) Random() *rand.Rand { return e.random }

// A Trip is the outcome of a call to [Eddy.Route].
type Trip struct {
	Next    int     // the first tuple that was not routed
	Cost    float64 // nanoseconds
	Stopped bool    // by the sink
}

// Route sends tuples [from, to) through a flow, and gives the sink those that complete. It returns early,
// after a whole number of tuples, once it has spent its budget of nanoseconds.
func (e *Eddy) Route(f *Flow, in *Tuples, from, to int, budget float64, sink Sink) Trip {
	for len(e.everyone) < to {
		e.everyone = append(e.everyone, lineage.Entry{Word: 1, Tuple: int32(len(e.everyone))})
	}
	f = e.twin(f)
	e.flow, e.sink, e.cost, e.forced, e.stopped = f, sink, 0, 0, false
	taken := e.route(in, e.everyone[from:to], f.completion.All(), stats.Start, 0, budget)
	f.unsampled += e.cost
	e.ledger.book(e.cost, (e.cost-f.waste()*(e.cost-e.forced))*(1-e.misfiled))
	e.ledger.routing.Decided += uint64(taken * f.predicates)
	return Trip{Next: from + taken, Cost: e.cost, Stopped: e.stopped}
}

// route takes a batch with the current done bits to completion, and returns how many entries it took.
// The batch comes from a place on the flow's course.
func (e *Eddy) route(in *Tuples, live []lineage.Entry, mask *lineage.Mask, from, depth int, budget float64) int {
	f := e.flow
	if e.done.Completes(mask) {
		if from != stats.Start { // the batch is what the latest visit gave
			t := &f.tallies[from]
			t.completed, t.matches = t.completed+e.last.tuplesOut, t.matches+e.last.pairsOut
		}
		e.stopped = !e.sink.Complete(in, live)
		return len(live)
	}
	if f.isFirstChoice(&e.done, depth, in.Sources) {
		e.reconsider(in, live, mask)
	}
	next, out := e.choose(in.Sources, mask), e.output(depth)
	e.done.Set(next)
	taken := 0
	for taken < len(live) && (e.cost <= budget || len(out.Resume) > 0) && !e.stopped {
		out.Reset(in, e.limit)
		taken += e.visit(next, in, live[taken:], out, from, depth)
		if len(out.Live) == 0 {
			continue
		}
		onward := mask
		if next == anchor {
			onward = f.completion.Of(out.Live, &e.needed)
		}
		e.route(out.Tuples, out.Live, onward, f.stations[next].place, depth+1, math.Inf(1))
	}
	out.abandon()
	e.done.Clear(next)
	return taken
}

func (e *Eddy) output(depth int) *Output {
	if depth == len(e.outputs) {
		e.outputs = append(e.outputs, &Output{Worker: e.worker})
	}
	return e.outputs[depth]
}

// visit makes one visit, accounts for it, and returns the number of entries that it took.
func (e *Eddy) visit(module int, in *Tuples, live []lineage.Entry, out *Output, from, depth int) int {
	s := &e.flow.stations[module]
	var work Work
	// Reading the clock costs as much as a few dozen tests, so small visits are rarely timed.
	if s.untimed += len(live); e.nanos != nil && s.untimed >= timedEvery {
		began := e.nanos()
		work = s.module.Visit(in, live, out)
		s.calibrate(work.Cost, float64(e.nanos()-began))
	} else {
		work = s.module.Visit(in, live, out)
	}
	t := traffic{cost: work.Cost * s.scale}
	t.tuplesIn, t.pairsIn = lineage.Count(live[:work.Taken])
	t.tuplesOut, t.pairsOut = lineage.Count(out.Live)
	if module == anchor {
		t.pairsIn *= e.flow.slots
	}
	if depth == 0 || depth == 1 && e.done.Has(anchor) && module != anchor {
		e.flow.countFirst(module, t.tuplesIn, depth, e.ledger.rows)
	}
	s.meter.fade(e.ledger.rows)
	s.record(t)
	tally := &e.flow.tallies[s.place]
	tally.add(t)
	tally.arrive(from, t.tuplesIn)
	tally.depths, e.last = tally.depths+depth*t.tuplesIn, t
	if e.cost += t.cost; module == anchor && depth == 0 {
		e.forced += t.cost
	}
	e.ledger.routing.Evaluated += uint64(work.Tests)
	return work.Taken
}
