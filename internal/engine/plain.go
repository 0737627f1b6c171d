package engine

import (
	"math"
	"slices"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/window"
)

// Results are gathered before they are put in order, so the rows taken at once follow the results that they give.
const (
	fewResults     = 1 << 14
	tooManyResults = 1 << 20
)

// repace returns how many rows to take next, after taking some that gave so many results.
func (e *Engine) repace(pace, results int) int {
	if results > 4*fewResults {
		return max(pace/4, 1)
	}
	if results < fewResults {
		return min(max(4*pace, 1), e.options.Batch)
	}
	return pace
}

// filter runs a stream's plain filters over rows as they arrive.
func (e *Engine) filter(in *input, rows *column.Batch, instants []int64) {
	if len(in.source.Plain) == 0 {
		return
	}
	for from := 0; from < len(instants); {
		if instants[from] > e.replay.until {
			from++
			continue
		}
		to := min(from+max(in.pace, 1), len(instants))
		to = from + e.replay.within(instants[from:to])
		expiry := e.nextExpiry(in, instants[from:to])
		if expiry >= 0 {
			to = from + expiry + 1
		}
		if !e.tryPlain(in, column.Selection{Batch: rows, From: from}, instants[from:to]) {
			continue
		}
		watermark := int64(unknown)
		if from = to; expiry >= 0 {
			watermark = window.Earlier(instants[to-1], in.source.Stream.Lateness)
		}
		e.retireDue(&in.source.Cutoffs, watermark)
	}
}

// nextExpiry returns the first of some rows that takes the watermark to a cutoff, or −1. An instance must retire
// just there, or whether it saw a late row would depend on the batches.
func (e *Engine) nextExpiry(in *input, instants []int64) int {
	if in.source.Cutoffs.Len() == 0 {
		return -1
	}
	from, to := window.Later(in.source.Cutoffs.Least(), in.source.Stream.Lateness), e.present(in)
	return slices.IndexFunc(instants, func(t int64) bool { return t >= from && t <= to })
}

// tryPlain routes rows and publishes their results, unless those are too many. Plain filters give the same again,
// so it then asks for fewer rows; or, if there was only one, fails the instances that it was too much for.
func (e *Engine) tryPlain(in *input, rows column.Selection, instants []int64) (finished bool) {
	p, budget := e.graph.Projector(), math.MaxInt
	if len(instants) > 1 {
		budget = min(tooManyResults, e.options.Limits.InstantResults)
	}
	p.Budget, p.Watch, p.Excess, finished = budget, false, nil, true
	for _, step := range in.source.Plain {
		if f := step.Family; f != nil && finished {
			f.Index.Settle()
			p.Family = f
			e.tuples.Begin(eddy.Driving, 0, len(f.Items), rows, instants)
			if f.Index.Route(&e.tuples, p) {
				p.Excess = f.Census()
			}
			finished = p.Budget >= 0 && p.Excess == nil
		}
	}
	for _, step := range in.source.Plain {
		if step.Node != nil && finished {
			e.flush(step.Node, emit.Span{Work: &e.ordering}, false)
		} else if step.Node != nil {
			step.Node.Reset()
		}
	}
	if in.pace = e.repace(in.pace, budget-p.Budget); p.Budget < 0 {
		in.pace = max(len(instants)/4, 1)
	}
	if x := p.Excess; x != nil {
		e.fail(p.Family, x, x.Instant)
		for _, owner := range x.Owners {
			if id, instance := owner.Split(); e.queries[id].isRunning(int32(instance)) {
				e.retire(e.queries[id], int32(instance), x.Instant, e.queries[id].fates[instance].cause)
			}
		}
	}
	return finished
}
