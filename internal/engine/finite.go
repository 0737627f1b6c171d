package engine

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// A finite stream gets all of its rows before the engine's first tick, or none at all. It is then over, and holds no
// clock back. A clock whose streams are all over follows arrival time, like one that has no streams.

// Recite gives a finite stream some rows, less those before an instant. No row to come is before the watermark.
func (e *Engine) Recite(s *plan.Stream, rows *column.Batch, from, watermark int64) {
	e.graph.Settle()
	in := e.inputs[e.graph.Source(s)]
	for row := range rows.Len {
		if instant := window.Clamp(rows.Columns[s.Time].Int(row)); instant >= from {
			in.reorder.Hold(rows, row, instant)
			in.latest = max(in.latest, instant)
		}
	}
	e.eddy.Age(rows.Len)
	e.unweighed += rows.Len
	e.raise(in, window.Clamp(watermark))
	e.advance()
	e.checkWaiting(in)
	e.keepBudget()
}

// Conclude says that a finite stream has no more rows.
func (e *Engine) Conclude(s *plan.Stream) { e.Advance(s, window.Never) }

// ExpectClose says that the engine is to end with [Engine.Close], so no time passes after its finite streams.
func (e *Engine) ExpectClose() { e.willClose = true }

func isFinite(s *compile.Source) bool { return s.Stream != nil && s.Stream.Finite }

// limitWhenOver returns how far a clock can go, if all its streams are over.
func (e *Engine) limitWhenOver(c *compile.Clock) (limit int64, areOver bool) {
	limit = unknown
	for _, s := range c.Streams {
		in := e.inputs[s]
		if !isFinite(s) || e.closed(in) < window.Clamp(window.Never) {
			return 0, false
		}
		limit = max(limit, in.latest)
	}
	if e.willClose {
		return limit, true
	}
	return max(limit, e.arrival), true
}
