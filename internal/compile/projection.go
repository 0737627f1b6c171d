package compile

import (
	"encoding/binary"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/internal/keys"
	"github.com/eddyq/eddyq/predindex"
	"github.com/eddyq/eddyq/queries/plan"
)

// A projection is a select list with its constants pulled out, and the node that its rows go to.
type projection struct {
	key       string
	node      *Node
	input     int // which of the node's
	selected  []*plan.Expr
	programs  []*expr.Program
	cause     *expr.Program // or nil, for the driving row's place
	constants keys.Shared
}

// bindProjection gives each slot its projection and its constants.
func (g *Graph) bindProjection(c *circuit, input int, params *column.Batch, slots []predindex.Slot) {
	w := &c.wires[input]
	var constants []*plan.Expr
	shaped := make([]*plan.Expr, len(w.selected))
	key := binary.AppendUvarint(append(g.key[:0], c.node.key...), uint64(input))
	for i, e := range w.selected {
		shaped[i] = e.Shape(&constants)
		key = shaped[i].AppendKey(key)
	}
	key = w.cause.AppendKey(key)
	g.key = key

	f := w.family
	id, known := f.byShape[string(key)]
	if !known {
		types := make([]column.Type, len(constants))
		for i, e := range constants {
			types[i] = e.Type
		}
		p := &projection{key: string(key), node: c.node, input: input, selected: shaped, constants: keys.NewShared(types...)}
		for _, e := range shaped {
			p.programs = append(p.programs, expr.Compile(e))
		}
		if w.cause != nil {
			p.cause = expr.Compile(w.cause)
		}
		id = occupy(&f.projections, p)
		f.byShape[p.key] = id
	}
	const step = 4096 // bounds the scratch, which keeps its memory
	scratch, values := &g.projector.scratch, make([]column.Vector, len(constants))
	for from := 0; from < len(slots); from += step {
		mark, in := scratch.Mark(), expr.Input{Len: min(step, len(slots)-from), Params: column.Selection{Batch: params, From: from}}
		for i, e := range constants {
			values[i] = *expr.EvalOnce(e, &in, scratch)
		}
		for row := range in.Len {
			slot := &slots[from+row]
			slot.Projection = id
			slot.Constants, _ = f.projections[id].constants.Acquire(values, row)
		}
		scratch.Release(mark)
	}
}

func (f *Family) releaseProjection(m member) {
	p := f.projections[m.projection]
	if p.constants.Release(m.constants); p.constants.Len() == 0 {
		delete(f.byShape, p.key)
		f.projections[m.projection] = nil
	}
}
