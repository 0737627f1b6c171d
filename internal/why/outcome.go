package why

import (
	"cmp"
	"slices"

	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/queries/plan"
)

// operator tells what a part's operator makes of its input, and whether anything comes out. The cause that
// a block has given for a row stands, unless another row got past the blocks.
func (t *teller) operator(p *part, reader *item, blamed string) (told tale, gives bool) {
	names := namesOf(t.plan.Columns)
	if reader != nil {
		names = reader.names
	}
	in := t.news(p, len(p.Inputs[0].Select), func(t *trial, p *part) *emit.Buffer {
		if !p.blocks[0].driven && p.Operator != plan.Preceding {
			return t.delta(p, t.at)
		}
		t.output(p)
		return only(p.input, t.at)
	})
	out := t.news(p, len(p.Columns), func(t *trial, p *part) *emit.Buffer {
		if reader != nil && reader.afresh {
			return t.changes(t.alone(p), 0, t.at)
		}
		t.output(p)
		return only(p.raw, t.at)
	})
	if t.doubt != "" {
		return told, false
	}
	if len(in.List) > 0 && (blamed == "" || len(additions(in).List) > 0 || len(out.List) > 0) {
		switch p.Operator {
		case plan.Group:
			told = t.group(p, names, in, out)
		case plan.Top:
			told = t.top(p, names, in, out)
		case plan.Changes, plan.IStream, plan.DStream:
			told = t.netting(p, names, in, out)
		}
	}
	if !p.isHeld() {
		return told, len(out.List) > 0
	}
	switch {
	case p.Alert != nil && p.Operator == plan.Changes && len(out.List) == 0 && len(in.List) > 0:
		// The relation stays as it was, so the state of the key is the better cause.
		l := t.alert(p, names, in)
		told.steps, told.cause = append(told.steps, l.steps...), cmp.Or(l.cause, told.cause)
	case p.Alert != nil:
		told.add(t.alert(p, names, out))
	case p.Throttle != nil:
		told.add(t.throttle(p, names, out))
	}
	final := t.news(p, len(p.Columns), func(t *trial, p *part) *emit.Buffer { return only(t.output(p), t.at) })
	if p.Once && len(final.List) > 0 {
		told.steps = append(told.steps, Step{Stage: "once", Outcome: Info, Detail: "this is its first result, so it then retires"})
	} else if p.Once && len(out.List) > 0 && told.cause == "" {
		const cause = "it gives one result only, and an earlier row gives that"
		told.add(ending(Step{Stage: "once", Outcome: Fail, Detail: cause}, cause))
	}
	return told, len(final.List) > 0
}

// alone returns a block whose one item is a relation that is read afresh.
func (t *trial) alone(p *part) *block {
	for _, reader := range t.parts {
		for _, b := range reader.blocks {
			if i := slices.IndexFunc(b.items, func(it *item) bool { return it.inner == p && it.afresh }); i >= 0 {
				return &block{items: b.items[i : i+1]}
			}
		}
	}
	return nil
}

// group tells how the groups change.
func (t *teller) group(p *part, names []string, in, out *emit.Buffer) (told tale) {
	if p.isForOuterRows() {
		return told
	}
	if len(out.List) == 0 {
		row := rowText(names[:p.Keys], in.Rows, int(in.List[0].Row))
		step := Step{Stage: "group", Text: row, Outcome: Fail, Detail: "its aggregates stay as they were"}
		cause := "the aggregates stay as they were"
		if row != "" {
			cause = "the aggregates of the group " + row + " stay as they were"
		}
		if len(p.Aggregates) == 0 {
			step.Stage, step.Detail = "DISTINCT", "it was there already"
			if cause = "the row (" + row + ") was there already, and counts once"; len(additions(in).List) == 0 {
				step.Detail, cause = "another like it is still there", "another row with "+row+" is still there"
			}
		}
		return ending(step, cause)
	}
	keyOf := func(r emit.Result) string { return string(rowKey(nil, out.Rows, int(r.Row), p.Keys)) }
	shown := additions(out).List
	if len(shown) == 0 {
		shown = out.List
	}
	aggregates := slices.Concat(make([]string, p.Keys), names[p.Keys:])
	for _, r := range shown[:min(len(shown), mostRows)] {
		step := Step{Stage: "group", Text: rowText(names[:p.Keys], out.Rows, int(r.Row)), Outcome: Info, Detail: rowText(aggregates, out.Rows, int(r.Row))}
		old := slices.IndexFunc(out.List, func(old emit.Result) bool { return old.Removed && keyOf(old) == keyOf(r) })
		switch {
		case r.Removed:
			step.Detail = "it has no rows any more"
		case len(p.Aggregates) == 0:
			step.Stage, step.Outcome, step.Detail = "DISTINCT", Pass, "it is new"
		case step.Detail == "":
			continue
		case old >= 0 && p.keepsAll():
			step.Detail += " (before: " + rowText(aggregates, out.Rows, int(out.List[old].Row)) + ")"
		}
		told.steps = append(told.steps, step)
	}
	return told
}

// top tells whether the rows that come are within the LIMIT.
func (t *teller) top(p *part, names []string, in, out *emit.Buffer) tale {
	limit := valueText(in.Rows.Columns[p.Keys].Value(int(in.List[0].Row)))
	step := Step{Stage: "LIMIT", Text: limit, Outcome: Pass, Detail: "the first rows change"}
	if len(out.List) > 0 {
		return ending(step, "")
	}
	r := in.List[0]
	if added := additions(in).List; len(added) > 0 {
		r = added[0]
	}
	carried := slices.Concat(make([]string, p.Keys+1+len(p.Order)), names)
	step.Outcome, step.Detail = Fail, "the row ("+rowText(carried, in.Rows, int(r.Row))+") is not among the first "+limit
	return ending(step, step.Detail+" of the LIMIT")
}

// netting tells of the changes of a relation that cancel, or that a stream operator leaves out.
func (t *teller) netting(p *part, names []string, in, out *emit.Buffer) tale {
	stage := map[plan.Operator]string{plan.Changes: "relation", plan.IStream: "ISTREAM", plan.DStream: "DSTREAM"}[p.Operator]
	if len(out.List) > 0 {
		return tale{}
	}
	wanted := keep(in, func(r emit.Result) bool { return r.Removed == (p.Operator == plan.DStream) }).List
	var cause string
	switch {
	case len(wanted) > 0 && p.Operator == plan.DStream:
		cause = "the row (" + rowText(names, in.Rows, int(wanted[0].Row)) + ") is still in the relation, as an equal one takes its place"
	case len(wanted) > 0:
		cause = "the row (" + rowText(names, in.Rows, int(wanted[0].Row)) + ") was in the relation already, and only takes the place of an equal one"
	case p.Operator == plan.DStream:
		cause = "the relation only gains a row, and DSTREAM gives those that it loses"
	case p.Operator == plan.IStream:
		cause = "the relation only loses a row, and ISTREAM gives those that it gains"
	default:
		cause = "the row (" + rowText(names, in.Rows, int(in.List[0].Row)) + ") leaves as an equal one enters"
	}
	return ending(Step{Stage: stage, Outcome: Fail, Detail: cause}, cause)
}
