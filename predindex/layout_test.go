package predindex

import (
	"math/rand/v2"
	"testing"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// A drift is queries with a threshold on each of three columns. Tuples pass nearly all the thresholds,
// except on the one column that is selective at the time. A tree bounds only two columns.
type drift struct{ *trial }

var threeInts = []column.Type{column.Int, column.Int, column.Int}

func newDrift(t *testing.T, policy eddy.Policy) drift {
	d := drift{newTrial(t, policy, rand.New(rand.NewPCG(1, 1)))}
	where, params := is(plan.And), column.NewBatch(threeInts...)
	for c := range threeInts {
		where.Args = append(where.Args, is(plan.Greater, plan.NewColumn(0, c, column.Int), plan.NewParam(c, column.Int)))
	}
	for range 3000 {
		params.AppendValues(column.IntValue(d.g.Int64N(1000)), column.IntValue(d.g.Int64N(1000)), column.IntValue(d.g.Int64N(1000)))
	}
	d.addWith(Condition{Where: where}, params)
	d.index.Settle()
	return d
}

// run routes some batches, and returns the tests that a tuple of the last one took.
func (d drift) run(selective int) (tests uint64) {
	const batches, size = 30, 200
	for i := range batches {
		rows := column.NewBatch(threeInts...)
		for range size {
			row := []column.Value{column.IntValue(990), column.IntValue(990), column.IntValue(990)}
			row[selective] = column.IntValue(d.g.Int64N(5))
			rows.AppendValues(row...)
		}
		before, _ := d.eddy.Stats()
		if in := d.begin(0, rows); i%10 == 0 {
			d.compare(in, d.index.Route, everyQuery)
		} else {
			d.index.Route(in, matches{})
		}
		after, _ := d.eddy.Stats()
		tests = (after.Evaluated - before.Evaluated) / size
	}
	return tests
}

func (d drift) moves() uint64 {
	routing, _ := d.eddy.Stats()
	return routing.AnchorMoves
}

func TestAdaptiveMovesAnAnchorWhenTheDataMovesAndOnlyThen(t *testing.T) {
	d := newDrift(t, eddy.Adaptive)
	for _, selective := range []int{2, 1, 0} {
		if tests := d.run(selective); tests > 500 {
			t.Errorf("column %d selective: %d tests for each tuple", selective, tests)
		}
		settled := d.moves()
		if d.run(selective); settled == 0 || d.moves() != settled {
			t.Errorf("column %d selective: %d slots had moved, and on steady data %d", selective, settled, d.moves())
		}
	}
}

func TestStaticKeepsTheAnchorAsWritten(t *testing.T) {
	d := newDrift(t, eddy.Static)
	if written, other := d.run(0), d.run(2); written > 500 || other < 3000 || d.moves() != 0 {
		t.Errorf("%d and then %d tests for each tuple, and %d slots moved", written, other, d.moves())
	}
}

type refusal struct{ calls int }

func (r *refusal) Accept(*eddy.Tuples, []Match, []Slot) bool { r.calls++; return false }

func TestASinkStopsTheRouting(t *testing.T) {
	r := newTrial(t, eddy.Adaptive, rand.New(rand.NewPCG(1, 1)))
	r.add(Condition{}, 500)
	r.index.Settle()
	var sink refusal
	if finished := r.index.Route(r.begin(0, r.g.batch(types, 100)), &sink); finished || sink.calls != 1 {
		t.Errorf("Route = %v after %d refusals", finished, sink.calls)
	}
	r.check(0, 10)
}
