package demo_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/demo"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/stats"
)

// A phase is what scrapes would have shown while one column was the selective one.
type phase struct {
	selective      string
	ratios         []float64 // after each step
	stats.Snapshot           // at the end
}

// trade runs the market through some phases, and counts each query's results. In a bubble no time passes
// while the engine works, so it routes by its estimates alone, and every run is the same.
func trade(t *testing.T, policy eddy.Policy, count int) (phases []phase, results map[string]int) {
	results = map[string]int{}
	synctest.Test(t, func(t *testing.T) {
		now := time.Now()
		m, err := machine.New(nil, machine.Options{Policy: policy, Now: func() time.Time { return now }, Deliver: func(batch *engine.Results) {
			for _, r := range batch.List {
				results[batch.Query(r.Query).Name]++
			}
		}})
		if err != nil {
			t.Fatal(err)
		}
		market, err := demo.Open(m)
		if err != nil {
			t.Fatal(err)
		}
		for range count {
			p := phase{selective: market.Selective()}
			for market.Selective() == p.selective {
				now = now.Add(demo.StepEvery)
				market.Step()
				p.Snapshot = m.Stats().Snapshot
				p.ratios = append(p.ratios, p.Routing.CostRatio)
			}
			t.Logf("%s: ratio from %.2f to %.2f, ending with %+v", p.selective, slices.Min(p.ratios), slices.Max(p.ratios), p.Routing)
			phases = append(phases, p)
		}
	})
	return phases, results
}

func TestTheEddyFollowsTheDrift(t *testing.T) {
	phases, results := trade(t, eddy.Adaptive, 4)
	var before stats.Routing
	var was string
	for _, p := range phases {
		if p.Routing.RouteChanges == before.RouteChanges || p.Routing.AnchorMoves == before.AnchorMoves {
			t.Errorf("%s: nothing moved, from %+v to %+v", p.selective, before, p.Routing)
		}
		if peak := slices.Max(p.ratios); peak < 1.3 {
			t.Errorf("%s: the cost ratio rose only to %.2f", p.selective, peak)
		}
		if last := p.Routing.CostRatio; last > 1.15 {
			t.Errorf("%s: the cost ratio came back only to %.2f", p.selective, last)
		}
		if !slices.ContainsFunc(p.Modules, func(m stats.Module) bool {
			return m.Kind == stats.Anchor && strings.Contains(m.Name, p.selective) && m.RouteShare > 0.9
		}) {
			t.Errorf("%s: tuples do not go to it first: %+v", p.selective, p.Modules)
		}
		if slices.ContainsFunc(p.Modules, func(m stats.Module) bool { return m.Kind == stats.Anchor && m.Name == was }) {
			t.Errorf("%s: the anchor on %s is still there", p.selective, was)
		}
		before, was = p.Routing, p.selective
	}
	if phases[0].Queries < 3000 || len(results) != 9 {
		t.Errorf("%d queries gave %v", phases[0].Queries, results)
	}
}

func TestAStaticRouteStaysDearAndGivesTheSameResults(t *testing.T) {
	phases, results := trade(t, eddy.Static, 2)
	if last := phases[1]; slices.Min(last.ratios) < 3 || last.Routing.RouteChanges > 0 || last.Routing.AnchorMoves > 0 {
		t.Errorf("the cost ratio fell to %.2f, with %+v", slices.Min(last.ratios), last.Routing)
	}
	if _, adaptive := trade(t, eddy.Adaptive, 2); !maps.Equal(results, adaptive) {
		t.Errorf("static gave %v, and adaptive %v", results, adaptive)
	}
}

func TestAHeldMarketStaysAndItsNewsIsCareless(t *testing.T) {
	m, err := machine.New(nil, machine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	market, err := demo.Open(m)
	if err != nil {
		t.Fatal(err)
	}
	if err := market.Steer(demo.Order{Drift: new("activity"), Auto: new(false)}); err != nil {
		t.Fatal(err)
	}
	for range demo.DriftEvery/demo.StepEvery + 1 {
		market.Step()
	}
	if got := market.Selective(); got != "trades.activity" {
		t.Errorf("it drifted to %s", got)
	}
	if s := m.Stats(); s.Streams[0].Name != "news" || s.Streams[0].Accepted != 47 || s.Streams[0].Late != 2 || s.Rejected["news"] != 1 {
		t.Errorf("got %+v, and rejected %v", s.Streams, s.Rejected)
	}
}
