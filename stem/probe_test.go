package stem

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/lineage"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// Stored rows and probing tuples have the same columns. The probed item is 1, and tuples begin at 0 or 2.
const (
	keyColumn = iota
	levelColumn
	groupColumn
	positionColumn
)

var types = []column.Type{column.String, column.Double, column.Int}

func randomRow(random *rand.Rand) []column.Value {
	row := []column.Value{
		column.StringValue(fmt.Sprint("key number ", random.IntN(3))),
		column.DoubleValue(float64(random.IntN(41)-20) / 2),
		column.IntValue(random.Int64N(4)),
	}
	if c := random.IntN(20); c < len(row) {
		row[c] = column.Null(types[c])
	}
	return row
}

// A condition is `stored.column op given.column`.
type condition struct {
	column int
	op     plan.Op
}

func (c condition) holds(stored, given []column.Value) bool {
	switch a, b := stored[c.column], given[c.column]; {
	case a.Null || b.Null:
		return false
	case c.op == plan.Equal:
		return a == b
	case c.op == plan.Less:
		return a.Double() < b.Double()
	case c.op == plan.LessEqual:
		return a.Double() <= b.Double()
	default:
		return a.Double() >= b.Double()
	}
}

var joins = [][]condition{
	{},
	{{keyColumn, plan.Equal}},
	{{keyColumn, plan.Equal}, {groupColumn, plan.Equal}},
	{{groupColumn, plan.Equal}, {levelColumn, plan.Less}},
	{{levelColumn, plan.GreaterEqual}, {levelColumn, plan.LessEqual}},
}

// A history is every row that a SteM was given, by position.
type history struct {
	rows     [][]column.Value
	instants []int64
	removes  []bool
}

// A witness is a reader, with the lifetimes that its window should give.
type witness struct {
	spec   window.Spec
	clock  int64
	reader *Reader
	probes [][2]*Probe // by join; for tuples that begin at item 0, and at item 2
	leaves []int64     // by position
	queues map[column.Value][]int
	oldest int // no position before it is in sight any more
}

func newWitness(s *SteM, spec window.Spec, space *Workspace) *witness {
	w := &witness{spec: spec, clock: -1, queues: map[column.Value][]int{}, probes: make([][2]*Probe, len(joins))}
	w.reader = s.Open(spec, &w.clock, true)
	for j, join := range joins {
		for side := range 2 {
			p := &Probe{Item: 1, Reader: w.reader, Workspace: space}
			for _, c := range join {
				t := types[c.column]
				p.Links = append(p.Links, Link{plan.NewColumn(0, c.column, t), c.op, plan.NewColumn(2*side, c.column, t)})
			}
			w.probes[j][side] = p
		}
	}
	return w
}

// learn works out the lifetimes that the history's new rows begin or end.
func (w *witness) learn(h *history) {
	for id := len(w.leaves); id < len(h.rows); id++ {
		instant, key := h.instants[id], column.Value{}
		if w.leaves = append(w.leaves, math.MaxInt64); w.spec.Range != window.NoLimit {
			w.leaves[id] = instant + w.spec.Range
		}
		if len(w.spec.Key) > 0 {
			key = h.rows[id][w.spec.Key[0]]
		}
		q := w.queues[key]
		if h.removes[id] {
			w.leaves[id] = instant
		} else {
			q = append(q, id)
		}
		if h.removes[id] && len(q) > 0 || w.spec.Rows != window.NoLimit && int64(len(q)) > w.spec.Rows {
			w.leaves[q[0]], q = min(w.leaves[q[0]], instant), q[1:]
		}
		w.queues[key] = q
	}
}

// sees is the visibility rule, for a tuple that began at item i and a row of item j.
func sees(cause eddy.Cause, i, j int, now, enter, leave int64) bool {
	switch {
	case enter >= leave:
		return false
	case cause == eddy.Entry:
		return leave > now && (enter < now || enter == now && j < i)
	case cause == eddy.Departure:
		return enter < now && (leave > now || leave == now && j > i)
	}
	return enter <= now && now < leave
}

// check probes with a few tuples from the instants (w.clock, to], and compares their matches with a scan.
func (w *witness) check(t *testing.T, random *rand.Rand, h *history, to int64) {
	j, side, cause := random.IntN(len(joins)), random.IntN(2), eddy.Cause(random.IntN(3))
	given, instants := column.NewBatch(types...), make([]int64, 6)
	var live []lineage.Entry
	for i := range instants {
		given.AppendValues(randomRow(random)...)
		instants[i] = w.clock + 1 + random.Int64N(to-w.clock)
		for page := range random.Int32N(3) {
			live = append(live, lineage.Entry{Word: random.Uint64() | 1, Tuple: int32(i), Page: page})
		}
	}
	var in eddy.Tuples
	in.Begin(cause, 2*side, 3, column.Selection{Batch: given}, instants)
	got := visit(w.probes[j][side], &in, live, 1<<random.IntN(10))

	for w.oldest < len(w.leaves) && w.leaves[w.oldest] <= w.clock {
		w.oldest++
	}
	for _, e := range live {
		row := given.Row(int(e.Tuple))
		// A probe enforces its equalities, and may leave the other links to the filters.
		fails := func(id int, ranges bool) bool {
			return slices.ContainsFunc(joins[j], func(c condition) bool { return (c.op != plan.Equal) == ranges && !c.holds(h.rows[id], row) })
		}
		var want []int
		slices.Sort(got[e])
		for id := w.oldest; id < len(h.rows); id++ {
			if sees(cause, in.Start, 1, instants[e.Tuple], h.instants[id], w.leaves[id]) && !fails(id, false) {
				if _, offered := slices.BinarySearch(got[e], id); offered || !fails(id, true) {
					want = append(want, id)
				}
			}
		}
		if !slices.Equal(got[e], want) {
			t.Fatalf("%+v, join %v, cause %d from item %d at %d:\n got %v\nwant %v", w.spec, joins[j], cause, in.Start, instants[e.Tuple], got[e], want)
		}
	}
}

// visit returns the positions that each entry joins.
func visit(p *Probe, in *eddy.Tuples, live []lineage.Entry, limit int) map[lineage.Entry][]int {
	found := map[lineage.Entry][]int{}
	var out eddy.Output
	for len(live) > 0 {
		out.Reset(in, limit)
		live = live[p.Visit(in, live, &out).Taken:]
		for _, e := range out.Live {
			rows := &out.Tuples.Items[p.Item]
			position := rows.Batch.Columns[positionColumn].Int(int(rows.Row(int(e.Tuple))))
			e.Tuple = out.Tuples.Items[in.Start].Row(int(e.Tuple))
			found[e] = append(found[e], int(position))
		}
	}
	return found
}

// grow builds some rows at each of the instants (after, to].
func (h *history) grow(s *SteM, random *rand.Rand, after, to int64) {
	b, from := column.NewBatch(types...), len(h.rows)
	for instant := after + 1; instant <= to; instant++ {
		for range random.IntN(7) {
			h.rows, h.instants = append(h.rows, randomRow(random)), append(h.instants, instant)
			h.removes = append(h.removes, s.relation && random.IntN(100) < 49)
			b.AppendValues(h.rows[len(h.rows)-1]...)
		}
	}
	rows := column.Selection{Batch: b}
	for row := 0; row < b.Len && to%2 == 0; row++ {
		rows.Rows = append(rows.Rows, int32(row))
	}
	s.Build(rows, h.instants[from:], h.removes[from:])
}

func TestProbesFollowTheVisibilityRule(t *testing.T) {
	const none = window.NoLimit
	byKey := []int{keyColumn}
	for name, specs := range map[string][]window.Spec{
		"in order":    {{Rows: none, Range: 1}, {Rows: none, Range: 9}, {Rows: none, Range: 9}, {Rows: 2, Range: none}, {Rows: 40, Range: none}},
		"long":        {{Rows: none, Range: 300}, {Key: byKey, Rows: 200, Range: none}},
		"partitioned": {{Key: byKey, Rows: 1, Range: none}, {Key: byKey, Rows: 1, Range: none}, {Key: byKey, Rows: 3, Range: 4}, {Rows: 5, Range: none}},
		"table":       {{Key: byKey, Rows: 1, Range: none, Relation: true}},
		"bag":         {{Key: byKey, Rows: none, Range: none, Relation: true}, {Key: byKey, Rows: none, Range: none, Relation: true}},
	} {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(len(name)), 1))
			s, space := New(types, specs[0].Relation), new(Workspace)
			var witnesses []*witness
			for _, spec := range specs {
				witnesses = append(witnesses, newWitness(s, spec, space))
			}
			var h history
			var scratch Eviction
			for built := int64(0); len(h.rows) < 3*slack; {
				to := built + 1 + random.Int64N(40)
				h.grow(s, random, built, to)
				built = to
				// Each reader has its own clock, so one may probe what another has long passed.
				for _, w := range witnesses {
					if to := built - random.Int64N(60); to > w.clock && random.IntN(3) > 0 {
						w.learn(&h)
						w.reader.Advance(to)
						w.check(t, random, &h, to)
						w.check(t, random, &h, to)
						w.clock = to
						s.Evict(&scratch)
					}
				}
			}
			if rows, _, evictions := s.Usage(); evictions < slack || rows+int(evictions) != len(h.rows) {
				t.Errorf("of %d rows, %d are held and %d were evicted", len(h.rows), rows, evictions)
			}
		})
	}
}
