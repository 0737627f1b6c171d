package queries

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// unsoundNode returns a node, at or under n, that breaks what package plan says of it, or nil.
func unsoundNode(query *plan.Query, n *plan.Node, seen map[*plan.Node]bool) *plan.Node {
	if seen[n] {
		return nil
	}
	if seen[n] = true; len(n.Inputs) == 0 || !operatorIsSound(n, n.Inputs[0].Types()) {
		return n
	}
	for i, block := range n.Inputs {
		driven := n.PerRow || n.Operator == plan.Rows || n.Operator == plan.Ticks || n.Operator == plan.Previous ||
			n.Operator == plan.Preceding && i == 1
		if block.Driven != driven || !slices.Equal(block.Types(), n.Inputs[0].Types()) || !blockIsSound(query, block) {
			return n
		}
		for _, item := range block.Items {
			if inner, isNode := item.Source.(*plan.Node); isNode {
				if bad := unsoundNode(query, inner, seen); bad != nil {
					return bad
				}
			}
		}
	}
	return nil
}

// operatorIsSound checks a node's columns against the types that its blocks select.
func operatorIsSound(n *plan.Node, in []column.Type) bool {
	if n.Keys > len(in) || n.PerRow && (len(n.Inputs) > 1 || n.Keys == 0 || !n.Inputs[0].Select[0].Equals(originOf(n.Inputs[0]))) {
		return false
	}
	var results []column.Type
	for _, a := range n.Aggregates {
		results = append(results, resultOf(a, in))
	}
	rest, out := in[n.Keys:], n.Columns
	hasSingleItems := !slices.ContainsFunc(n.Inputs, func(b *plan.Block) bool { return len(b.Items) != 1 })
	switch n.Operator {
	case plan.Ticks, plan.Boundaries:
		return len(in) == 0 && len(out) == 0 && (n.Operator == plan.Boundaries) == (len(n.Slides) > 0)
	case plan.Group:
		return slices.Equal(out, slices.Concat(in[:n.Keys], results)) && (!n.Always || n.Keys == 0)
	case plan.Top:
		return rest[0] == column.Int && slices.Equal(out, rest[1+len(n.Order):])
	case plan.Previous:
		return hasSingleItems && rest[0] == column.Interval && slices.Equal(out, slices.Concat(rest[2:], rest[1:2]))
	case plan.Preceding:
		carried := in[len(in)-len(out)+len(results):]
		return hasSingleItems && len(n.Inputs) == 2 && rest[0] == column.Int && slices.Equal(out, slices.Concat(carried, results))
	}
	if n.Alert != nil || n.Throttle != nil {
		out = append(slices.Clip(out), column.Interval)
	}
	return slices.Equal(out, in) && (n.Alert == nil || !n.IsStream()) && (n.Throttle == nil || n.IsStream())
}

func originOf(b *plan.Block) *plan.Expr {
	if b.Cause != nil {
		return b.Cause
	}
	return plan.NewCall(plan.Position, column.Int)
}

// resultOf returns the type of an aggregate, or Unknown if it cannot take its arguments.
func resultOf(a plan.Aggregate, in []column.Type) column.Type {
	if a.Function == plan.Count && a.Arg < len(in) {
		return column.Int
	}
	switch t, f := in[a.Arg], a.Function; {
	case f == plan.Min, f == plan.Max, (f == plan.First || f == plan.Last) && in[a.Extra] == column.Int,
		f == plan.Sum && t.IsNumber(), f <= plan.Avg && t == column.Interval:
		return t
	case (f == plan.Avg || f >= plan.Variance) && t.IsNumber(), f == plan.Median && t == column.Double,
		f == plan.Percentile && t == column.Double && in[a.Extra] == column.Double:
		return column.Double
	}
	return column.Unknown
}

func blockIsSound(query *plan.Query, block *plan.Block) bool {
	is := func(e *plan.Expr, t column.Type) bool { return e == nil || e.Type == t && exprIsSound(query, block, e) }
	if len(block.Items) == 0 || len(block.Items) > plan.MaxBlockItems || !is(block.Where, column.Bool) ||
		!slices.EqualFunc(block.Select, block.Types(), is) || !is(block.Cause, column.Int) ||
		block.Cause != nil && (!block.Driven || block.Cause.Op != plan.Column || block.Cause.Item != 0) {
		return false
	}
	for i, item := range block.Items {
		w, types := item.Window, item.Source.Types()
		switch windowed := w.Rows != nil || w.Range != nil || w.Slide != nil || w.Reach != nil; {
		case !is(w.Rows, column.Int), !is(w.Range, column.Interval), !is(w.Slide, column.Interval), !is(w.Delay, column.Interval),
			!is(w.Reach, column.Double), w.Reach != nil && !types[w.Field].IsNumber() && !isTime(types[w.Field]),
			slices.ContainsFunc(w.Partition, func(index int) bool { return index >= len(types) }),
			(windowed || w.Delay != nil) && !item.Source.IsStream(),
			block.Driven && i == 0 && (windowed || item.Outer || !item.Source.IsStream()),
			item.Outer && !block.Driven, !is(item.On, column.Bool),
			item.On != nil && (!item.Outer || item.On.Items()>>(i+1) != 0):
			return false
		}
	}
	return true
}
