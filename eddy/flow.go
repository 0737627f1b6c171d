package eddy

import (
	"slices"

	"github.com/eddyq/eddyq/internal/stats"
	"github.com/eddyq/eddyq/lineage"
)

// anchor is the place of the anchor among a flow's modules.
const anchor = 0

// timedEvery is the number of entries that pass through a module between two timings of it.
const timedEvery = 2048

// A FlowSpec describes the queries under one anchor.
type FlowSpec struct {
	// Modules has the anchor first, and then the rest as the queries were written. A module's place is its done bit.
	Modules []Module
	// Joins is the number of modules, after the anchor, that do not need to follow it.
	Joins      int
	Completion *lineage.Completion
	Slots      int
	Predicates int // over all the slots

	// For pictures.
	Source string // where the tuples begin
	Owners Owners // or nil
}

// Owners are the queries that a flow serves.
type Owners interface {
	// Name adds a few of them to a route, in a time that does not depend on their number.
	Name(*stats.Route)
}

// A Flow is a set of modules, with what the policy has learned about them.
type Flow struct {
	spec  FlowSpec
	twins []*Flow // by worker; the first is the flow itself

	stations   []station
	joins      int
	completion *lineage.Completion
	slots      int
	predicates int

	order []int // the route: of the modules that a batch needs and can visit, it takes the first

	// What sampling has found.
	unsampled   float64 // cost of routing since the last sample
	sampleCost  float64
	taken, best float64 // fading costs of the samples: by the route taken, and by the best one found

	leader int // the module that tuples have lately chosen first most often

	course  *course
	number  int     // among the course's flows
	tallies []tally // the course's, for this worker
}

// A station is a module's place in one flow.
type station struct {
	module  Module
	meter   *meter
	place   int     // on the course
	scale   float64 // measured cost over estimated cost
	untimed int
	tickets float64
	firsts  float64 // fading count of the tuples that chose this module first
}

// Open adds a flow.
func (e *Eddy) Open(spec FlowSpec) *Flow {
	f := e.open(spec)
	f.twins = make([]*Flow, len(e.crew))
	f.twins[0] = f
	e.atlas.enter(f)
	return f
}

func (e *Eddy) open(spec FlowSpec) *Flow {
	f := &Flow{spec: spec, joins: spec.Joins, completion: spec.Completion, slots: spec.Slots, predicates: spec.Predicates}
	for _, module := range spec.Modules {
		f.stations = append(f.stations, station{module: module, meter: e.ledger.acquire(module), scale: 1})
	}
	// As written means the WHERE of the rows at hand before the next join.
	for module := 1 + f.joins; module < len(f.stations); module++ {
		f.order = append(f.order, module)
	}
	for module := 1; module <= f.joins; module++ {
		f.order = append(f.order, module)
	}
	return f
}

// Close removes a flow, and the statistics of modules that no other flow has.
func (e *Eddy) Close(f *Flow) {
	e.atlas.leave(f)
	for worker, twin := range slices.Backward(f.twins) {
		for i := 0; twin != nil && i < len(twin.stations); i++ {
			if worker > 0 {
				f.stations[i].meter.absorb(twin.stations[i].meter, e.ledger.rows)
			}
			e.crew[worker].ledger.release(twin.stations[i].meter)
		}
	}
}

// eligible reports whether a batch may visit a module next. The anchor goes first whenever it can, as it is
// cheaper than a probe and often leaves nothing to probe for.
func (f *Flow) eligible(module int, have lineage.Sources, done, mask *lineage.Mask) bool {
	if done.Has(module) || !mask.Has(module) {
		return false
	}
	if module != anchor && !done.Has(anchor) && (module > f.joins || f.stations[anchor].module.Ready(have)) {
		return false
	}
	return f.stations[module].module.Ready(have)
}

// isFirstChoice reports whether a batch is where its route first depends on the policy.
func (f *Flow) isFirstChoice(done *lineage.Mask, depth int, have lineage.Sources) bool {
	if len(f.order) < 2 {
		return false
	}
	return depth == 0 && !f.stations[anchor].module.Ready(have) || depth == 1 && done.Has(anchor)
}

// waste returns the share of the cost from the first choice on that a better order would have saved lately.
func (f *Flow) waste() float64 {
	if f.taken <= 0 {
		return 0
	}
	return 1 - f.best/f.taken
}

// countFirst notes that some tuples went to a module before any other, or right after the anchor.
func (f *Flow) countFirst(module, tuples, depth, rows int) {
	fade := fading(tuples)
	for i := range f.stations {
		if (i == anchor) != (depth == 0 && module == anchor) {
			continue
		}
		s := &f.stations[i]
		s.firsts *= fade
		s.meter.fade(rows)
		s.meter.offered += recent(tuples)
		if i == module {
			s.firsts += float64(tuples)
			s.meter.chosen += recent(tuples)
		}
	}
}

// calibrate corrects the module's estimates by one timing. A timing can be spoiled by the scheduler or
// the garbage collector, so no single one moves the scale far.
func (s *station) calibrate(estimated, measured float64) {
	s.untimed = 0
	if estimated > 0 && measured > 0 {
		s.scale += 0.2 * (min(max(measured/estimated, s.scale/3), s.scale*2) - s.scale)
	}
}

func (s *station) record(t traffic) {
	// The lottery's rule: a ticket for each tuple taken, and one back for each returned.
	s.tickets = s.tickets*fading(16*t.tuplesIn) + float64(t.pairsIn-t.pairsOut)
	s.meter.record(t)
}
