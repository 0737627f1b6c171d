package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/window"
)

// Limits are what an instance may not pass. One that does fails alone. A zero is the default.
type Limits struct {
	InstantResults int // of one instance in one instant
	// AdvanceResults bounds the results of one instance while its clock advances with no rows,
	// and the rows that a join may give an aggregate in one instant.
	AdvanceResults int
	WaitingRows    int // behind one query's clock
	Memory         int // bytes for all state; 0 is no budget
}

// SetLimits changes the limits, for every query.
func (e *Engine) SetLimits(l Limits) {
	l = Limits{cmp.Or(l.InstantResults, 1_000_000), cmp.Or(l.AdvanceResults, 10_000_000), cmp.Or(l.WaitingRows, 10_000_000), l.Memory}
	e.options.Limits = l
	e.graph.SetLimits(compile.Limits{Results: l.InstantResults, Summarised: l.AdvanceResults})
}

// contain evaluates a family over a span, less the members that explode.
//
// A family keeps no state of its own, so what it gave can be taken back. When a member passes its limit at some instant,
// the routing stops. The instants before that are evaluated again, the member is removed, and the rest follow.
// So everyone's results, the member's earlier ones included, are what they would have been with any batch size.
func (e *Engine) contain(f *compile.Family, after, to int64) {
	for after < to {
		f.Mark()
		excess := e.evaluate(f, after, to)
		if err := f.Err(); err != nil {
			f.Rewind()
			e.failReaders(f, err, after+1)
			excess = nil
		}
		if excess == nil {
			f.CaughtUp()
			return
		}
		f.Rewind()
		e.contain(f, after, excess.Instant-1)
		after = excess.Instant - 1
		e.fail(f, excess, excess.Instant)
	}
}

// fail halts the owners of an excess in a family, and dooms the instances that depend on them.
func (e *Engine) fail(f *compile.Family, x *compile.Excess, cutoff int64) {
	setting := "instant_results"
	if x.Limit != e.options.Limits.InstantResults {
		setting = "advance_results"
	}
	reason := fmt.Sprintf("more than %d rows in one instant; narrow its join or its windows, or raise limits.%s", x.Limit, setting)
	if x.Node.Output != nil {
		lanes := make([]compile.Consumer, len(x.Owners))
		for i, owner := range x.Owners {
			lanes[i] = compile.Consumer{Node: x.Node, Owner: owner}
		}
		depends := e.graph.Dependents(lanes)
		e.eachRunning(func(q *Query, instance int32, _ *compile.Node) {
			if depends(q.compiled, instance) {
				e.doom(q, instance, cutoff, Failed, "what it reads has "+reason)
			}
		})
	}
	for _, owner := range x.Owners {
		if id, instance := owner.Split(); x.Node.Output == nil {
			e.doom(e.queries[id], int32(instance), cutoff, Failed, "it has "+reason)
			e.graph.HaltInstance(e.queries[id].compiled, int32(instance), f)
		} else {
			e.graph.HaltLane(x.Node, owner, f)
		}
	}
	// A removed member is only masked, and would go on being joined.
	f.Index.Purge()
}

// countIdle counts results that boundaries alone have caused, and dooms the instances that have had too many.
func (e *Engine) countIdle(b *emit.Buffer) {
	limit := e.options.Limits.AdvanceResults
	for _, r := range b.List {
		if e.idle[r.Owner()]++; e.idle[r.Owner()] == limit+1 {
			reason := fmt.Sprintf("it has more than %d results while no row came; use a longer SLIDE, "+
				"leave out empty periods with HAVING count(*) > 0, or raise limits.advance_results", limit)
			e.doom(e.queries[r.Query], int32(r.Instance), r.Instant, Failed, reason)
		}
	}
}

// checkWaiting fails the queries for which too many rows of a stream wait on another.
func (e *Engine) checkWaiting(in *input) {
	limit := e.options.Limits.WaitingRows
	if in.source.SteM.Rows().Len <= limit {
		return
	}
	for _, c := range e.graph.Clocks {
		if !slices.Contains(c.Streams, in.source) || in.source.SteM.Count(c.At, window.Never) <= limit {
			continue
		}
		slowest := e.slowest(c)
		if e.closed(e.inputs[slowest]) == e.closed(in) {
			continue
		}
		reason := fmt.Sprintf("more than %d rows of %s wait for %s, which holds its clock back; send it rows, give it an idle time, or raise limits.waiting_rows",
			limit, in.source.Name, slowest.Name)
		e.eachRunning(func(q *Query, instance int32, root *compile.Node) {
			if root.Cutoffs == &c.Cutoffs {
				e.doom(q, instance, c.At+1, Failed, reason)
			}
		})
		e.retireDue(&c.Cutoffs, c.At+1)
	}
}
