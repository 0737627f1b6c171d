package why

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/queries/plan"
)

// The errors for a question that names no instance, or the wrong one. Each is wrapped, with an id that there is.
var (
	ErrNeedsID    = errors.New("is a template, so the question must name one of its instances")
	ErrNoTemplate = errors.New("has no :parameters, and so no instances")
	ErrNoInstance = errors.New("has no instance")
)

// An instance is the one that a question is about, or an ordinary query.
type instance struct {
	*machine.Subject
	running *engine.Query
	id      string
	number  uint32
	budget  int // for each trial

	params []column.Value
	plan   *plan.Query
	use    *compile.Use // nil until it is inspected, or if it cannot be
}

func findInstance(s *machine.Subject, id string, budget int) (*instance, error) {
	in := &instance{Subject: s, running: s.Engine.Query(s.Name), id: id, budget: budget}
	var found bool
	switch in.number, found = in.running.Find(id); {
	case !s.IsTemplate() && id != "":
		return nil, fmt.Errorf("the %s %q %w", s.Kind(), s.Name, ErrNoTemplate)
	case s.IsTemplate() && id == "":
		return nil, fmt.Errorf("the query %q %w%s", s.Name, ErrNeedsID, in.someID())
	case s.IsTemplate() && !found:
		return nil, fmt.Errorf("the template %q %w %q%s", s.Name, ErrNoInstance, id, in.someID())
	}
	return in, nil
}

func (in *instance) someID() string {
	for number := range uint32(in.running.Limit()) {
		if in.running.Has(number) {
			return fmt.Sprintf(" (it has %d, such as %q)", in.running.Instances(), in.running.InstanceID(number))
		}
	}
	return " (it has none yet)"
}

// inspect finds the plan and the state of an instance that is running.
func (in *instance) inspect() {
	var types []column.Type
	in.params = nil
	for _, v := range in.running.Params(in.number) {
		in.params, types = append(in.params, v), append(types, v.Type)
	}
	in.plan = in.Noted.Plan(types)
	in.use = in.Engine.Inspect(in.running, in.number, in.plan, in.params)
}

const halted = "a part of it has been halted for passing a limit"

// name returns what a summary calls the instance.
func (in *instance) name() string { return sql(in.Name) + labelled(" for ", clip(in.id, mostValue)) }

func (in *instance) newAnswer(at int64) *Answer {
	return &Answer{Query: in.Name, ID: in.id, At: timeText(at), Verdict: NoResult, Results: []Result{}, Steps: []Step{}}
}

// ended tells why the instance has no results at an instant, whatever its rows, if that is so. The instant of
// a retirement is given where it is known.
func (in *instance) ended(at int64, when string) tale {
	cause, reason := in.running.Retired(in.number)
	if cutoff, coming, why := in.running.Cutoff(in.number); cause == 0 && cutoff <= at {
		cause, reason, when = coming, why, timeText(cutoff)
	}
	step := Step{Outcome: Fail}
	switch when = labelled(" at ", when); cause {
	case engine.Fired:
		step.Stage, step.Detail = "once", "it has retired, having given its one result"+when
	case engine.Expired:
		step.Stage, step.Detail = "expires", "it expired"+when
	case engine.Failed:
		step.Stage, step.Detail = "limit", "it failed"+when+": "+reason
	default:
		return tale{}
	}
	return ending(step, step.Detail)
}

// report puts results in an answer, and returns how a summary speaks of them.
func (in *instance) report(a *Answer, results *emit.Buffer) string {
	names := namesOf(in.Columns)
	var first string
	for _, r := range results.List[:min(len(results.List), mostResults)] {
		result, text := Result{Op: "+", Row: []byte{'{'}}, rowText(names, results.Rows, int(r.Row))
		if r.Removed {
			result.Op = "-"
		}
		for c, field := range in.Columns {
			if c > 0 {
				result.Row = append(result.Row, ',')
			}
			result.Row = literal.AppendJSON(append(literal.AppendQuoted(result.Row, []byte(field.Name)), ':'), &results.Rows.Columns[c], int(r.Row))
		}
		result.Row = append(result.Row, '}')
		if first = cmp.Or(first, text); !in.IsStream {
			text = result.Op + " " + text
		}
		a.Results, a.Steps = append(a.Results, result), append(a.Steps, Step{Stage: "result", Outcome: Pass, Detail: text})
	}
	if more := len(results.List) - mostResults; more > 0 {
		a.Steps = append(a.Steps, Step{Stage: "result", Outcome: Info, Detail: fmt.Sprintf("%d more are not shown", more)})
	}
	switch {
	case len(results.List) > 1:
		return count(len(results.List), "result")
	case results.List[0].Removed:
		return "1 result, the removal of (" + first + ")"
	}
	return "1 result (" + first + ")"
}

// sentence joins the parts of a summary.
func sentence(parts ...string) string { return strings.Join(parts, "") + "." }

// bounded cuts steps down to a number in all.
func bounded(steps []Step, left *int) []Step {
	for i := range steps {
		if *left--; *left < 0 {
			return append(steps[:i:i], Step{Stage: "…", Outcome: Info, Detail: "further steps are not shown"})
		}
		steps[i].Steps = bounded(steps[i].Steps, left)
	}
	return steps
}
