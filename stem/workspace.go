package stem

import (
	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
)

// A Workspace is the memory that probes use during a visit, and so can share. The zero value is ready to use.
type Workspace struct {
	scratch expr.Scratch
	input   expr.Input
	item    [1]column.Selection
	columns []column.Vector
	bounds  []*column.Vector
	ids     []int32

	tuples  []int32 // the live ones
	subset  eddy.Tuples
	matches []int32
}

// stored returns n rows of a SteM as item 0 of an expression's input.
func (w *Workspace) stored(rows *column.Batch, from, n int) *expr.Input {
	w.item[0] = column.Selection{Batch: rows, From: from}
	w.input = expr.Input{Len: n, Items: w.item[:]}
	return &w.input
}

// live returns the live tuples of a batch as an expression's input.
func (w *Workspace) live(in *eddy.Tuples) *expr.Input {
	if len(w.tuples) < in.Len {
		w.subset.Select(in, w.tuples)
		in = &w.subset
	}
	w.input = expr.Input{Len: in.Len, Items: in.Items, Instants: in.Instants}
	return &w.input
}

func (w *Workspace) evaluate(programs []*expr.Program, in *expr.Input) []column.Vector {
	w.columns = w.columns[:0]
	for _, p := range programs {
		w.columns = append(w.columns, *p.Eval(in, &w.scratch))
	}
	return w.columns
}
