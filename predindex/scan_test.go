package predindex

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/crew"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/internal/stats"
	"github.com/eddyq/eddyq/lineage"
	"github.com/eddyq/eddyq/queries/plan"
)

// A query is a member of the index, as the linear scan knows it.
type query struct {
	id, member uint32
	condition  Condition
	where, on  *expr.Program
	params     *column.Batch
	row        int32
	isNew      bool
}

// A pair is a row of each item. The second is -1 where it is absent.
type pair [2]int32

// A trial holds the same queries in an index and in a list.
type trial struct {
	*testing.T
	g       *generator
	eddy    *eddy.Eddy
	index   *Index
	items   []Item
	queries []*query
	added   uint32
	scratch expr.Scratch
}

// forPolicies runs a test under each policy, with a seed that differs between them.
func forPolicies(t *testing.T, test func(t *testing.T, policy eddy.Policy, random *rand.Rand)) {
	for _, policy := range []eddy.Policy{eddy.Adaptive, eddy.Lottery, eddy.Static, eddy.Random} {
		t.Run(policy.String(), func(t *testing.T) { test(t, policy, rand.New(rand.NewPCG(uint64(policy), 1))) })
	}
}

// newTrial returns an empty index over some items, or else over one stream.
func newTrial(t *testing.T, policy eddy.Policy, random *rand.Rand, items ...Item) *trial {
	if items == nil {
		items = []Item{{Starts: true}}
	}
	r := &trial{T: t, items: items, g: &generator{Rand: random, items: len(items), spread: 3 << random.IntN(8)}}
	space, workers := new(Workspace), 1+random.IntN(3)
	space.Employ(crew.Of(workers))
	r.eddy = eddy.New(eddy.Options{Policy: policy, Batch: 1 << random.IntN(11), Seed: random.Uint64(), Workers: workers})
	r.index = New(Config{Items: items, Label: describe, Eddy: r.eddy, Workspace: space})
	return r
}

// add adds n instances of the condition that the generator has just made.
func (r *trial) add(c Condition, n int) {
	r.addWith(c, draw(r.g.params, n))
	r.g.params = nil
}

func (r *trial) addWith(c Condition, params *column.Batch) {
	slots := make([]Slot, params.Len)
	for i := range slots {
		r.added++
		slots[i].Query = r.added
	}
	var where, on *expr.Program
	if c.Where != nil {
		where = expr.Compile(c.Where)
	}
	if c.On != nil {
		on = expr.Compile(c.On[1])
	}
	r.index.Add(c, params, slots)
	for i, s := range slots {
		r.queries = append(r.queries, &query{s.Query, s.Member, c, where, on, params, int32(i), true})
	}
}

// remove removes about a share of the queries.
func (r *trial) remove(share float64) {
	r.queries = slices.DeleteFunc(r.queries, func(q *query) bool {
		goes := r.g.Float64() < share
		if goes {
			r.index.Remove(q.member)
		}
		return goes
	})
}

func (r *trial) begin(start int, rows *column.Batch) *eddy.Tuples {
	in, instants := new(eddy.Tuples), make([]int64, rows.Len)
	for i := range instants {
		instants[i] = int64(i%9 - 4)
	}
	in.Begin(eddy.Driving, start, len(r.items), column.Selection{Batch: rows}, instants)
	return in
}

// matches lists the tuples that each query was given.
type matches map[uint32][]pair

func (m matches) Accept(tuples *eddy.Tuples, list []Match, slots []Slot) bool {
	for _, match := range list {
		p, id := pair{-1, -1}, slots[match.Slot].Query
		for item := range tuples.Items {
			p[item] = tuples.Items[item].Row(int(match.Tuple))
		}
		m[id] = append(m[id], p)
	}
	return true
}

// check routes n random rows that begin at an item.
func (r *trial) check(start, n int) {
	r.Helper()
	r.compare(r.begin(start, r.g.batch(types, n)), r.index.Route, everyQuery)
}

func everyQuery(*query) bool { return true }

// compare routes tuples, and expects for each wanted query what a scan finds, and nothing else.
func (r *trial) compare(in *eddy.Tuples, route func(*eddy.Tuples, Sink) bool, wanted func(*query) bool) {
	r.Helper()
	r.index.Settle()
	got := matches{}
	if !route(in, got) || r.index.Members() != len(r.queries) {
		r.Fatalf("routing stopped, or there are %d members for %d queries", r.index.Members(), len(r.queries))
	}
	var all []pair
	for row := range int32(in.Len) {
		if len(r.items) == 1 {
			all = append(all, pair{row, -1})
			continue
		}
		for other := range int32(r.items[1-in.Start].Rows.Len) {
			var p pair
			p[in.Start], p[1-in.Start] = row, other
			all = append(all, p)
		}
	}
	for _, q := range r.queries {
		if !wanted(q) {
			continue
		}
		want := r.scan(q, in, all)
		if !slices.Equal(sorted(got[q.id]), sorted(want)) {
			r.Fatalf("%s\nwith %+v\n got %v\nwant %v", describe(q.condition.Where), q.params.Row(int(q.row)), got[q.id], want)
		}
		delete(got, q.id)
	}
	if len(got) > 0 {
		r.Fatalf("matches for queries that should have none: %v", got)
	}
}

func sorted(pairs []pair) []pair {
	slices.SortFunc(pairs, func(a, b pair) int { return slices.Compare(a[:], b[:]) })
	return pairs
}

// scan returns the pairs that satisfy one query.
func (r *trial) scan(q *query, in *eddy.Tuples, pairs []pair) []pair {
	if r.items[len(r.items)-1].Outer {
		pairs = r.filter(q, q.on, in, pairs)
		for row := range int32(in.Len) {
			if !slices.ContainsFunc(pairs, func(p pair) bool { return p[0] == row }) {
				pairs = append(pairs, pair{row, -1})
			}
		}
	}
	return r.filter(q, q.where, in, pairs)
}

func (r *trial) filter(q *query, p *expr.Program, in *eddy.Tuples, pairs []pair) (kept []pair) {
	if p == nil || len(pairs) == 0 {
		return slices.Clone(pairs)
	}
	input := expr.Input{Len: len(pairs), Items: make([]column.Selection, len(r.items)), Instants: make([]int64, len(pairs))}
	input.Params = column.Selection{Batch: q.params, Rows: slices.Repeat([]int32{q.row}, len(pairs))}
	for item := range r.items {
		input.Items[item] = column.Selection{Batch: r.items[item].Rows, Rows: make([]int32, len(pairs))}
		for i, p := range pairs {
			input.Items[item].Rows[i], input.Instants[i] = p[item], in.Instants[p[in.Start]]
		}
	}
	input.Items[in.Start].Batch = in.Items[in.Start].Batch
	defer r.scratch.Release(r.scratch.Mark())
	for i, word := range p.Eval(&input, &r.scratch).Words {
		if word != 0 {
			kept = append(kept, pairs[i])
		}
	}
	return kept
}

// A crossProbe joins every tuple with every row of an item.
type crossProbe struct {
	item int
	rows *column.Batch
}

func (p crossProbe) Name() (string, stats.Kind) { return fmt.Sprint("item", p.item), stats.Probe }
func (p crossProbe) Ready(lineage.Sources) bool { return true }

func (p crossProbe) Visit(in *eddy.Tuples, live []lineage.Entry, out *eddy.Output) (work eddy.Work) {
	for work.Taken < len(live) && !out.Full() {
		from, tuple := work.Taken, live[work.Taken].Tuple
		for work.Taken < len(live) && live[work.Taken].Tuple == tuple {
			work.Taken++
		}
		for row := range int32(p.rows.Len) {
			for _, e := range live[from:work.Taken] {
				e.Tuple = int32(len(out.Rows))
				out.Live = append(out.Live, e)
			}
			out.Parents, out.Rows = append(out.Parents, tuple), append(out.Rows, row)
		}
	}
	out.Join(in, p.item, p.rows)
	work.Cost = float64(20*work.Taken + 2*len(out.Live))
	return work
}

func constant(n int) *plan.Expr { return plan.NewConst(column.IntValue(int64(n))) }
