package window

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eddyq/eddyq/internal/column"
)

// A fact is a row as it was given.
type fact struct {
	key     column.Value
	instant int64
	removes bool
}

// heldAt returns the facts that a window holds at an instant, straight from the window's definition.
func heldAt(spec Spec, facts []fact, t int64) []int {
	queues := map[column.Value][]int{}
	for id, f := range facts {
		if f.instant > t {
			break
		}
		if len(spec.Key) == 0 {
			f.key = column.Value{}
		}
		q := queues[f.key]
		if f.removes {
			q = q[min(1, len(q)):]
		} else if q = append(q, id); spec.Rows != NoLimit && int64(len(q)) > spec.Rows {
			q = q[1:]
		}
		queues[f.key] = q
	}
	var held []int
	for _, q := range queues {
		for _, id := range q {
			if spec.Range == NoLimit || t-facts[id].instant < spec.Range {
				held = append(held, id)
			}
		}
	}
	slices.Sort(held)
	return held
}

type event struct {
	instant int64
	id      int
}

// A trial is a window over a log whose second column numbers the facts.
type trial struct {
	*testing.T
	random *rand.Rand
	spec   Spec
	log    Log
	window Window
	facts  []fact
}

func newTrial(t *testing.T, spec Spec, seed uint64) *trial {
	r := &trial{T: t, random: rand.New(rand.NewPCG(seed, 1)), spec: spec}
	r.log.Rows = column.NewBatch(column.String, column.Int)
	r.window = New(&r.log, spec)
	return r
}

func (r *trial) add(f fact) {
	r.log.Rows.AppendValues(f.key, column.IntValue(int64(len(r.facts))))
	r.facts, r.log.Instants = append(r.facts, f), append(r.log.Instants, f.instant)
	if r.spec.Relation {
		r.log.Removes = append(r.log.Removes, f.removes)
	}
}

func (r *trial) addRandom(instant int64) {
	f := fact{column.Null(column.String), instant, r.spec.Relation && r.random.IntN(5) < 2}
	if key := r.random.IntN(5); key > 0 {
		f.key = column.StringValue(fmt.Sprint("a long key ", key))
	}
	r.add(f)
}

func (r *trial) id(row int32) int { return int(r.log.Rows.Columns[1].Int(int(row))) }

func (r *trial) held(t int64) (ids []int) {
	var events Events
	Held(r.window, t, &events)
	for _, row := range events.Rows {
		ids = append(ids, r.id(row))
	}
	return ids
}

func (r *trial) checkEvents(name string, list func(after, to int64, out *Events), after, to int64, want []event) {
	var events Events
	if list(after, to, &events); !slices.IsSorted(events.Instants) {
		r.Fatalf("%s in (%d, %d] are out of order: %v", name, after, to, events.Instants)
	}
	var got []event
	for i, row := range events.Rows {
		if got = append(got, event{events.Instants[i], r.id(row)}); !r.window.Existed(int(row)) {
			r.Fatalf("%s has fact %d, which never existed", name, r.id(row))
		}
	}
	slices.SortFunc(got, func(a, b event) int { return cmp.Or(cmp.Compare(a.instant, b.instant), a.id-b.id) })
	if !slices.Equal(got, want) {
		r.Fatalf("%s in (%d, %d]:\n got %v\nwant %v", name, after, to, got, want)
	}
}

// checkSpan compares the contents at each instant of [after, to], and the changes between them.
func (r *trial) checkSpan(after, to int64) {
	var entries, departures []event
	var before []int
	for t := after; t <= to; t++ {
		want := heldAt(r.spec, r.facts, t)
		if got := r.held(t); !slices.Equal(got, want) {
			r.Fatalf("held at %d:\n got %v\nwant %v", t, got, want)
		}
		if t > after {
			entries, departures = appendMissing(entries, t, want, before), appendMissing(departures, t, before, want)
		}
		before = want
	}
	r.checkEvents("Entries", r.window.Entries, after, to, entries)
	r.checkEvents("Departures", r.window.Departures, after, to, departures)
}

func appendMissing(events []event, t int64, ids, from []int) []event {
	for _, id := range ids {
		if _, found := slices.BinarySearch(from, id); !found {
			events = append(events, event{t, id})
		}
	}
	return events
}

// compact drops the rows that have left by an instant, but for some that other windows might hold.
func (r *trial) compact(t int64, spare float64) {
	keep := make([]bool, r.log.Rows.Len)
	r.window.Mark(t, keep)
	var kept, places []int32
	for row := range keep {
		if places = append(places, -1); keep[row] || r.random.Float64() < spare {
			places[row], kept = int32(len(kept)), append(kept, int32(row))
		}
	}
	r.log.Rows.Keep(kept)
	r.log.Instants, r.log.Removes = Keep(r.log.Instants, kept), Keep(r.log.Removes, kept)
	r.window.Compact(kept, places)
}

var (
	byKey    = []int{0}
	keyTable = Spec{Key: byKey, Rows: 1, Range: NoLimit, Relation: true}
	specs    = map[string]Spec{
		"unbounded":             Everything,
		"now":                   {Rows: NoLimit, Range: 1},
		"range 0":               {Rows: NoLimit, Range: 0},
		"range 7":               {Rows: NoLimit, Range: 7},
		"longest range":         {Rows: NoLimit, Range: math.MaxInt64},
		"rows 0":                {Rows: 0, Range: NoLimit},
		"rows 1":                {Rows: 1, Range: NoLimit},
		"rows 12":               {Rows: 12, Range: NoLimit},
		"most rows":             {Rows: math.MaxInt64, Range: NoLimit},
		"rows and range":        {Rows: 4, Range: 3},
		"partition rows 0":      {Key: byKey, Rows: 0, Range: NoLimit},
		"partition rows 1":      {Key: byKey, Rows: 1, Range: NoLimit},
		"partition rows 3":      {Key: byKey, Rows: 3, Range: NoLimit},
		"partition and range":   {Key: byKey, Rows: 2, Range: 6},
		"partition and range 0": {Key: byKey, Rows: 2, Range: 0},
		"partition and longest": {Key: byKey, Rows: 2, Range: math.MaxInt64},
		"table":                 keyTable,
		"bag":                   {Key: byKey, Rows: NoLimit, Range: NoLimit, Relation: true},
	}
)

func TestLifetimesAgreeWithTheDefinitions(t *testing.T) {
	for name, spec := range specs {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(12) {
				r := newTrial(t, spec, seed)
				// The log runs ahead of the window, and the slowest reader lags behind it.
				clock, slowest, written := int64(-40), int64(-40), int64(-40)
				for clock < 50 {
					clock += 1 + r.random.Int64N(6)
					for end := clock + r.random.Int64N(4); written < end; {
						written++
						for range r.random.IntN(3) * r.random.IntN(4) {
							r.addRandom(written)
						}
					}
					r.window.Advance(clock)
					r.checkSpan(slowest, clock)
					if slowest = max(slowest, clock-r.random.Int64N(4)); r.random.IntN(2) == 0 {
						r.compact(slowest, r.random.Float64()/2)
					}
				}
				r.window.Advance(written)
				if r.compact(written, 0); r.log.Rows.Len != len(heldAt(spec, r.facts, written)) {
					t.Fatalf("seed %d: compacting left %d rows, for %v", seed, r.log.Rows.Len, heldAt(spec, r.facts, written))
				}
			}
		})
	}
}

func TestOneAdvanceOverManyRows(t *testing.T) {
	r := newTrial(t, specs["partition and range"], 1)
	for i := range int64(10000) {
		r.add(fact{key: column.StringValue(fmt.Sprint(r.random.IntN(3000))), instant: i / 500})
	}
	r.window.Advance(30)
	r.checkSpan(-1, 30)
	if n := r.window.(*keyed).keys.Len(); n != 0 {
		t.Errorf("an empty window remembers %d keys", n)
	}
}

func TestAPromptChangeTakesEffectAtTheNextOpenInstant(t *testing.T) {
	spec, key := keyTable, column.StringValue("k")
	spec.Prompt = true
	r := newTrial(t, spec, 1)
	r.add(fact{key: key, instant: 1})
	r.window.Advance(10)
	r.add(fact{key: key, instant: 2})
	r.window.Advance(20)
	r.checkEvents("Entries", r.window.Entries, 0, 20, []event{{1, 0}, {11, 1}})
	r.checkEvents("Departures", r.window.Departures, 0, 20, []event{{11, 0}})
}

func TestReachBoundsTheWorkOfASpan(t *testing.T) {
	for name, spec := range specs {
		r := newTrial(t, spec, 1)
		for i := range int64(100) {
			r.addRandom(3 * i)
		}
		var events Events
		for after := int64(-1); after < 300; {
			to := r.window.Reach(after, 5)
			r.window.Advance(to)
			if r.window.Entries(after, to, &events); to <= after || len(events.Rows) > 5 {
				t.Fatalf("%s: Reach(%d, 5) = %d, which covers %d entries", name, after, to, len(events.Rows))
			}
			after = to
		}
	}
}

func TestSpecsHaveDistinctKeys(t *testing.T) {
	names := map[string]string{}
	for name, spec := range specs {
		key := string(spec.AppendKey(nil))
		if other, taken := names[key]; taken {
			t.Errorf("%s and %s have one key", name, other)
		}
		names[key] = name
	}
}
