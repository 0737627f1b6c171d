package bench

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/stats"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// StepRows is the number of rows in one step of a race.
const StepRows = 1000

// A policy that cannot move its anchors may be a thousand times slower than one that can. It then gets only
// the first rows of a step: enough for this much work, and no fewer than this.
const stepWork, fewestStepRows = 200_000, 4

// A Step is what some rows cost.
type Step struct {
	Rows  int
	Nanos int64
	Work  uint64 // predicates evaluated, and tuples that probed
}

// A Track is the steps of one policy.
type Track []Step

// Sum adds the steps up.
func (t Track) Sum() (sum Step) {
	for _, s := range t {
		sum = Step{sum.Rows + s.Rows, sum.Nanos + s.Nanos, sum.Work + s.Work}
	}
	return sum
}

// NanosPerRow is the cost by the clock.
func (s Step) NanosPerRow() float64 { return float64(s.Nanos) / float64(s.Rows) }

// WorkPerRow is the cost by count. It leaves out sampling and filing.
func (s Step) WorkPerRow() float64 { return float64(s.Work) / float64(s.Rows) }

// A Race is the course of each policy through a flip. Best is the static policy over the query written in each
// phase's best order.
type Race struct {
	Adaptive, Lottery, Static, Best Track
	PhaseSteps                      int
}

// Clock returns a monotonic clock in nanoseconds.
func Clock() func() int64 {
	start := time.Now()
	return func() int64 { return int64(time.Since(start)) }
}

// Race gives each step's rows to an engine under each policy in turn, with no parsing, and checks their results.
// With no clock the engines go by their estimates, and a seed gives the same work every time.
func (f *Flip) Race(phaseRows int, seed uint64, clock func() int64) (*Race, error) {
	race := &Race{PhaseSteps: phaseRows / StepRows}
	var failure error
	enter := func(policy eddy.Policy, route int, track *Track) *runner {
		r := &runner{Engine: engine.New(engine.Options{Policy: policy, Seed: seed, Nanos: clock}), policy: policy, clock: clock, track: track}
		failure = errors.Join(failure, r.define(f, route))
		return r
	}
	runners := []*runner{enter(eddy.Adaptive, 0, &race.Adaptive), enter(eddy.Lottery, 0, &race.Lottery), enter(eddy.Static, 0, &race.Static)}
	var routes []*runner
	for route := range slices.Max(f.best) + 1 {
		routes = append(routes, enter(eddy.Static, route, &race.Best))
	}
	if failure != nil {
		return nil, failure
	}
	runtime.GC()

	rows, draws := column.NewBatch(runners[0].stream.Types()...), rowDraws()
	var values []column.Value
	var results [StepRows + 1]int // of the first so many rows
	for step := range len(f.best) * race.PhaseSteps {
		phase := step / race.PhaseSteps
		rows.Reset()
		for i := range StepRows {
			values, results[i+1] = f.row(phase, draws, append(values[:0], column.TimestampValue(int64(step*StepRows+i)*1e6)))
			results[i+1] += results[i]
			rows.AppendValues(values...)
		}
		// Whichever comes first finds the caches cold, so the order is drawn.
		turn := append(slices.Clip(runners), routes[f.best[phase]])
		draws.Shuffle(len(turn), func(i, j int) { turn[i], turn[j] = turn[j], turn[i] })
		for _, r := range turn {
			if err := r.step(rows, results[:]); err != nil {
				return nil, fmt.Errorf("%s, step %d: %w", f.Name, step, err)
			}
		}
	}
	return race, nil
}

// The adaptive policy is to come within NearBest times the best route's cost, within RecoveryRows of a flip.
const (
	NearBest     = 1.5
	RecoveryRows = 50_000
)

// OverBest returns a track's time over the best route's in one phase, from [RecoveryRows] on. It is the median
// over stretches that are long enough to hold their share of sampling, so that a pause of the process counts for little.
func (r *Race) OverBest(t Track, phase int) float64 {
	const stretch = 25 // steps
	var ratios []float64
	for i, end := phase*r.PhaseSteps+RecoveryRows/StepRows, (phase+1)*r.PhaseSteps; i < end; i += stretch {
		to := min(i+stretch, end)
		ratios = append(ratios, t[i:to].Sum().NanosPerRow()/r.Best[i:to].Sum().NanosPerRow())
	}
	slices.Sort(ratios)
	return (ratios[(len(ratios)-1)/2] + ratios[len(ratios)/2]) / 2
}

// WorstOverBest is that for the track's worst phase.
func (r *Race) WorstOverBest(t Track) (worst float64) {
	for phase := range len(t) / r.PhaseSteps {
		worst = max(worst, r.OverBest(t, phase))
	}
	return worst
}

// Recovery returns the most rows after any flip until a track's work stays within [NearBest] times that of the best
// route. One that never gets there takes a whole phase.
func (r *Race) Recovery(t Track) (rows int) {
	for i := r.PhaseSteps; i < len(t); i++ {
		if t[i].WorkPerRow() > NearBest*r.Best[i].WorkPerRow() {
			rows = max(rows, (i%r.PhaseSteps+1)*StepRows)
		}
	}
	return rows
}

// A runner is one engine in a race.
type runner struct {
	*engine.Engine
	policy eddy.Policy
	clock  func() int64
	stream *plan.Stream
	track  *Track

	results, work uint64 // so far
}

func (r *runner) define(f *Flip, route int) error {
	rules, problems := catalog.Parse("rules.yaml", f.rules(route), ".")
	if rules == nil {
		return problems
	}
	r.Tick(window.Never)
	var err error
	for _, s := range rules.Sources {
		if s.Table == nil {
			r.stream, err = s.Stream, errors.Join(err, r.AddStream(s.Stream))
			continue
		}
		rows := column.NewBatch(s.Table.Types()...)
		f.table(rows)
		err = errors.Join(err, r.AddTable(s.Table))
		r.Change(s.Table, rows, nil)
	}
	query, groups := rules.Queries[0].TakePlan()
	err = errors.Join(err, r.AddQuery(query))
	for _, instances := range groups {
		err = errors.Join(err, r.AddInstances(instances))
	}
	r.Tick(window.Never) // which builds the indexes
	return err
}

// share returns the rows of a step that the runner is to take.
func (r *runner) share(rows *column.Batch) *column.Batch {
	if r.policy == eddy.Adaptive || len(*r.track) == 0 {
		return rows
	}
	last := (*r.track)[len(*r.track)-1].WorkPerRow()
	if last*StepRows <= stepWork {
		return rows
	}
	few := column.NewBatch(rows.Types()...)
	for row := range max(int(stepWork/last), fewestStepRows) {
		few.AppendRow(rows, row)
	}
	return few
}

func (r *runner) step(rows *column.Batch, results []int) error {
	rows = r.share(rows)
	step := Step{Rows: rows.Len}
	if r.clock == nil {
		r.Push(r.stream, rows)
	} else {
		start := r.clock()
		r.Push(r.stream, rows)
		step.Nanos = r.clock() - start
	}
	now := r.Stats()
	if got := int(now.Results - r.results); got != results[step.Rows] {
		return fmt.Errorf("the %v policy gave %d results, and the rows were made to give %d", r.policy, got, results[step.Rows])
	}
	work := now.Routing.Evaluated
	for _, m := range now.Modules {
		if m.Kind == stats.Probe {
			work += m.TuplesIn
		}
	}
	step.Work, r.results, r.work = work-r.work, now.Results, work
	*r.track = append(*r.track, step)
	return nil
}
