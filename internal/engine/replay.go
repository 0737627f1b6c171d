package engine

import (
	"slices"

	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// replay is what is known about the extent of a recording. Event time and arrival time are reckoned apart.
type replay struct {
	first        int64 // the first instant of event time
	firstArrival int64
	reach        int64 // tables and ended streams are complete before this
	last         int64 // the greatest timestamp of all, once finished
	until        int64
	finished     bool
}

// within returns how many of some instants come before the first that is past the end.
func (r *replay) within(instants []int64) int {
	if r.until != window.Never {
		if i := slices.IndexFunc(instants, func(t int64) bool { return t > r.until }); i >= 0 {
			return i
		}
	}
	return len(instants)
}

// NeedsFirstInstant reports whether any query has a result at its first instant that no row of a stream causes.
func (e *Engine) NeedsFirstInstant() bool {
	e.graph.Settle()
	return e.graph.NeedsFirstInstant()
}

// Begin tells a replay its first instant, which event-time clocks wait for: the earliest timestamp of any row
// that is not late. Unless [Engine.NeedsFirstInstant], [Dawn] will do.
func (e *Engine) Begin(first int64) {
	e.graph.Settle()
	if e.replay.first == unknown {
		e.replay.first = max(first, Dawn)
	}
	e.advance()
}

// StopAt makes a replay end at an instant, and not where its input does. It comes before any row, or just before
// Finish, to cut the input short.
func (e *Engine) StopAt(until int64) { e.replay.until = window.Clamp(until) }

// Reach tells a replay that some input has a timestamp of t or later, and that every change of a table before t
// has been given. Ended streams, and queries over tables alone, can then advance.
func (e *Engine) Reach(t int64) {
	e.graph.Settle()
	e.replay.reach = max(e.replay.reach, window.Clamp(t))
	e.advance()
}

// EndStream tells a replay that a stream has no more rows.
func (e *Engine) EndStream(s *plan.Stream) {
	e.graph.Settle()
	e.inputs[e.graph.Source(s)].end()
	e.advance()
}

func (in *input) end() {
	if in.ended = true; in.reorder != nil {
		in.reorder.Flush(in.receive)
	}
}

// Finish ends a replay, and runs every clock to the end of the input.
func (e *Engine) Finish() {
	e.graph.Settle()
	r := &e.replay
	for _, s := range e.graph.Sources {
		in := e.inputs[s]
		in.end()
		r.last = max(r.last, in.latest)
	}
	if r.first == unknown {
		r.first = Dawn
	}
	if r.firstArrival == unknown {
		r.firstArrival = e.arrival
	}
	r.last, r.finished = max(r.last, r.first), true
	e.graph.SetHorizons(e.horizon, r.until == window.Never)
	e.advance()
}

// isOnEventTime reports whether a clock follows any timestamps. One with no streams does in a replay that has some.
func (e *Engine) isOnEventTime(c *compile.Clock) bool {
	timed := func(s *compile.Source) bool {
		return s.Stream != nil && s.Stream.Time != plan.NoTime || s.Table != nil && s.Table.Time != plan.NoTime
	}
	if len(c.Streams) == 0 {
		return e.options.Replay && slices.ContainsFunc(e.graph.Sources, timed)
	}
	return slices.ContainsFunc(c.Streams, timed)
}

// reckon combines, for the kinds of time that a clock follows, a value in event time and one in arrival time.
func (e *Engine) reckon(c *compile.Clock, event, arrival int64, combine func(a, b int64) int64) int64 {
	switch {
	case !e.isOnEventTime(c):
		return arrival
	case slices.ContainsFunc(c.Streams, func(s *compile.Source) bool { return s.Stream.Time == plan.NoTime }):
		return combine(event, arrival)
	}
	return event
}

func (e *Engine) firstOfReplay(c *compile.Clock) int64 {
	return e.reckon(c, e.replay.first, e.replay.firstArrival, func(a, b int64) int64 { return min(a, b) })
}

// horizon returns the last instant that a clock evaluates in a replay that has finished.
func (e *Engine) horizon(c *compile.Clock) int64 {
	if e.replay.until != window.Never {
		return e.replay.until
	}
	return e.reckon(c, e.replay.last, e.arrival, func(a, b int64) int64 { return max(a, b) })
}
