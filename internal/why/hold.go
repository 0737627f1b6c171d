package why

import (
	"cmp"
	"slices"

	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/queries/plan"
)

// keyNames returns names with only those of a hold's key.
func keyNames(names []string, hold *plan.Hold) []string {
	key := make([]string, len(names))
	for _, c := range hold.By {
		key[c] = names[c]
	}
	return key
}

// upTo returns a fork of a part's alert or throttle that has run up to an instant, or nil.
// It has the keys of some rows too.
func (t *teller) upTo(p *part, at int64, rows *emit.Buffer) emit.Operator {
	keys := newBuffer(p.raw.Rows.Types())
	keys.Append(p.raw)
	keys.Append(rows)
	fork := t.forkHold(p, p.use.Operators[0], keys)
	if fork != nil && at > p.from {
		fork.Run(keep(p.raw, func(r emit.Result) bool { return r.Instant <= at }), t.span(p.from, at))
	}
	return fork
}

// throttle tells which rows are dropped, and until when.
func (t *teller) throttle(p *part, names []string, rows *emit.Buffer) (told tale) {
	fork, ok := t.upTo(p, t.at, rows).(*emit.Throttle)
	if !ok {
		return told
	}
	passed := only(t.output(p), t.at).List
	for i, until := range fork.QuietUntil(rows)[:min(len(rows.List), mostRows)] {
		r := rows.List[i]
		step := Step{Stage: "throttle", Text: rowText(keyNames(names, p.Throttle), rows.Rows, int(r.Row)), Outcome: Pass, Detail: "it passes"}
		if slices.Contains(passed, r) {
			if until > t.at {
				step.Detail += ", and others are dropped until " + timeText(until)
			}
			told.add(ending(step, ""))
		} else if until > t.at {
			every := rows.Rows.Columns[len(names)].Int(int(r.Row))
			step.Outcome, step.Detail = Fail, "a result passed at "+timeText(until-every)+", so others are dropped until "+timeText(until)
			told.add(ending(step, "the throttle drops it"+labelled(" for ", step.Text)+": "+step.Detail))
		}
	}
	return told
}

func labelled(before, text string) string {
	if text == "" {
		return ""
	}
	return before + text
}

// alert tells of the keys whose rows change, and of those whose time comes.
func (t *teller) alert(p *part, names []string, changes *emit.Buffer) (told tale) {
	names = keyNames(names, p.Alert)
	states := func(at int64) map[string]emit.AlertState {
		byKey := map[string]emit.AlertState{}
		if fork, ok := t.upTo(p, at, changes).(*emit.Alert); ok {
			fork.Each(func(s emit.AlertState) { byKey[rowText(names, s.Rows, s.Row)] = s })
		}
		return byKey
	}
	before, after := states(t.at-1), states(t.at)
	var keys []string
	for _, b := range []*emit.Buffer{changes, t.news(p, len(names), func(t *trial, p *part) *emit.Buffer { return only(t.output(p), t.at) })} {
		for _, r := range b.List {
			if key := rowText(names, b.Rows, int(r.Row)); len(keys) < mostRows && !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	for _, key := range keys {
		step, subject := Step{Stage: "alert", Text: key, Outcome: Pass}, "the alert"+labelled(" for ", key)
		was, wasThere := before[key]
		now, isThere := after[key]
		cause := ""
		switch {
		case !isThere && wasThere && was.Firing:
			step.Detail = "it resolves, as its row has left; it fired at " + timeText(was.Due)
		case !isThere && wasThere:
			step.Outcome, step.Detail = Fail, "it was pending since "+timeText(was.Since)+", but its row leaves before it is due at "+timeText(was.Due)
			cause = subject + step.Detail[len("it"):]
		case !isThere:
			continue
		case !now.Firing:
			step.Outcome, step.Detail = Wait, pendingText(now)
			cause = subject + step.Detail[len("it"):]
			t.waits = cmp.Or(t.waits, cause)
		case now.Due == t.at:
			step.Detail = "it fires, having held since " + timeText(now.Since)
		default:
			step.Outcome, step.Detail = Fail, "it is firing already, since "+timeText(now.Due)
			cause = subject + step.Detail[len("it"):]
		}
		told.add(ending(step, cause))
	}
	if len(keys) == 0 {
		told = t.standing(p, names)
	}
	return told
}

func pendingText(s emit.AlertState) string {
	return "it is pending since " + timeText(s.Since) + ", and due at " + timeText(s.Due)
}

// standing lists some of the keys that are pending or firing, where nothing happens to any.
func (t *teller) standing(p *part, names []string) (told tale) {
	if alert, ok := p.use.Operators[0].(*emit.Alert); ok && p.clock == t.at-1 {
		alert.EachOf(p.use.Owner, func(s emit.AlertState) bool {
			step := Step{Stage: "alert", Text: rowText(names, s.Rows, s.Row), Outcome: Info, Detail: pendingText(s)}
			if s.Firing {
				step.Detail = "it has been firing since " + timeText(s.Due)
			}
			told.steps = append(told.steps, step)
			return len(told.steps) < mostRows
		})
	}
	return told
}
