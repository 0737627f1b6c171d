package why

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/queries/plan"
)

// replayBudget is for a trial that nothing waits for.
const replayBudget = 50 * liveBudget

// ErrNoEventTime is wrapped by the error for asking what happened at a time, of rows that have none.
var ErrNoEventTime = errors.New("has no time column, so no time names its rows")

// A Witness watches a replay, to tell what one query does at one instant. The replay must end at that instant,
// and the machine must give the Witness its results and retirements.
//
// The clocks are halted just before the instant while the input is read. The steps come from a trial there,
// and the verdict from the engine, once it has been let run on.
type Witness struct {
	Query, ID string
	At        int64

	machine *machine.Machine
	in      *instance
	results *emit.Buffer
	retired int64 // when the instance did

	rows          []arrival // of the instant, if a plain filter is to see them
	late          []arrival
	onTime, lost  int
	before, after int64 // the nearest instants with rows
	last          int64 // of any source
}

// Watch comes before any row. The error wraps [machine.ErrNoQuery] or one of this package's.
func (w *Witness) Watch(m *machine.Machine) error {
	w.machine, w.before, w.after, w.last = m, math.MinInt64, math.MaxInt64, math.MinInt64
	return m.Examine(w.Query, func(s *machine.Subject) (err error) {
		if w.in, err = findInstance(s, w.ID, replayBudget); err != nil {
			return err
		}
		timed := func(source plan.Source) bool { return timeColumn(source) != plan.NoTime }
		if i := slices.IndexFunc(s.Sources, plan.Source.IsStream); i >= 0 && !slices.ContainsFunc(s.Sources, timed) {
			return fmt.Errorf("the stream %q %w", s.Sources[i].(*plan.Stream).Name, ErrNoEventTime)
		}
		w.in.inspect() // a plain filter may have retired by the end
		s.Engine.SetWatch(&engine.Watch{At: w.At, Given: w.given})
		return nil
	})
}

func timeColumn(source plan.Source) int {
	switch source := source.(type) {
	case *plan.Stream:
		return source.Time
	case *plan.Table:
		return source.Time
	}
	return plan.NoTime
}

func (w *Witness) given(source plan.Source, rows *column.Batch, instants []int64, late []int32) {
	if timeColumn(source) == plan.NoTime || len(instants) == 0 {
		return
	}
	if w.last = max(w.last, slices.Max(instants)); !slices.Contains(w.in.Sources, source) {
		return
	}
	stream, _ := source.(*plan.Stream)
	for row, instant := range instants {
		switch _, isLate := slices.BinarySearch(late, int32(row)); {
		case instant < w.At:
			w.before = max(w.before, instant)
		case instant > w.At:
			w.after = min(w.after, instant)
		case w.in.Plain:
			w.rows, w.onTime = append(w.rows, arrival{stream, rows.Row(row), instant}), w.onTime+1
			w.lost += int(column.BoolWord(isLate))
		case !isLate:
			w.onTime++
		default:
			if w.lost++; len(w.late) < mostRows {
				w.late = append(w.late, arrival{stream, rows.Row(row), instant})
			}
		}
	}
}

// Deliver is for [machine.Options].
func (w *Witness) Deliver(results *engine.Results) {
	for _, r := range results.List {
		if r.Instant != w.At || r.Instance != w.in.number || r.Query != w.in.running.ID {
			continue
		}
		if w.results == nil {
			w.results = newBuffer(results.Rows.Types())
		}
		w.results.Rows.AppendRow(results.Rows, int(r.Row))
		w.results.Add(0, r.Instant, r.Removed)
	}
}

// Retire is for [machine.Options].
func (w *Witness) Retire(r engine.Retirement) {
	if w.in != nil && r.Query == w.in.running && r.Instance == w.in.number {
		w.retired = r.Instant
	}
}

// Answer comes after the replay.
func (w *Witness) Answer() (a *Answer, err error) {
	err = w.machine.Examine(w.Query, func(s *machine.Subject) error {
		a = w.answer(s.Engine)
		return nil
	})
	return a, err
}

func (w *Witness) answer(e *engine.Engine) *Answer {
	in := w.in
	a := in.newAnswer(w.At)
	a.Late = w.lost > 0
	for _, row := range w.late {
		one := column.NewBatch(row.stream.Types()...)
		one.AppendValues(row.row...)
		a.Steps = append(a.Steps, Step{Stage: "late", Text: "row of " + row.stream.Name, Outcome: Fail, Detail: rowText(namesOf(row.stream.Columns), one, 0)})
	}
	o := w.follow()
	e.SetWatch(nil)
	if end := w.ended(); w.results == nil && end.cause != "" {
		o = outlook{tale: end}
	}
	a.Steps = append(a.Steps, o.steps...)
	if o.teller != nil && o.doubt == "" && !w.agreesWith(o.results) {
		o.cause, o.waits = "", ""
		a.Steps = append(a.Steps, Step{Stage: "…", Outcome: Info, Detail: "these steps do not account for the engine's results, so they cannot tell why"})
	}
	subject := "At " + a.At + ", " + in.name()
	switch nearest := w.nearest(); {
	case w.results != nil:
		a.Verdict, a.Summary = GivesResult, sentence(subject, " gave ", in.report(a, w.results))
	case o.teller != nil && o.waits != "":
		a.Verdict, a.Summary = Waiting, sentence(subject, " gave no result yet, because ", o.waits)
	case w.onTime == 0 && w.lost > 0 && !in.Plain:
		a.Summary = sentence(subject, " gave no result, because ", count(w.lost, "row"), " with that time came late, after later ones; lateness on the stream or --sort admits late rows")
	case w.onTime == 0 && (o.cause == "" || o.teller != nil && !o.moved):
		a.Summary = sentence(subject, " gave no result, because no row came then; ", nearest)
	case o.cause == "":
		a.Summary = sentence(subject, " gave no result, and the steps cannot tell why")
	default:
		a.Summary = sentence(subject, " gave no result, because ", o.cause)
	}
	if w.onTime == 0 && w.lost == 0 && (w.results != nil || o.teller != nil && o.moved) {
		a.Steps = slices.Insert(a.Steps, 0, Step{Stage: "input", Outcome: Info, Detail: "no row came then; " + w.nearest()})
	}
	if w.last < w.At && w.last != math.MinInt64 {
		a.Steps = append(a.Steps, Step{Stage: "input", Outcome: Info, Detail: "it ends at " + timeText(w.last) + ", so this is as with --until"})
	}
	return a
}

// ended tells why the instance had no results by the instant. One that retires with its result there had not ended.
func (w *Witness) ended() tale {
	if cause, _ := w.in.running.Retired(w.in.number); cause == engine.Fired && w.retired == w.At {
		return tale{}
	}
	return w.in.ended(w.At, timeText(w.retired))
}

// follow tells of the instant, while the clocks are just before it.
func (w *Witness) follow() outlook {
	in := w.in
	if end := w.ended(); end.cause != "" && w.results == nil {
		return outlook{tale: end}
	}
	if !in.Plain {
		in.inspect()
	}
	if in.use == nil || !in.Plain && in.use.Clock.At != w.At-1 {
		return outlook{}
	}
	return in.look(w.At, w.rows, false)
}

func (w *Witness) agreesWith(foreseen *emit.Buffer) bool {
	if w.results == nil {
		return len(foreseen.List) == 0
	}
	return len(foreseen.List) == len(w.results.List) && len((&trial{left: math.MaxInt}).net(foreseen, len(w.in.Columns), w.results).List) == 0
}

func (w *Witness) nearest() string {
	switch hasBefore, hasAfter := w.before != math.MinInt64, w.after != math.MaxInt64; {
	case hasBefore && hasAfter:
		return "the nearest are at " + timeText(w.before) + " and " + timeText(w.after)
	case hasBefore:
		return "the last is at " + timeText(w.before)
	case hasAfter:
		return "the first is at " + timeText(w.after)
	}
	return "the input has none for it"
}
