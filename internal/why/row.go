package why

import (
	"cmp"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/views"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// A Question asks what a query would do if a row came now.
type Question struct {
	Query  string
	ID     string       // of an instance, if it is a template
	Stream *plan.Stream // one that it reads
	Row    []column.Value
	Budget int // units of work for each trial, of a few nanoseconds; 0 for the default
}

// liveBudget is for each trial of a question that rows wait for. It allows a few searches of a million rows.
const liveBudget = 12_000_000

// Row answers a question, and changes nothing. The results that it gives are those that the query would have at the
// row's instant, and would not have without the row, if no other came first. The error wraps [machine.ErrNoQuery],
// [machine.ErrStale] or one of this package's.
func Row(m *machine.Machine, q Question) (answer *Answer, err error) {
	err = m.Examine(q.Query, func(s *machine.Subject) error {
		in, err := findInstance(s, q.ID, cmp.Or(q.Budget, liveBudget))
		if err != nil {
			return err
		}
		if !s.Engine.Has(q.Stream) {
			return machine.ErrStale
		}
		answer = in.suppose(arrival{stream: q.Stream, row: q.Row})
		return nil
	})
	return answer, err
}

// suppose answers for a row whose instant is still to be settled.
func (in *instance) suppose(row arrival) *Answer {
	status := in.Engine.SourceStatus(row.stream)
	if row.instant = max(status.Watermark, in.Now) + engine.StampGap; row.stream.Time != plan.NoTime {
		row.instant = window.Clamp(row.row[row.stream.Time].Int())
	}
	a := in.newAnswer(row.instant)
	a.Late = row.stream.Time != plan.NoTime && status.Started && row.instant < status.Watermark
	if end := cmp.Or(in.unavailable(), new(in.ended(row.instant, ""))); end.cause != "" {
		if a.Steps, a.Summary = end.steps, sentence(in.name(), " would give no result, because ", end.cause); end.steps[0].Outcome == Wait {
			a.Verdict, a.Summary = Waiting, sentence(in.name(), " would not see the row yet, because ", end.cause)
		}
		return a
	}
	if in.inspect(); in.use == nil {
		a.Verdict, a.Summary = Unknown, sentence("Cannot tell what ", in.name(), " would do: ", halted)
		return a
	}
	if !a.Late || in.plan.Plain {
		if a.Late {
			a.Steps = append(a.Steps, Step{Stage: "late", Outcome: Info, Detail: "the row is late, but a plain filter sees it all the same"})
		}
		a.Summary = sentence(in.foresee(a, row))
		return a
	}
	late := "the row is late: it is " + literal.FormatDuration(status.Watermark-row.instant) + " behind the watermark of " + row.stream.Name + ", " + timeText(status.Watermark)
	row.instant = status.Watermark
	instead := in.newAnswer(row.instant)
	outlook := in.foresee(instead, row)
	a.Summary = sentence(in.name(), " would give no result, because ", late)
	a.Steps = []Step{
		{Stage: "late", Outcome: Fail, Detail: late + "; lateness on the stream admits older rows"},
		{Stage: "if on time", Text: "at " + timeText(row.instant), Outcome: Info, Detail: outlook, Steps: instead.Steps},
	}
	return a
}

// unavailable tells why a query that runs would not act on a row now, or returns nil.
func (in *instance) unavailable() *tale {
	step := Step{Stage: "view", Outcome: Fail}
	switch view := in.Status; {
	case view != nil && view.State == views.Failed:
		step.Detail = "the view has failed: " + view.Reason
	case view != nil && !in.View.Live:
		step.Detail = "the view is not live, and takes no new rows until it is rebuilt"
	case in.Lags:
		step.Stage, step.Outcome, step.Detail = "history", Wait, "it is still working through its history"
	default:
		return nil
	}
	return new(ending(step, step.Detail))
}

// An outlook is what comes of some rows at one instant.
type outlook struct {
	*teller
	tale
	results *emit.Buffer
}

// look works out the results at an instant, and then tells of them with a budget of its own.
// With isUsual, what would happen without the extra rows is left out.
func (in *instance) look(at int64, extra []arrival, isUsual bool) outlook {
	begin := func() *teller {
		if isUsual {
			return newTeller(newTrial(in, at, extra), newTrial(in, at, nil))
		}
		return newTeller(newTrial(in, at, extra), nil)
	}
	o := outlook{teller: begin()}
	o.results = o.news(o.root, len(in.Columns), func(t *trial, _ *part) *emit.Buffer { return t.results() })
	doubt := o.doubt
	if o.left = in.budget; doubt != "" {
		o.teller = begin()
	}
	o.tale = o.follow(o.root, nil)
	if o.steps = bounded(o.steps, new(mostSteps)); o.doubt != "" {
		o.cause, o.waits = "", ""
		o.steps = append(o.steps, Step{Stage: "…", Outcome: Info, Detail: "cannot follow it further: " + o.doubt})
	}
	o.doubt = doubt
	return o
}

// foresee fills in an answer for a row that is on time, and returns its summary.
func (in *instance) foresee(a *Answer, row arrival) string {
	o := in.look(row.instant, []arrival{row}, true)
	a.Steps = append(a.Steps, o.steps...)
	clock, behind := in.clock(row)
	switch {
	case o.doubt != "":
		a.Verdict = Unknown
		return "Cannot tell what " + in.name() + " would do: " + o.doubt
	case len(o.results.List) > 0:
		a.Steps = append(a.Steps, clock...)
		summary := in.name() + " would give " + in.report(a, o.results)
		if a.Verdict = GivesResult; behind != "" {
			a.Verdict, summary = Waiting, summary+", but not until "+behind
		} else if in.Status != nil && in.Status.State == views.Paused {
			a.Verdict, summary = Waiting, summary+", but the view is paused, and withholds it"
		}
		return summary
	case o.waits != "":
		a.Verdict = Waiting
		if o.due != window.Never {
			a.Steps = append(a.Steps, in.later(row, o.due))
		}
		return in.name() + " would give no result yet, because " + o.waits
	}
	if behind != "" {
		a.Steps = append(a.Steps, clock...)
	}
	if o.cause == "" {
		return in.name() + " would give no result, and the steps cannot tell why"
	}
	return in.name() + " would give no result, because " + o.cause
}

// later tells what comes of a row when it enters its window.
func (in *instance) later(row arrival, due int64) Step {
	step := Step{Stage: "then", Text: "at " + timeText(due) + ", if no other row comes", Outcome: Info}
	if end := in.ended(due, ""); end.cause != "" {
		step.Detail = "no result, because " + end.cause
		return step
	}
	o, then := in.look(due, []arrival{row}, true), in.newAnswer(due)
	switch {
	case o.doubt != "":
		step.Detail = "cannot tell: " + o.doubt
	case len(o.results.List) > 0:
		step.Detail = in.report(then, o.results)
	default:
		step.Detail = "no result" + labelled(", because ", o.cause)
	}
	step.Steps = append(o.steps, then.Steps...)
	return step
}

// clock tells which watermarks have yet to pass a row's instant. If another stream's has, behind says so.
func (in *instance) clock(row arrival) (steps []Step, behind string) {
	if in.use.Clock == nil {
		return nil, ""
	}
	least := int64(window.Never)
	for _, s := range in.use.Clock.Streams {
		status := in.Engine.SourceStatus(s.Stream)
		step := Step{Stage: "clock", Text: s.Name, Outcome: Wait, Detail: "its watermark is " + timeText(status.Watermark) + ", and must pass " + timeText(row.instant)}
		switch isArrival := s.Stream.Time == plan.NoTime; {
		case isArrival && (row.stream.Time == plan.NoTime || row.instant <= in.Now), !isArrival && status.Started && status.Watermark > row.instant:
			continue
		case isArrival:
			step.Detail = "it follows the wall clock, which must pass " + timeText(row.instant)
		case s.Stream == row.stream:
			step.Outcome, step.Detail = Info, "results come once its watermark passes "+timeText(row.instant)+", with a later row or an advance"
		case !status.Started:
			step.Detail, status.Watermark = "it has had no row, so it has no watermark, which must pass "+timeText(row.instant), window.Dawn
		}
		if step.Outcome == Wait && status.Watermark < least {
			least, behind = status.Watermark, "the watermark of "+s.Name+", which holds its clock back, passes "+timeText(row.instant)
		}
		if step.Outcome == Wait && s.Stream.Time != plan.NoTime && s.Stream.Idle == 0 {
			step.Detail += "; send it a later row, advance it, or give it an idle time"
		}
		steps = append(steps, step)
	}
	return steps, behind
}
