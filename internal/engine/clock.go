package engine

import (
	"slices"

	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/window"
)

// advance runs every clock as far as its streams allow.
func (e *Engine) advance() {
	for _, c := range e.graph.Clocks {
		limit := e.limit(c)
		if !c.Started {
			first := e.firstInstant(c, limit)
			if first == unknown {
				continue
			}
			start(c, first)
		}
		if e.watch != nil {
			limit = min(limit, e.watch.At-1)
		}
		if clear(e.idle); len(e.muted) > 0 && c.At < limit {
			e.endBriefMutes(c)
		}
		for c.At < limit {
			e.span(c, limit)
		}
	}
}

// startFresh starts the clocks that registering has just made, where their streams are under way.
// A query then begins at the first instant that is still open.
func (e *Engine) startFresh() {
	for _, c := range e.graph.Clocks {
		if !c.Fresh {
			continue
		}
		c.Fresh = false
		if limit := e.limit(c); limit != unknown && e.firstInstant(c, limit) != unknown {
			start(c, limit+1)
		}
	}
}

func start(c *compile.Clock, first int64) {
	c.Started, c.At = true, first-1
	advanceWindows(c)
}

func advanceWindows(c *compile.Clock) {
	for _, step := range c.Steps {
		if step.Family != nil {
			for _, item := range step.Family.Items {
				item.Reader.Advance(c.At)
			}
		}
	}
}

// firstInstant returns the instant at which a clock that has been waiting starts, if that is known yet.
// It depends on the streams alone, so that a query's first instant is the same whoever shares its clock.
func (e *Engine) firstInstant(c *compile.Clock, limit int64) int64 {
	first := int64(window.Never)
	for _, s := range c.Streams {
		first = min(first, e.inputs[s].first)
	}
	switch {
	case e.options.Replay:
		return e.firstOfReplay(c)
	case limit == unknown:
		return unknown
	case e.inPast && len(c.Streams) > 0 && !e.isOnEventTime(c):
		// When the engine had its first tick depends on the other queries' streams.
		if first <= limit {
			return first - 1
		}
		return unknown
	case first <= limit:
		return first
	case !e.isOnEventTime(c):
		return limit + 1
	case first == window.Never && !slices.ContainsFunc(c.Streams, e.hasWaitingRows):
		// Its streams were advanced, or are idle, and no row is on its way.
		return limit
	}
	return unknown
}

func (e *Engine) hasWaitingRows(s *compile.Source) bool {
	r := e.inputs[s].reorder
	return r != nil && r.Waiting() > 0
}

// limit returns the last instant that has closed for all of a clock's streams.
func (e *Engine) limit(c *compile.Clock) int64 {
	if e.replay.finished {
		return c.Until
	}
	limit := e.replay.until
	for _, s := range c.Streams {
		limit = min(limit, e.closed(e.inputs[s]))
	}
	switch {
	case len(c.Streams) > 0:
		if end, areOver := e.limitWhenOver(c); areOver {
			return end
		}
		return limit
	case e.isOnEventTime(c):
		return min(limit, window.Earlier(e.replay.reach, 1))
	}
	return min(limit, e.arrival)
}

// closed returns the last instant at which no more rows of a stream can come.
func (e *Engine) closed(in *input) int64 {
	if in.reorder == nil {
		return e.arrival
	}
	if in.ended {
		// It falls silent, but only as far as the other inputs show that time has passed.
		return window.Earlier(max(in.latest, e.replay.reach), 1)
	}
	if watermark, started := in.reorder.Watermark(); started {
		return watermark - 1
	}
	return unknown
}
