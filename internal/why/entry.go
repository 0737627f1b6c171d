package why

import (
	"cmp"

	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/window"
)

// A row that comes need not enter its window at once, or ever.

// come returns the rows that an item's source gets at the instant, as entries at another.
func (t *teller) come(p *part, input, item int, due int64) *emit.Buffer {
	return t.news(p, p.blocks[input].items[item].width(), func(t *trial, p *part) *emit.Buffer {
		it := p.blocks[input].items[item]
		rows := newBuffer(it.types).Rows
		t.copyBetween(rows, it, t.at-1, t.at, nil)
		return everyRow(rows, due)
	})
}

// withheld tells of the rows that come at the instant, but enter an item's window later.
func (t *teller) withheld(p *part, input, item int) (told tale) {
	b := p.blocks[input]
	it := b.items[item]
	due := it.Window.Reached(t.at)
	if it.afresh || due <= t.at {
		return told
	}
	come := t.come(p, input, item, due)
	if len(come.List) == 0 {
		return told
	}
	all := b.begin(item, come)
	own, _ := all.ready(b.where)
	one := t.best(all, own)
	l := t.conditions(own, one)
	step := Step{Stage: "row", Text: "of " + t.label(it), Outcome: Info, Detail: rowText(it.names, come.Rows, int(one.Items[item].Rows[0])), Steps: l.steps}
	if due >= it.Window.Expiry(t.at) {
		l.add(ending(Step{Stage: "SLIDE", Outcome: Fail, Detail: "it falls between two windows"}, "the row falls between two windows of "+t.label(it)))
	} else if l.cause == "" {
		wait := Step{Stage: "SLIDE", Outcome: Wait, Detail: "the window next moves, and takes it in, at " + timeText(due)}
		l.cause = t.label(it) + " takes the row in only at its next boundary, " + timeText(due)
		if it.Window.Delay > 0 {
			wait.Stage, wait.Detail = "DELAY", "it is due at "+timeText(due)
			l.cause = t.label(it) + " holds the row back until " + timeText(due)
		}
		l.steps, t.waits, t.due = append(l.steps, wait), cmp.Or(t.waits, l.cause), min(t.due, due)
	}
	step.Steps = l.steps
	return ending(step, l.cause)
}

// passedOver tells of a row that comes at the instant, and that an item's window never holds.
func (t *teller) passedOver(p *part, input, item int) tale {
	b := p.blocks[input]
	it := b.items[item]
	if b.driven || it.afresh || it.Window.Relation || !it.Window.Bounded() || it.Window.Reached(t.at) > t.at {
		return tale{}
	}
	come := t.come(p, input, item, t.at)
	if len(come.List) == 0 {
		return tale{}
	}
	lost := t.net(come, it.width(), t.changes(b, item, t.at))
	if len(lost.List) == 0 || t.doubt != "" {
		return tale{}
	}
	row, reason := int(lost.List[0].Row), "later rows of the same instant push it out"
	switch w := &it.Window; {
	case w.OnField && lost.Rows.Columns[w.Field].IsNull(row):
		reason = "its " + it.names[w.Field] + " is NULL"
	case w.OnField:
		reason = "its " + it.names[w.Field] + " is too far below the greatest so far"
	case w.Rows <= 0 || w.Range != window.NoLimit && w.Expiry(t.at) <= t.at:
		reason = "the window has no length"
	}
	t.moved = true
	step := Step{Stage: "row", Text: "of " + t.label(it), Outcome: Info, Detail: rowText(it.names, lost.Rows, row)}
	step.Steps = []Step{{Stage: "window", Outcome: Fail, Detail: "it never enters, as " + reason}}
	return ending(step, "the row never enters "+t.label(it)+", as "+reason)
}
