package eddy

import (
	"math"
	"testing"

	"github.com/eddyq/eddyq/internal/stats"
	"github.com/eddyq/eddyq/lineage"
)

// A race is two filters of equal cost, written as "a" and then "b", whose selectivities a test can change.
type race struct {
	*Eddy
	flow     *Flow
	percents [2]uint64
	rows     int
}

func newRace(o Options) *race {
	o.Batch = 256
	r := &race{Eddy: New(o)}
	filter := func(name string, i int32) Module {
		return &fakeFilter{fake{name, 1, 10}, func(t tuple, _ int32) uint64 {
			if scramble(i, t[0])%100 < r.percents[i] {
				return 1
			}
			return 0
		}}
	}
	r.flow = r.Open(specOf(1, 0, nil, &fakeAnchor{fake{"anchor", 1, 1}, 1, everything}, filter("a", 0), filter("b", 1)))
	return r
}

// run routes enough rows for the statistics to forget what came before. The filters pass a and b percent.
func (r *race) run(a, b uint64) (stats.Routing, map[string]stats.Module) {
	r.percents = [2]uint64{a, b}
	for end := r.rows + 5*memory; r.rows < end; r.rows += 256 {
		r.Route(r.flow, begin(r.rows, 256), 0, 256, math.Inf(1), sinkFunc(func(*Tuples, []lineage.Entry) bool { return true }))
		r.Age(256)
	}
	routing, list := r.Stats()
	modules := map[string]stats.Module{}
	for _, m := range list {
		modules[m.Name] = m
	}
	return routing, modules
}

func TestAdaptiveFollowsTheSelectiveFilter(t *testing.T) {
	r := newRace(Options{Policy: Adaptive})
	for i, phase := range []struct {
		a, b    uint64
		first   string
		changes uint64
	}{{5, 95, "a", 0}, {95, 5, "b", 1}, {95, 5, "b", 1}, {5, 95, "a", 2}} {
		routing, modules := r.run(phase.a, phase.b)
		if first := modules[phase.first]; routing.RouteChanges != phase.changes || routing.CostRatio > 1.05 ||
			first.RouteShare < 0.95 || math.Abs(first.Selectivity-0.05) > 0.02 {
			t.Errorf("phase %d: want %d changes and %s first, got %+v and %+v", i, phase.changes, phase.first, routing, first)
		}
	}
}

func TestAdaptiveDoesNotFlapBetweenEqualRoutes(t *testing.T) {
	for seed := range uint64(5) {
		if routing, _ := newRace(Options{Policy: Adaptive, Seed: seed}).run(50, 50); routing.RouteChanges > 1 {
			t.Errorf("seed %d: %d route changes on steady data", seed, routing.RouteChanges)
		}
	}
}

func TestTheOtherPoliciesOnABadlyWrittenOrder(t *testing.T) {
	// The written order costs 19.5 ns a tuple, and the other 10.5.
	for _, test := range []struct {
		policy       Policy
		share, ratio float64 // of the tuples that go to b first; of the cost to the best
	}{{Static, 0, 19.5 / 10.5}, {Random, 0.5, 15 / 10.5}, {Lottery, 1, 1}} {
		routing, modules := newRace(Options{Policy: test.policy}).run(95, 5)
		if share := modules["b"].RouteShare; math.Abs(share-test.share) > 0.1 || math.Abs(routing.CostRatio-test.ratio) > 0.25 {
			t.Errorf("%v: share %.2f and cost ratio %.2f, want %.2f and %.2f", test.policy, share, routing.CostRatio, test.share, test.ratio)
		}
	}
}

// A slowed module advances a clock by more than it estimates.
type slowed struct {
	Module
	clock  *int64
	factor float64
}

func (s slowed) Visit(in *Tuples, live []lineage.Entry, out *Output) Work {
	work := s.Module.Visit(in, live, out)
	*s.clock += int64(s.factor * work.Cost)
	return work
}

func TestMeasuredCostOverridesTheEstimate(t *testing.T) {
	var clock int64
	r := newRace(Options{Policy: Adaptive, Nanos: func() int64 { return clock }})
	for i, factor := range []float64{1, 20, 1} {
		r.flow.stations[i].module = slowed{r.flow.stations[i].module, &clock, factor}
	}
	if _, modules := r.run(40, 50); modules["b"].RouteShare < 0.9 || math.Abs(modules["a"].Cost-200e-9) > 20e-9 {
		t.Errorf("a costs 200 ns, so b should go first: %+v", modules)
	}
}

func TestModulesOfOneNameCountTogetherUntilTheLastCloses(t *testing.T) {
	e := New(Options{Batch: 10})
	var flows []*Flow
	for range 2 {
		flows = append(flows, e.Open(specOf(1, 0, nil, &fakeAnchor{fake{"anchor", 1, 1}, 1, everything})))
		e.Route(flows[len(flows)-1], begin(0, 10), 0, 10, math.Inf(1), matches{})
	}
	for _, f := range flows {
		if _, modules := e.Stats(); len(modules) != 1 || modules[0].TuplesIn != 20 || modules[0].TuplesOut != 20 {
			t.Fatalf("got %+v, want one module that passed 20 tuples", modules)
		}
		e.Close(f)
	}
	if _, modules := e.Stats(); len(modules) != 0 {
		t.Errorf("with no flows, got %+v", modules)
	}
}

func TestParsePolicy(t *testing.T) {
	for _, want := range policies {
		if got, err := ParsePolicy(want.String()); got != want || err != nil {
			t.Errorf("ParsePolicy(%q) = %v, %v", want, got, err)
		}
	}
	if _, err := ParsePolicy("greedy"); err == nil {
		t.Error("an unknown policy was accepted")
	}
}
