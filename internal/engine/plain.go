package engine

import (
	"math"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/compile"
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
		budget := tooManyResults
		if to-from == 1 {
			budget = math.MaxInt
		}
		// Plain filters keep no state, so rows that give too much can be tried again in smaller steps.
		results, finished := e.routePlain(in.source.Plain, column.Selection{Batch: rows, From: from}, instants[from:to], budget)
		for _, step := range in.source.Plain {
			if step.Node != nil && finished {
				e.flush(step.Node)
			} else if step.Node != nil {
				step.Node.Buffer.Reset()
			}
		}
		if in.pace = e.repace(in.pace, results); finished {
			from = to
		}
	}
}

func (e *Engine) routePlain(steps compile.Steps, rows column.Selection, instants []int64, budget int) (results int, finished bool) {
	p := e.graph.Projector()
	p.Budget, p.Watch = budget, false
	for _, step := range steps {
		if f := step.Family; f != nil {
			f.Index.Settle()
			p.Family = f
			e.tuples.Begin(eddy.Driving, 0, len(f.Items), rows, instants)
			if !f.Index.Route(&e.tuples, p) {
				break
			}
		}
	}
	return budget - p.Budget, p.Budget >= 0
}
