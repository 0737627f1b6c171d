package engine

import (
	"math"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/window"
)

// span evaluates the next instants of a clock, up to limit at most.
func (e *Engine) span(c *compile.Clock, limit int64) {
	span := emit.Span{After: c.At, To: max(min(limit, reach(c, max(c.Pace, 1))), c.At+1), Work: &e.ordering}
	idle := !slices.ContainsFunc(c.Streams, func(s *compile.Source) bool { return s.SteM.Count(span.After, span.To) > 0 })
	if !idle {
		clear(e.idle)
	}
	// Where spans end decides how the results of nodes interleave. So one in which nothing happens must not move later ones.
	isEmpty := e.options.Repeatable && idle && reach(c, 1) > span.To
	if !isEmpty && e.options.Repeatable && e.options.Busy != nil {
		e.options.Busy()
	}
	p := e.graph.Projector()
	p.Budget = math.MaxInt
	for _, step := range c.Steps {
		switch {
		case *step.Until() <= span.After:
			if step.Node != nil {
				step.Node.Reset()
			}
		case step.Family != nil:
			e.contain(step.Family, span.After, span.To)
		default:
			e.flush(step.Node, span, idle)
		}
	}
	if c.At = span.To; !isEmpty {
		c.Pace = e.repace(c.Pace, math.MaxInt-p.Budget)
	}
	e.unweighed += math.MaxInt - p.Budget
	e.retireDue(&c.Cutoffs, c.At)
	for _, s := range c.Reads {
		s.SteM.Evict(&e.eviction)
		for _, d := range s.Disks {
			d.Evict()
		}
	}
}

// reach returns an instant up to which no step of a clock has more than about n things to do, or comes to its end.
func reach(c *compile.Clock, n int) int64 {
	to, next := int64(window.Never), int64(unknown)
	for _, step := range c.Steps {
		if until := *step.Until(); until > c.At {
			to = min(to, until)
		} else {
			continue
		}
		if f := step.Family; f != nil {
			for i, item := range f.Items {
				if f.Behind {
					return c.At + 1
				} else if f.Starts(i) {
					to = min(to, item.Reader.Reach(c.At, n))
				}
				if item.Disk != nil && f.Starts(i) && f.Index.Members() > 0 {
					to = min(to, item.Disk.Reach(c.At, n))
				}
			}
		} else if step.Node.Scheduler != nil {
			to = min(to, step.Node.Scheduler.Reach(c.At, n))
		}
		// Boundaries that are skipped now may be wanted from the next event on.
		if step.Node != nil && step.Node.Boundaries() != nil && n > 1 {
			if next == unknown {
				next = reach(c, 1)
			}
			to = min(to, step.Node.Boundaries().Stride(next, n))
		}
	}
	return to
}

// flush runs a node over what its blocks have given it, and passes the output on.
func (e *Engine) flush(n *compile.Node, span emit.Span, idle bool) {
	if n.IsIdle() {
		return
	}
	if out := n.Run(span); n.Output != nil {
		e.derive(n, out)
	} else {
		if idle && n.HasSlides() {
			e.countIdle(out)
		}
		e.publish(n, out)
	}
	n.Reset()
}

// derive builds a node's output into its SteM, each row with its lane.
func (e *Engine) derive(n *compile.Node, out *emit.Buffer) {
	width := n.Width()
	e.derived.Columns = emit.Extend(e.derived.Columns, width+1)
	lanes := &e.derived.Columns[width]
	lanes.Reset(column.Int)
	e.events.Reset()
	e.removes = e.removes[:0]
	for _, r := range out.List {
		e.events.Add(int(r.Row), r.Instant)
		lanes.AppendWord(uint64(r.Instance))
		e.removes = append(e.removes, r.Removed)
	}
	for c := range width {
		e.derived.Columns[c].Gather(&out.Rows.Columns[c], e.events.Rows)
	}
	n.Output.SteM.Build(column.Selection{Batch: &e.derived}, e.events.Instants, e.removes)
}

func (e *Engine) publish(n *compile.Node, out *emit.Buffer) {
	e.silence(out)
	if e.cut(out); len(out.List) == 0 {
		return
	}
	if n.IsOnce() {
		e.fired = append(e.fired, out.List...)
	}
	e.deliverRows(e.show(n, out).Rows, out.List)
}

func (e *Engine) deliverRows(rows *column.Batch, list []Result) {
	if e.published += uint64(len(list)); e.options.Publish != nil && len(list) > 0 {
		e.results.Rows, e.results.List = rows, list
		e.options.Publish(&e.results)
	}
}

// show returns a root's output without the columns that only its operators need.
func (e *Engine) show(n *compile.Node, out *emit.Buffer) *Results {
	e.shown = column.Batch{Len: out.Rows.Len, Columns: out.Rows.Columns[:n.Width()]}
	e.results.Rows, e.results.List = &e.shown, out.List
	return &e.results
}
