package watch_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/demo"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/stats"
	"github.com/eddyq/eddyq/internal/watch"
)

// A rig watches a machine whose clock moves two seconds for each picture, so a rate is half a count.
type rig struct {
	*watch.Watcher
	machine *machine.Machine
	now     time.Time
}

func newRig(t *testing.T, o machine.Options, rules string) *rig {
	r := &rig{now: time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)}
	o.Now = func() time.Time { return r.now }
	c, problems := catalog.Parse("rules.yaml", []byte(rules), "")
	if c == nil {
		t.Fatal(problems)
	}
	var err error
	if r.machine, err = machine.New(c, o); err != nil {
		t.Fatal(err)
	}
	r.Watcher = watch.New(r.machine, o.Now)
	r.Sample()
	return r
}

// push sends n rows of ints, in which every column holds the row's number.
func (r *rig) push(name string, n int) {
	source := r.machine.Source(name)
	rows := column.NewBatch(source.Schema.Types()...)
	for i := range n {
		rows.AppendValues(slices.Repeat([]column.Value{column.IntValue(int64(i))}, len(rows.Columns))...)
	}
	r.machine.Push(machine.Input{Source: source, Rows: rows})
}

func (r *rig) next() watch.Picture {
	r.now = r.now.Add(2 * time.Second)
	r.Sample()
	return r.Picture(0)
}

// flows writes a route's flows as counts.
func flows(r watch.Route) string {
	names := map[string]string{"source": r.Source, "done": "done", "more": "more"}
	for _, m := range r.Modules {
		names[m.ID] = m.Kind + " " + m.Name
	}
	var lines []string
	for _, f := range r.Flows {
		lines = append(lines, fmt.Sprintf("%s > %s: %g", names[f.From], names[f.To], 2*f.Rate))
	}
	return strings.Join(lines, "\n")
}

func TestFlowsAreTheTuplesThatWentEachWay(t *testing.T) {
	r := newRig(t, machine.Options{Policy: eddy.Static}, `
streams: {s: {columns: {k: int, x: int, y: int}}}
tables: {t: {columns: {k: int}, key: k}}
queries: [{name: q, sql: "SELECT s.x FROM s JOIN t ON s.k = t.k WHERE s.x <> 3 AND s.y <> 4"}]`)
	r.push("t", 10)
	r.push("s", 100)
	r.now = r.now.Add(time.Millisecond)
	r.machine.Tick()
	r.now = r.now.Add(-time.Millisecond)
	p := r.next()
	const want = `s > anchor s: 100
anchor s > filter s.x: 100
filter s.x > filter s.y: 99
filter s.y > stem t: 98
stem t > done: 8`
	route := p.Routes[0]
	if got := flows(route); len(p.Routes) != 1 || got != want {
		t.Fatalf("%d routes, the first with\n%s", len(p.Routes), got)
	}
	if *route.Modules[1].Selectivity != 0.99 || *route.Modules[1].CostSeconds <= 0 || route.MatchRate != 4 || fmt.Sprint(route.Queries) != "[q]" {
		t.Errorf("got %+v", route)
	}
	if p.RowRate != 50 || p.ResultRate != 4 || p.Sources[0].Rate != 50 || p.Sources[1].Kind != "table" || p.Sources[1].Rows != 10 {
		t.Errorf("got %+v", p)
	}

	idle := r.next().Routes[0]
	if len(idle.Flows) > 0 || idle.ID != route.ID || idle.Modules[1].InRate != 0 || *idle.Modules[1].Selectivity != 0.99 {
		t.Errorf("an idle route should keep its selectivities and nothing else: %+v", idle)
	}
	if err := r.machine.RemoveQuery("q"); err != nil || len(r.next().Routes) > 0 {
		t.Errorf("the route outlasts its query: %v", err)
	}
}

func TestNoTupleIsLostOnAnyRouteOrCore(t *testing.T) {
	r := newRig(t, machine.Options{Policy: eddy.Random, Workers: 4, Batch: 64}, `
streams: {s: {columns: {x: int, y: int, z: int}}}
queries: [{name: q, sql: "SELECT x FROM s WHERE x <> 1 AND y <> 2 AND z <> 3"}]`)
	r.push("s", 2000)
	route := r.next().Routes[0]
	in, out := map[string]float64{}, map[string]float64{}
	for _, f := range route.Flows {
		in[f.To], out[f.From] = in[f.To]+f.Rate, out[f.From]+f.Rate
	}
	for _, m := range route.Modules {
		if in[m.ID] != m.InRate || out[m.ID] != m.OutRate {
			t.Errorf("%+v has flows of %g in and %g out", m, in[m.ID], out[m.ID])
		}
	}
	if out["source"] != 1000 || in["done"] != 998.5 || len(route.Flows) < 10 {
		t.Errorf("the flows are\n%s", flows(route))
	}
}

func TestThePictureKeepsTheBusiestAndCountsTheRest(t *testing.T) {
	const streams, width = 40, 14
	var columns, terms []string
	for i := range width {
		columns, terms = append(columns, fmt.Sprintf("c%d: int", i)), append(terms, fmt.Sprintf("c%d <> -1", i))
	}
	declared, queries := "streams:\n", "queries:\n"
	for i := range streams {
		declared += fmt.Sprintf("  s%d: {columns: {%s}}\n", i, strings.Join(columns, ", "))
		for j := range 5 {
			queries += fmt.Sprintf("  - {name: q%d_%d, sql: SELECT c0 FROM s%[1]d WHERE %[3]s}\n", i, j, strings.Join(terms, " AND "))
		}
	}
	r := newRig(t, machine.Options{Policy: eddy.Static}, declared+queries)
	r.push("s27", 10)
	p := r.next()
	first := p.Routes[0]
	if len(p.Routes) != stats.MostRoutes || len(p.Sources) != stats.MostRoutes || first.Source != "s27" || first.Slots != 5 || len(first.Queries) != stats.MostQueries {
		t.Errorf("%d routes and %d sources, beginning with %+v", len(p.Routes), len(p.Sources), first)
	}
	if want := (watch.LeftOut{Routes: streams - stats.MostRoutes, Modules: streams*(1+width) - stats.MostRoutes*stats.MostStops}); p.LeftOut != want {
		t.Errorf("left out %+v, want %+v", p.LeftOut, want)
	}
	if got := flows(first); first.MoreModules != 5 || !strings.HasSuffix(got, "filter s27.c8 > more: 10\nmore > done: 10") {
		t.Errorf("%d more modules, and the flows\n%s", first.MoreModules, got)
	}
}

func TestHistoryIsBoundedAndCanBeResumed(t *testing.T) {
	r := newRig(t, machine.Options{}, "streams: {s: {columns: {x: int}}}")
	if text, _ := json.Marshal(r.Picture(0)); strings.Contains(string(text), "null") {
		t.Errorf("an empty picture is %s", text)
	}
	for range watch.KeptPoints + 20 {
		r.next()
	}
	last := r.Picture(0).Seq
	for after, want := range map[uint64]int{0: watch.KeptPoints, last - 2: 2, last: 0, last + 1: watch.KeptPoints} {
		if got := r.Picture(after).History; len(got) != want || want > 0 && got[want-1].Seq != last {
			t.Errorf("after %d of %d: %d points, want %d", after, last, len(got), want)
		}
	}
}

// In a bubble no time passes while the engine works, so it routes by its estimates alone.
func TestADriftShowsAsAMoveOfTheAnchorOnTheSameRoute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, machine.Options{}, "{}")
		market, err := demo.Open(r.machine)
		if err != nil {
			t.Fatal(err)
		}
		screens := func(signal string) (watch.Picture, watch.Route) {
			if err := market.Steer(demo.Order{Drift: &signal}); err != nil {
				t.Fatal(err)
			}
			for range 40 {
				market.Step()
			}
			p := r.next()
			return p, p.Routes[slices.IndexFunc(p.Routes, func(r watch.Route) bool { return slices.Contains(r.Queries, "breakout_screen") })]
		}
		_, before := screens("momentum")
		p, after := screens("activity")
		if after.ID != before.ID || after.Slots != 3000 || after.Modules[0].Name != "trades.activity" || after.Modules[0].InRate != 4000 {
			t.Errorf("from %+v\nto %+v", before, after)
		}
		var moves []string
		var routes, slots uint64
		for _, c := range p.Changes {
			if routes++; c.Kind == "anchor" {
				slots += uint64(c.Slots)
			}
			if c.Kind == "anchor" && c.Time.Equal(r.now) {
				moves = append(moves, fmt.Sprint(c.Source, c.From, c.To, c.Slots))
			}
		}
		if fmt.Sprint(moves) != "[trades[trades.momentum] [trades.activity] 3000]" || routes != p.RouteChanges || slots != p.AnchorMoves {
			t.Errorf("%d changes of route and %d slots moved, but the changes are %+v", p.RouteChanges, p.AnchorMoves, p.Changes)
		}
		if !slices.ContainsFunc(p.Routes, func(r watch.Route) bool { return r.FeedsOperator && len(r.Queries) == 0 }) {
			t.Errorf("no route leads to the aggregates: %+v", p.Routes)
		}

		// The filter dropped nearly all under the old anchor, and has little left to drop under its own column's.
		_, settled := screens("activity")
		filter := settled.Modules[1+slices.IndexFunc(settled.Modules[1:], func(m watch.Module) bool { return m.Name == "trades.activity" })]
		if *filter.Selectivity < 0.8 {
			t.Errorf("a picture after the move, the filter still passes %g", *filter.Selectivity)
		}
	})
}
