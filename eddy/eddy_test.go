package eddy

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/eddyq/eddyq/lineage"
)

var policies = []Policy{Adaptive, Lottery, Static, Random}

// randomFlow returns a flow of an anchor, up to two probes and some filters, and what nested loops make of n rows.
func randomFlow(random *rand.Rand, n int32) (FlowSpec, matches) {
	const pages, everySlot = 4, 0x8000_0000_0000_000f
	joins, salt := random.IntN(3), random.Int32()
	// A module reads the first item and maybe one other, and has terms on the pages that need it.
	needs := func(page int32, module int) bool { return module <= joins || scramble(salt, page, int32(module))%3 > 0 }
	var slotters []slotter
	next := func(module int) (fake, slotter) {
		item := random.IntN(1 + joins)
		slotters = append(slotters, func(t tuple, page int32) uint64 {
			if !needs(page, module) {
				return math.MaxUint64
			}
			word := scramble(salt, int32(module), t[0], t[item], page)
			if word%7 == 0 {
				return 0
			}
			return (word | word>>7) & everySlot
		})
		return fake{fmt.Sprint(module), lineage.Only(0) | lineage.Only(item), 1 + 50*random.Float64()}, slotters[len(slotters)-1]
	}
	fanOut := func(item int, row int32) int32 { return int32(scramble(salt, int32(item), row) % 4) }

	f, slots := next(anchor)
	modules := []Module{&fakeAnchor{f, pages, slots}}
	for item := 1; item <= joins; item++ {
		modules = append(modules, &fakeProbe{fake{"probe", 1, 20}, item, func(row int32) int32 { return fanOut(item, row) }})
	}
	for range random.IntN(5) {
		f, slots := next(len(modules))
		modules = append(modules, &fakeFilter{f, slots})
	}

	want := matches{}
	var visit func(t tuple, item int)
	visit = func(t tuple, item int) {
		if item <= joins {
			for t[item] = 1; t[item] <= fanOut(item, t[0]); t[item]++ {
				visit(t, item+1)
			}
			return
		}
		for page := range int32(pages) {
			word := uint64(math.MaxUint64)
			for _, slots := range slotters {
				word &= slots(t, page)
			}
			want.add(t, page, word)
		}
	}
	for row := range n {
		visit(tuple{row}, 1)
	}
	return specOf(pages, joins, needs, modules...), want
}

func TestEveryPolicyCompletesTheSameTuples(t *testing.T) {
	const rows = 200
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		spec, want := randomFlow(random, rows)
		for _, policy := range policies {
			batch, budget := 1<<random.IntN(9), []float64{0, 500, math.Inf(1)}[random.IntN(3)]
			e, got := New(Options{Policy: policy, Batch: batch, Seed: seed}), matches{}
			flow := e.Open(spec)
			for from := 0; from < rows; from += batch {
				in := begin(from, min(batch, rows-from))
				for next := 0; next < in.Len; {
					trip := e.Route(flow, in, next, in.Len, budget, got)
					if trip.Next <= next || trip.Stopped {
						t.Fatalf("seed %d, %v: from tuple %d, Route = %+v", seed, policy, next, trip)
					}
					next = trip.Next
				}
			}
			if !maps.Equal(got, want) {
				t.Fatalf("seed %d, %v, batch %d, budget %g: %d matches differ from the %d wanted", seed, policy, batch, budget, len(got), len(want))
			}
		}
	}
}

func everything(tuple, int32) uint64 { return 1 }

func TestRouteEndsAtItsBudgetOrWhenTheSinkSays(t *testing.T) {
	e := New(Options{Batch: 2})
	flow := e.Open(specOf(1, 1, nil,
		&fakeAnchor{fake{"anchor", 1, 1}, 1, everything},
		&fakeProbe{fake{"probe", 1, 1}, 1, func(int32) int32 { return 3 }}))
	in, calls := begin(0, 100), 0
	stop := sinkFunc(func(*Tuples, []lineage.Entry) bool { calls++; return false })
	if trip := e.Route(flow, in, 0, in.Len, math.Inf(1), stop); !trip.Stopped || calls != 1 {
		t.Errorf("a sink that refused was called %d times, and Route = %+v", calls, trip)
	}
	got := matches{}
	if trip := e.Route(flow, in, 0, in.Len, 20, got); trip.Stopped || trip.Next == in.Len || len(got) != 3*trip.Next {
		t.Errorf("with a small budget, Route = %+v and gave %d matches", trip, len(got))
	}
}

func TestOuterPadsTheSlotsThatNoRowMatches(t *testing.T) {
	const pages, rows = 3, 150
	candidates := func(t tuple, page int32) uint64 { return scramble(1, t[0], page) & 0x1f }
	on := func(salt int32) slotter {
		return func(t tuple, page int32) uint64 { return scramble(salt, t[0], t[1], page) | scramble(salt, t[0]) }
	}
	where := on(4)
	fanOut := func(row int32) int32 { return row % 4 }

	want := matches{}
	for row := range int32(rows) {
		for page := range int32(pages) {
			unmatched := candidates(tuple{row}, page)
			for joined := (tuple{row, 1}); joined[1] <= fanOut(row); joined[1]++ {
				word := candidates(joined, page) & on(2)(joined, page) & on(3)(joined, page)
				want.add(joined, page, word&where(joined, page))
				unmatched &^= word
			}
			want.add(tuple{row, -1}, page, unmatched&where(tuple{row, -1}, page))
		}
	}
	for _, policy := range policies {
		for _, batch := range []int{1, 7, rows} {
			e, got := New(Options{Policy: policy, Batch: batch}), matches{}
			flow := e.Open(specOf(pages, 1, nil,
				&fakeAnchor{fake{"anchor", 1, 1}, pages, candidates},
				&Outer{Item: 1, Probe: &fakeProbe{fake{"probe", 1, 1}, 1, fanOut}, Filters: []Module{
					&fakeFilter{slots: on(2)}, &fakeFilter{slots: on(3)},
				}},
				&fakeFilter{fake{"where", 0b11, 1}, where}))
			if e.Route(flow, begin(0, rows), 0, rows, math.Inf(1), got); !maps.Equal(got, want) {
				t.Errorf("%v, batch %d: %d matches differ from the %d wanted", policy, batch, len(got), len(want))
			}
		}
	}
}
