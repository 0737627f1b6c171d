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
	for c := range s.positionColumn() {
		spec.Key = append(spec.Key, c)
	}
	return spec
}

// windowSpec returns the window that an item takes of a source, for one row of parameters.
func (s *Source) windowSpec(w *plan.Window, params []column.Value) window.Spec {
	if !s.isStream() {
		return s.relationSpec()
	}
	spec := window.Spec{Rows: limit(w.Rows, params), Range: limit(w.Range, params)}
	if spec.Rows != window.NoLimit {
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
	bound := e.Rewrite(func(part *plan.Expr) *plan.Expr {
		if part.Op != plan.Param {
			return nil
		}
		return plan.NewConst(params[part.Index])
	})
	return max(expr.Fold(bound).Value.Int(), 0)
}
