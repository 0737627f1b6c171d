package ruletest

import (
	"errors"
	"fmt"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/queries/plan"
)

// A trial is one run of a test.
type trial struct {
	*Test
	machine *machine.Machine
	now     int64
	checked map[string]*expectation // by query, as the next
	results map[string][]result
	failed  []string // the checked queries that passed a limit
	late    []string
}

// Run runs the test, and returns what differs from what it expects, as indented lines; "" if it passes.
// The error is for a test that could not be run, such as a bad row in a table's file.
func (t *Test) Run() (difference string, err error) {
	rules, problems := catalog.FromRules(t.file.Rules()) // a machine takes its catalog over
	if rules == nil {
		return "", problems
	}
	r := &trial{Test: t, now: t.start, checked: map[string]*expectation{}, results: map[string][]result{}}
	for i, e := range t.expected {
		r.checked[e.query] = &t.expected[i]
	}
	r.machine, err = machine.New(rules, machine.Options{Now: func() time.Time { return time.Unix(0, r.now) }, Deliver: r.keep, Retire: r.retire})
	if err != nil {
		return "", err
	}
	for _, in := range t.instances {
		if err := r.machine.AddInstances(in.template, in.names, in.row); err != nil {
			return "", fmt.Errorf("%s: %w", t.Defined, err)
		}
	}
	if err := r.play(); err != nil {
		return "", err
	}
	return r.difference(), nil
}

func (r *trial) play() error {
	ahead := r.timesAhead()
	for _, a := range r.arrivals {
		if a.at > r.now {
			if err := r.moveTo(a.at, a.at-1, ahead); err != nil {
				return err
			}
		}
		source := r.machine.Source(a.source)
		in := machine.Input{Source: source, Rows: column.NewBatch(source.Schema.Types()...)}
		if in.Rows.AppendValues(a.values...); a.deletes {
			in.Deletes = []bool{true}
		}
		if r.machine.Push(in).Late > 0 {
			r.late = append(r.late, fmt.Sprintf("the row at %s came late for %q", a.place, a.source))
		}
		if times := ahead[a.source]; len(times) > 0 {
			ahead[a.source] = times[1:]
		}
	}
	return r.moveTo(r.until+arrivalGrain-1, r.until, nil)
}

// timesAhead returns, for each row of each event-time stream, the least time of it and the rows that follow it.
func (r *trial) timesAhead() map[string][]int64 {
	ahead := map[string][]int64{}
	for _, a := range r.arrivals {
		if s := r.machine.Source(a.source).Stream; s != nil && s.Time != plan.NoTime {
			ahead[a.source] = append(ahead[a.source], a.values[s.Time].Int())
		}
	}
	for _, times := range ahead {
		for i := len(times) - 2; i >= 0; i-- {
			times[i] = min(times[i], times[i+1])
		}
	}
	return ahead
}

// moveTo sets the wall clock, and closes the instants of event time up to another time, so that what came earlier is
// evaluated before a table next changes.
func (r *trial) moveTo(now, closed int64, ahead map[string][]int64) error {
	var err error
	if r.now == r.start {
		err = r.advance(r.start, ahead) // the first instant to close is a query's first
	}
	r.now = now
	err = errors.Join(err, r.advance(closed, ahead))
	r.machine.Tick()
	return err
}

// advance stops short of the rows that are yet to come, and so makes none late.
func (r *trial) advance(closed int64, ahead map[string][]int64) error {
	for _, source := range r.machine.Sources() {
		to := closed
		if times := ahead[source.Name]; len(times) > 0 {
			to = min(to, times[0]-1)
		}
		if to < r.start {
			continue
		}
		if _, err := r.machine.Advance(source, to); err != nil && !errors.Is(err, machine.ErrNoEventTime) {
			return err
		}
	}
	return nil
}

func (r *trial) keep(batch *engine.Results) {
	for _, given := range batch.List {
		q := batch.Query(given.Query)
		if e := r.checked[q.Name]; e != nil {
			r.results[q.Name] = append(r.results[q.Name], result{
				id: string(q.InstanceID(given.Instance)), instant: roundDown(given.Instant, e.grain), removed: given.Removed,
				values: batch.Rows.Row(int(given.Row)),
			})
		}
	}
}

func (r *trial) retire(gone engine.Retirement) {
	if gone.Cause != engine.Failed || r.checked[gone.Query.Name] == nil {
		return
	}
	what := gone.Query.Name
	if id := gone.Query.InstanceID(gone.Instance); len(id) > 0 {
		what += fmt.Sprintf(": the instance %q", id)
	}
	r.failed = append(r.failed, fmt.Sprintf("%s failed at %s: %s", what, formatTime(gone.Instant, r.start), gone.Reason))
}
