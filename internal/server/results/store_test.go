package results_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/output"
	"github.com/eddyq/eddyq/internal/server/results"
)

const rules = `
streams: {s: {columns: {n: int, text: string}}}
queries:
  - {name: every, sql: "SELECT n, text FROM s"}
  - {name: rare, sql: SELECT n FROM s WHERE n = 7}
  - name: above
    sql: SELECT n, text FROM s WHERE n > :level
    params: [{id: u1, level: 10, ts: a tag}, {id: u10, level: 50}, {id: 'u"', level: 90}]
`

var names = []string{"every", "rare", "above"}

// A rig is a store, and a twin of it that keeps every line.
type rig struct {
	*results.Store
	machine *machine.Machine
	rows    *column.Batch
	lines   map[string][]string // by query
	order   []string            // each result's query
}

func newRig(t testing.TB, limits results.Limits, twin bool) *rig {
	r := &rig{Store: results.NewStore(limits), rows: column.NewBatch(column.Int, column.String), lines: map[string][]string{}}
	encoder := output.NewEncoder()
	var err error
	r.machine, err = machine.New(nil, machine.Options{Deliver: func(batch *engine.Results) {
		if r.Append(batch); !twin {
			return
		}
		encoder.Reset(batch)
		for i, result := range batch.List {
			name := batch.Query(result.Query).Name
			r.lines[name] = append(r.lines[name], string(encoder.Append(nil, i, uint64(len(r.lines[name])+1))))
			r.order = append(r.order, name)
		}
	}})
	if err == nil {
		_, err = r.machine.Define("rules.yaml", []byte(rules), "")
	}
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *rig) fill(random *rand.Rand, rows, longest int) {
	r.rows.Reset()
	for range rows {
		r.rows.AppendValues(column.IntValue(random.Int64N(100)), column.StringValue(strings.Repeat("x", random.IntN(longest))))
	}
}

func (r *rig) push() { r.machine.Push(machine.Input{Source: r.machine.Source("s"), Rows: r.rows}) }

func (r *rig) open(t testing.TB, want results.Selection) *results.Reader {
	reader, err := r.Open(want)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(reader.Close)
	return reader
}

func readAll(reader *results.Reader) string {
	var text []byte
	for more := true; more; {
		text, more = reader.Read(text)
	}
	return string(text)
}

// dropped returns how many of a query's results are not among the latest so many.
func (r *rig) dropped(name string, kept int) (n int) {
	for _, query := range r.order[:max(len(r.order)-kept, 0)] {
		if query == name {
			n++
		}
	}
	return n
}

func TestReadersAgreeWithATwinThatKeepsEverything(t *testing.T) {
	type place struct {
		*results.Reader
		want       results.Selection
		seq, until int
	}
	for seed, kept := range []int{1, 2, 17, 1000, 5000, 100_000} {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		r := newRig(t, results.Limits{Results: kept}, true)
		var places []*place
		for range 60 {
			r.fill(random, random.IntN(1<<random.IntN(11)), 200)
			r.push()
			p := &place{want: results.Selection{Query: names[random.IntN(3)], Follow: random.IntN(2) == 0}}
			p.until = len(r.lines[p.want.Query])
			switch {
			case random.IntN(3) > 0:
				p.seq = random.IntN(p.until + 1)
				p.want.After = new(uint64(p.seq))
			case p.want.Follow:
				p.seq = p.until
			default:
				p.seq = r.dropped(p.want.Query, kept)
			}
			if p.want.Query == "above" {
				p.want.IDs = []string{"u1", `u"`}[:random.IntN(3)]
			}
			p.Reader, places = r.open(t, p.want), append(places, p)

			for range 3 {
				p = places[random.IntN(len(places))]
				lines := r.lines[p.want.Query]
				if !p.want.Follow {
					lines = lines[:p.until]
				}
				var want strings.Builder
				if missed := min(r.dropped(p.want.Query, kept), len(lines)); p.seq < missed {
					fmt.Fprintf(&want, `{"gap":{"from":%d,"to":%d}}`+"\n", p.seq+1, missed)
					p.seq = missed
				}
				for _, line := range lines[p.seq:] {
					if len(p.want.IDs) == 0 || slices.Contains(p.want.IDs, decode(t, line).ID) {
						want.WriteString(line)
					}
				}
				if p.seq = len(lines); readAll(p.Reader) != want.String() {
					t.Fatalf("keeping %d, the reader of %+v did not give\n%.500s", kept, p.want, want.String())
				}
			}
		}
	}
}

type line struct {
	ID  string
	Seq uint64
	Gap *struct{ From, To uint64 }
}

func decode(t *testing.T, text string) (l line) {
	if err := json.Unmarshal([]byte(text), &l); err != nil {
		t.Errorf("%v in %.200s", err, text)
	}
	return l
}

func TestLongResultsAreBoundedInBytes(t *testing.T) {
	const limit = 300_000
	r, random := newRig(t, results.Limits{Bytes: limit}, true), rand.New(rand.NewPCG(1, 0))
	for round := range 30 {
		r.rows.Reset()
		for range 5 { // below every level, so that only one query has results
			r.rows.AppendValues(column.IntValue(0), column.StringValue(strings.Repeat("x", 70_000+random.IntN(10_000))))
		}
		r.push()
		got := readAll(r.open(t, results.Selection{Query: "every"}))
		if len(got) > limit+1000 || len(got) < limit-81_000 || !strings.HasSuffix(strings.Join(r.lines["every"], ""), got) {
			t.Fatalf("round %d kept %d bytes, which should be the latest that fit in %d", round, len(got), limit)
		}
	}

	follower := r.open(t, results.Selection{Query: "every", Follow: true})
	r.rows.Reset()
	r.rows.AppendValues(column.IntValue(0), column.StringValue(strings.Repeat("x", 2*limit)))
	r.rows.AppendValues(column.IntValue(0), column.StringValue("fits"))
	r.push()
	if got, want := readAll(follower), `{"gap":{"from":151,"to":151}}`+"\n"+r.lines["every"][151]; got != want {
		t.Errorf("after a result larger than the store came %.200s, want %s", got, want)
	}
}

func TestOnlyAQuerysOwnFollowersAreWoken(t *testing.T) {
	r := newRig(t, results.Limits{Results: 10}, false)
	every, rare := r.open(t, results.Selection{Query: "every", Follow: true}), r.open(t, results.Selection{Query: "rare", Follow: true})
	r.rows.AppendValues(column.IntValue(1), column.StringValue(""))
	r.push()
	if len(every.Woken()) != 1 || len(rare.Woken()) != 0 {
		t.Errorf("woken: every %d, rare %d", len(every.Woken()), len(rare.Woken()))
	}
}

func TestRacingFollowersAccountForEverySeq(t *testing.T) {
	const pushes, rows = 200, 100
	r := newRig(t, results.Limits{Results: 700}, false)
	var followers sync.WaitGroup
	for range 4 {
		reader := r.open(t, results.Selection{Query: "every", Follow: true})
		followers.Go(func() {
			for seq := uint64(0); seq < pushes*rows; {
				<-reader.Woken()
				for text := range strings.Lines(readAll(reader)) {
					l := decode(t, text)
					from, to := l.Seq, l.Seq
					if l.Gap != nil {
						from, to = l.Gap.From, l.Gap.To
					}
					if from != seq+1 {
						t.Errorf("after %d came %s", seq, text)
					}
					seq = to
				}
			}
		})
	}
	r.fill(rand.New(rand.NewPCG(1, 0)), rows, 20)
	for range pushes {
		r.push()
	}
	followers.Wait()
}

func TestAFullStoreAllocatesNothingForAResult(t *testing.T) {
	r := newRig(t, results.Limits{Results: 50_000}, false)
	reader := r.open(t, results.Selection{Query: "above", Follow: true})
	r.fill(rand.New(rand.NewPCG(1, 0)), 1000, 20)
	var text []byte
	round := func() {
		r.push()
		for more := true; more; {
			text, more = reader.Read(text[:0])
		}
	}
	for range 50 {
		round()
	}
	if allocations := testing.AllocsPerRun(50, round); allocations > 10 {
		t.Errorf("%v allocations for about 2,500 results", allocations)
	}
}

func BenchmarkAppend(b *testing.B) {
	r := newRig(b, results.Limits{}, false)
	r.fill(rand.New(rand.NewPCG(1, 0)), 1000, 20)
	b.ReportAllocs()
	for b.Loop() {
		r.push()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(r.machine.Stats().Results), "ns/result")
}
