package expr

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// A generator makes well-typed expressions and their input, by recombining the calls and constants of the examples.
type generator struct {
	*rand.Rand
	calls  []*plan.Expr
	values map[column.Type][]column.Value
	in     *Input
}

const generatedRows = 40

func newGenerator(t *testing.T) *generator {
	g := &generator{values: map[column.Type][]column.Value{}}
	for _, x := range examples(t) {
		x.expr.Rewrite(func(e *plan.Expr) *plan.Expr {
			if e.Op == plan.Const {
				g.values[e.Type] = append(g.values[e.Type], e.Value)
			} else {
				g.calls = append(g.calls, e)
			}
			return nil
		})
	}
	return g
}

// reset starts an input with one item read as a run, one gathered with padding, and gathered parameters.
func (g *generator) reset(seed uint64) {
	g.Rand = rand.New(rand.NewPCG(seed, 0))
	n := 1 + g.IntN(generatedRows)
	g.in = &Input{Len: n, Params: column.Selection{Batch: new(column.Batch)}, Items: []column.Selection{
		{Batch: new(column.Batch), From: g.IntN(generatedRows - n + 1)}, {Batch: new(column.Batch)},
	}}
	for range n {
		g.in.Items[1].Rows = append(g.in.Items[1].Rows, g.Int32N(10)-1)
		g.in.Params.Rows = append(g.in.Params.Rows, g.Int32N(3))
		g.in.Instants = append(g.in.Instants, g.Int64())
	}
}

// value favours the example's own, which suits its call: a zone where a zone belongs.
func (g *generator) value(like *plan.Expr, nulls bool) column.Value {
	switch pool := g.values[like.Type]; {
	case nulls && g.IntN(6) == 0:
		return column.Null(like.Type)
	case like.Op == plan.Const && g.IntN(2) == 0:
		return like.Value
	default:
		return pool[g.IntN(len(pool))]
	}
}

func (g *generator) leaf(like *plan.Expr) *plan.Expr {
	e, from, nulls := plan.NewParam(0, like.Type), g.in.Params.Batch, g.IntN(2) == 0
	switch kind := g.IntN(4); {
	case like.Type == column.Timestamp && g.IntN(4) == 0:
		return plan.NewCall(plan.Now, like.Type)
	case kind == 3:
		return plan.NewConst(g.value(like, nulls))
	case kind < 2:
		e, from = plan.NewColumn(kind, 0, like.Type), g.in.Items[kind].Batch
	}
	v := column.Vector{Type: like.Type}
	for range generatedRows {
		v.AppendValue(g.value(like, nulls))
	}
	e.Index, from.Columns = len(from.Columns), append(from.Columns, v)
	return e
}

// vary returns a call with other arguments of the same types.
func (g *generator) vary(call *plan.Expr, depth int) *plan.Expr {
	e := *call
	e.Args = slices.Clone(e.Args)
	for i, arg := range e.Args {
		if e.Op == plan.Extract && i == 0 || e.Op == plan.In && i > 1 && g.IntN(5) > 0 {
			continue
		}
		if other := g.callOf(arg.Type); other != nil && depth > 0 && g.IntN(3) > 0 {
			e.Args[i] = g.vary(other, depth-1)
		} else {
			e.Args[i] = g.leaf(arg)
		}
	}
	return &e
}

func (g *generator) callOf(t column.Type) *plan.Expr {
	for range 100 {
		if call := g.calls[g.IntN(len(g.calls))]; call.Type == t {
			return call
		}
	}
	return nil
}

// evalRow is the slow twin of batch evaluation. It runs one call at a time on one row's constants, with no
// short cuts, and works out the Ops that have fast paths or skip arguments from their definitions.
func evalRow(t *testing.T, e *plan.Expr, in *Input, i int, s *Scratch) column.Value {
	switch e.Op {
	case plan.Const:
		return e.Value
	case plan.Now:
		return column.TimestampValue(in.Instants[i])
	case plan.Column, plan.Param:
		from := in.Params
		if e.Op == plan.Column {
			from = in.Items[e.Item]
		}
		if from.Row(i) < 0 {
			return column.Null(e.Type)
		}
		return from.Batch.Columns[e.Index].Value(int(from.Row(i)))
	}
	call := *e
	call.Args = nil
	var args []column.Value
	for _, arg := range e.Args {
		v := evalRow(t, arg, in, i, s)
		args, call.Args = append(args, v), append(call.Args, plan.NewConst(v))
	}
	if v, ok := define(e.Op, args); ok {
		v.Type = e.Type
		return v
	}
	return run(t, &call, &Input{Len: 1}, s)[0]
}

func TestBatchEqualsRowAtATime(t *testing.T) {
	g := newGenerator(t)
	var batchScratch, rowScratch Scratch
	for seed := range uint64(10_000) {
		g.reset(seed)
		e := g.vary(g.calls[g.IntN(len(g.calls))], g.IntN(4))
		got, folded := run(t, e, g.in, &batchScratch), run(t, Fold(e), g.in, &batchScratch)
		for i := range got {
			if want := evalRow(t, e, g.in, i, &rowScratch); got[i] != want || folded[i] != want {
				t.Fatalf("seed %d, row %d of %s: got %s, and %s once folded, want %s",
					seed, i, show(e), showValue(got[i]), showValue(folded[i]), showValue(want))
			}
		}
	}
}

// Random expressions seldom nest AND, OR and CASE deeply enough to narrow rows that are already narrowed.
func TestNestedNarrowing(t *testing.T) {
	g := newGenerator(t)
	costly := parse("contains('ab', 'b')")
	var nest func(depth int) *plan.Expr
	nest = func(depth int) *plan.Expr {
		if depth == 0 {
			return g.vary([]*plan.Expr{costly, parse("less(timestamp'2100-01-01', timestamp'2026-01-01')")}[g.IntN(2)], 0)
		}
		op := []plan.Op{plan.And, plan.Or, plan.Case, plan.Coalesce}[g.IntN(4)]
		return plan.NewCall(op, column.Bool, nest(depth-1), nest(g.IntN(depth)), nest(depth-1))
	}
	var s Scratch
	for seed := range uint64(300) {
		g.reset(seed)
		e := nest(4)
		for i, got := range run(t, e, g.in, &s) {
			if want := evalRow(t, e, g.in, i, &s); got != want {
				t.Fatalf("seed %d, row %d: got %s, want %s", seed, i, showValue(got), showValue(want))
			}
		}
	}
}
