package engine

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// What is here lets a caller work out why a query does what it does. None of it changes any result.

// Inspect is [compile.Graph.Inspect] for an instance that is running.
func (e *Engine) Inspect(q *Query, instance uint32, p *plan.Query, params []column.Value) *compile.Use {
	return e.graph.Inspect(q.compiled, int32(instance), p, params)
}

// Cutoff returns the instant from which a running instance has no results, and why; or [window.Never].
func (q *Query) Cutoff(instance uint32) (cutoff int64, cause Cause, reason string) {
	if int(instance) >= len(q.fates) {
		return window.Never, 0, ""
	}
	return q.fates[instance].cutoff, q.fates[instance].cause, q.reasons[int32(instance)]
}

// Waiting passes on a stream's rows up to an instant that still wait for its watermark.
func (e *Engine) Waiting(s *compile.Source, to int64, receive window.Receiver) {
	if r := e.inputs[s].reorder; r != nil {
		r.Peek(to, receive)
	}
}

// FirstInstant returns the instant of a stream's first row that is in order, or [window.Never].
func (e *Engine) FirstInstant(s *compile.Source) int64 { return e.inputs[s].first }

// A Watch halts a replay's clocks just before an instant.
type Watch struct {
	At int64
	// Given is told of each batch of a stream or a table, and which of its rows are late. It must not call the engine.
	Given func(source plan.Source, rows *column.Batch, instants []int64, late []int32)
}

// SetWatch sets the watch, or with nil lets the clocks run on.
func (e *Engine) SetWatch(w *Watch) {
	e.graph.Settle()
	if e.watch = w; w == nil {
		e.advance()
	}
}
