package compile

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// laneColumn and positionColumn return the hidden columns that follow a source's own. Only a node's output has lanes.
func (s *Source) laneColumn() int     { return len(s.SteM.Rows().Columns) - 2 }
func (s *Source) positionColumn() int { return len(s.SteM.Rows().Columns) - 1 }

func (s *Source) isStream() bool {
	return s.Stream != nil || s.Node != nil && s.Node.plan.IsStream()
}

// relationSpec returns the window that holds a relation's current rows.
func (s *Source) relationSpec() window.Spec {
	spec := window.Spec{Rows: window.NoLimit, Range: window.NoLimit, Relation: true, Prompt: s.Table != nil}
	if s.Table != nil && len(s.Table.Key) > 0 {
		spec.Key, spec.Rows = s.Table.Key, 1
		return spec
	}
	keys := s.positionColumn()
	isGroup := s.Node != nil && s.Node.plan.Operator == plan.Group
	if isGroup {
		keys = s.Node.plan.Keys
	}
	for c := range keys {
		spec.Key = append(spec.Key, c)
	}
	if isGroup {
		spec.Key, spec.Rows = append(spec.Key, s.laneColumn()), 1
	}
	return spec
}

// windowSpec returns the window that an item takes of a source, for one row of parameters.
func (s *Source) windowSpec(w *plan.Window, params []column.Value) window.Spec {
	if !s.isStream() {
		return s.relationSpec()
	}
	spec := window.Spec{Rows: limit(w.Rows, params), Range: limit(w.Range, params)}
	switch {
	case w.Delay != nil:
		spec.Delay = limit(w.Delay, params)
	case w.Slide != nil:
		if spec.Slide, spec.Periodic = limit(w.Slide, params), w.Periodic; spec.Slide == 0 {
			spec.Range = 0
		}
	case w.Reach != nil:
		spec.OnField, spec.Field, spec.Reach = true, w.Field, constant(w.Reach, params).Double()
	}
	if spec.Rows != window.NoLimit || spec.OnField {
		if spec.Key = w.Partition; s.Node != nil {
			spec.Key = append(slices.Clip(spec.Key), s.laneColumn())
		}
	}
	return spec
}

// limit returns the value of a window's limit. One that is NULL or negative admits nothing.
func limit(e *plan.Expr, params []column.Value) int64 {
	if e == nil {
		return window.NoLimit
	}
	return max(constant(e, params).Int(), 0)
}

func constant(e *plan.Expr, params []column.Value) column.Value {
	return expr.Fold(e.With(params)).Value
}
