package compile

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/internal/relop"
	"github.com/eddyq/eddyq/queries/plan"
)

// A threshold is a conjunct that compares an aggregate with a constant.
type threshold struct {
	aggregate int
	op        plan.Op
	values    *column.Vector
}

// admit tells the node that an item reads, if it is a Group, which of its rows some new members could keep.
func (g *Graph) admit(w *wire, item int, params *column.Batch, lanes *column.Vector) {
	n := w.inner[item].node
	gated, ok := n.Scheduler.(relop.Gated)
	if !ok {
		return
	}
	scratch := &g.projector.scratch
	defer scratch.Release(scratch.Mark())
	var thresholds []threshold
	// A hidden row would be padded instead, which WHERE might keep.
	if !w.family.Items[item].outer {
		in := expr.Input{Len: params.Len, Params: column.Selection{Batch: params}}
		for _, e := range w.condition.Where.Conjuncts(nil) {
			subject, op, level := againstConstant(e)
			if subject != nil && subject.Item == item && subject.Index >= n.plan.Keys && !subject.Type.HasBytes() {
				thresholds = append(thresholds, threshold{subject.Index - n.plan.Keys, op, expr.Compile(level).Eval(&in, scratch)})
			}
		}
	}
	levels := make([]relop.Level, len(n.plan.Aggregates))
	for row, lane := range lanes.Words {
		for i := range levels {
			levels[i] = relop.AnyLevel
		}
		for _, t := range thresholds {
			if t.aggregate < len(levels) {
				t.narrow(&levels[t.aggregate], row)
			}
		}
		gated.Admit(uint32(lane), levels)
	}
}

// narrow applies the threshold of one member. A NULL passes nothing, so whatever it does is safe.
func (t threshold) narrow(l *relop.Level, row int) {
	level := float64(t.values.Int(row))
	if t.values.Type == column.Double {
		level = t.values.Double(row)
	}
	if t.op != plan.Less && t.op != plan.LessEqual {
		l.Low = max(l.Low, level)
	}
	if t.op != plan.Greater && t.op != plan.GreaterEqual {
		l.High = min(l.High, level)
	}
}
