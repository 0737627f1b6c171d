package predindex

import (
	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/internal/multi"
	"github.com/eddyq/eddyq/lineage"
)

// A Workspace is the memory that modules use during a visit, and so can share. The zero value is ready to use.
type Workspace struct {
	scratch expr.Scratch
	sieve   multi.Scratch
	input   expr.Input
	subset  eddy.Tuples
	tuples  []int32
	ids     []int32
	columns []column.Vector

	pairs   pairs
	matches []Match
	key     []byte
}

// evaluate runs a program over some tuples, in their order. The result lasts until the scratch is released.
func (w *Workspace) evaluate(p *expr.Program, in *eddy.Tuples, tuples []int32, params column.Selection) *column.Vector {
	if tuples != nil {
		w.subset.Select(in, tuples)
		in = &w.subset
	}
	w.input = expr.Input{Len: in.Len, Items: in.Items, Instants: in.Instants, Params: params}
	return p.Eval(&w.input, &w.scratch)
}

// evaluateLive runs a program over the tuples of live, which it leaves in w.tuples.
func (w *Workspace) evaluateLive(p *expr.Program, in *eddy.Tuples, live []lineage.Entry) *column.Vector {
	if w.tuples = lineage.Tuples(live, w.tuples); len(w.tuples) == in.Len {
		return w.evaluate(p, in, nil, column.Selection{})
	}
	return w.evaluate(p, in, w.tuples, column.Selection{})
}
