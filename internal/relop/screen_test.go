package relop_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/crew"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/relop"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// The two lanes of a twin have the same window. Only the first has a level, and so a screen.
const screened, plain = 0, 1

type twin struct {
	*relop.Windows
	level relop.Level
	shown [2]map[int64]float64 // by lane and key
}

func (w *twin) apply(out *emit.Buffer) {
	for _, r := range out.List {
		key, value := out.Rows.Columns[0].Int(int(r.Row)), &out.Rows.Columns[1]
		switch row := int(r.Row); {
		case r.Removed || value.IsNull(row):
			delete(w.shown[r.Instance], key)
		case value.Type == column.Double:
			w.shown[r.Instance][key] = value.Double(row)
		default:
			w.shown[r.Instance][key] = float64(value.Int(row))
		}
	}
	out.Reset()
}

func (w *twin) within() map[int64]float64 {
	kept := maps.Clone(w.shown[plain])
	maps.DeleteFunc(kept, func(_ int64, f float64) bool { return f < w.level.Low || f > w.level.High })
	return kept
}

func TestAScreenHidesOnlyGroupsOutsideTheLevel(t *testing.T) {
	palettes := map[string][]float64{
		"tenths":     {0.1, 0.2, 0.3, -0.1, 0.7},
		"cancelling": {1e17, -1e17, 1, -1, 0.5, 0.25},
		"huge":       {math.MaxFloat64, -math.MaxFloat64, 1e308, 3, -3, 2},
		"tiny":       {5e-324, -5e-324, 0, -1e-323},
	}
	for name, palette := range palettes {
		for _, function := range []plan.Function{plan.Avg, plan.Sum, plan.Count} {
			for seed := range uint64(4) {
				t.Run(fmt.Sprint(name, function, seed), func(t *testing.T) { checkScreen(t, function, palette, seed) })
			}
		}
	}
}

func checkScreen(t *testing.T, function plan.Function, palette []float64, seed uint64) {
	random := rand.New(rand.NewPCG(seed, uint64(function)))
	draw := func() float64 { return palette[random.IntN(len(palette))] }
	result, level := column.Double, draw
	if function == plan.Count {
		result, level = column.Int, func() float64 { return float64(random.IntN(5)) }
	}
	types := []column.Type{column.Int, column.Double, column.Int}
	spec := &plan.Node{Keys: 1, Aggregates: []plan.Aggregate{{Function: function, Arg: 1}}, Columns: []column.Type{column.Int, result}}
	w := &twin{Windows: relop.NewWindows(spec, types), level: relop.Level{Low: math.Inf(1), High: math.Inf(-1)}, shown: [2]map[int64]float64{{}, {}}}
	length := window.Spec{Rows: window.NoLimit, Range: 5 + random.Int64N(30)}
	w.Open(screened, length, 0)
	w.Open(plain, length, 0)
	w.Admit(plain, []relop.Level{relop.AnyLevel})

	in, work, position, hits := &emit.Buffer{Rows: column.NewBatch(types...)}, new(emit.Workspace), int64(0), 0
	at := int64(-1)
	for now := range int64(6000) {
		if now%1500 == 0 {
			l := relop.Level{Low: level(), High: math.Inf(1)}
			if seed%2 == 1 {
				l = relop.Level{Low: math.Inf(-1), High: level()}
			}
			w.Admit(screened, []relop.Level{l})
			w.level = relop.Level{Low: min(w.level.Low, l.Low), High: max(w.level.High, l.High)}
		}
		for range random.IntN(3) {
			x := column.DoubleValue(draw())
			x.Null = random.IntN(10) == 0
			in.Rows.AppendValues(column.IntValue(now/700+random.Int64N(6)), x, column.IntValue(position))
			in.Add(0, now, false)
			position++
		}
		if seed >= 2 && now%1500 != 1499 && random.IntN(8) > 0 {
			continue // so that spans have several instants
		}
		w.apply(w.Run(in, emit.Span{After: at, To: now, Work: work}))
		at = now
		in.Reset()
		if want := w.within(); !maps.Equal(w.shown[screened], want) {
			t.Fatalf("at %d, within %v: got %v, want %v", now, w.level, w.shown[screened], want)
		}
		hits += len(w.shown[screened])
	}
	if hits == 0 {
		t.Fatal("no group ever reached the level")
	}
}

func TestACrewGivesTheOutputOfOneWorker(t *testing.T) {
	types := []column.Type{column.Int, column.Double, column.Int}
	spec := &plan.Node{Keys: 1, Aggregates: []plan.Aggregate{{Function: plan.Avg, Arg: 1}}, Columns: []column.Type{column.Int, column.Double}}
	run := func(workers int) (lines []string) {
		random, w := rand.New(rand.NewPCG(1, 1)), relop.NewWindows(spec, types)
		for lane := range uint32(50) {
			w.Open(lane, window.Spec{Rows: window.NoLimit, Range: 100 + 10*int64(lane)}, 0)
			w.Admit(lane, []relop.Level{{Low: 0.7, High: math.Inf(1)}})
		}
		in, work := &emit.Buffer{Rows: column.NewBatch(types...)}, &emit.Workspace{Crew: crew.Of(workers)}
		for now := range int64(5000) {
			in.Rows.AppendValues(column.IntValue(random.Int64N(30)), column.DoubleValue(random.Float64()), column.IntValue(now))
			if in.Add(0, now, false); now%1000 == 999 {
				out := w.Run(in, emit.Span{After: now - 1000, To: now, Work: work})
				for _, r := range out.List {
					lines = append(lines, fmt.Sprint(r.Instant, r.Instance, r.Removed, out.Rows.Row(int(r.Row))))
				}
				in.Reset()
				out.Reset()
			}
		}
		return lines
	}
	if alone, together := run(1), run(3); len(alone) == 0 || !slices.Equal(alone, together) {
		t.Errorf("the %d results of one worker differ from the %d of three", len(alone), len(together))
	}
}
