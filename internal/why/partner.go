package why

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/queries/plan"
)

// way tells how one tuple fares against a block's terms and other items. It goes on past a term that fails,
// to show what the joins would have matched.
func (t *teller) way(ts tuples, terms []*plan.Expr) (told tale) {
	for ts.Len > 0 { // there is none once the work has run out
		var now []*plan.Expr
		now, terms = ts.ready(terms)
		told.add(t.conditions(now, t.best(ts, now)))
		if passed := t.filter(ts, now); passed.Len > 0 {
			ts = passed
		}
		if ts.isWhole() || t.doubt != "" {
			return told
		}
		var item int
		item, now, terms = ts.next(terms)
		joined := t.extend(ts, item, now)
		if t.doubt != "" {
			return told
		}
		if told.add(t.partners(ts, joined, item, now)); joined.Len == 0 {
			return told
		}
		ts = joined
	}
	return told
}

// partners tells what joining an item has found.
func (t *teller) partners(before, after tuples, item int, terms []*plan.Expr) tale {
	it := before.block.items[item]
	step := Step{Stage: "join", Text: t.label(it), Outcome: Pass}
	if before.bound == 0 {
		step.Stage = "FROM"
	} else if it.written.Mark != 0 && t.Notes.Of(it.written.Mark).Columns == nil {
		step.Stage = "subquery"
	}
	partners := after.Items[item]
	last := slices.IndexFunc(partners.Rows, func(row int32) bool { return row >= 0 })
	if last < 0 {
		miss := t.miss(it, before.sees(0, item), t.specialise(terms, before, 0, item))
		if t.doubt != "" {
			return tale{}
		}
		if step.Outcome, step.Steps, step.Detail = Fail, miss.steps, miss.detail; it.written.Outer {
			step.Outcome, miss.cause = Info, ""
		}
		return ending(step, miss.cause)
	}
	matches := 0
	for _, row := range partners.Rows {
		matches += int(column.BoolWord(row >= 0))
	}
	step.Detail = "1 row matches"
	if matches > 1 {
		step.Detail = fmt.Sprintf("%d rows match", matches)
	}
	if it.inner != nil && it.inner.Operator == plan.Group && matches == 1 {
		step.Detail = "it has rows that match"
	}
	if row := rowText(it.names, partners.Batch, int(partners.Rows[last])); row != "" {
		step.Detail += [...]string{" (", ", such as ("}[min(matches-1, 1)] + row + ")"
	}
	step.Steps = t.conditions(terms, after.pick(int32(last))).steps
	return ending(step, "")
}

// A miss is why a search of an item found nothing.
type miss struct {
	tale
	detail string
}

// miss tells why no row of an item passes some terms, which read it as item 0.
func (t *teller) miss(it *item, at int64, terms []*plan.Expr) (m miss) {
	label, alone := t.label(it), &block{items: []*item{it}, driven: true}
	keys, rest := partition(terms, isKey)
	var wanted []string
	for _, key := range keys {
		stored, sought := key.Args[0], key.Args[1]
		if stored.Items() == 0 {
			stored, sought = sought, stored
		}
		value := t.value(sought, alone.nothing(at))
		if wanted = append(wanted, t.text(stored, alone)+" = "+valueText(value)); value.Null {
			m.detail = t.text(sought, alone) + " is NULL, which equals nothing"
			m.cause = "no row of " + label + " can match: " + m.detail
			return m
		}
	}
	with := ""
	if len(keys) > 0 {
		with = " with " + list(wanted, " and ")
	}
	isOwn := it.inner == nil || it.inner.Name != "" || it.inner.IsStream()

	if near := t.rows(it, at, keys); near.Len > 0 {
		m.tale = t.conditions(rest, t.best(alone.begin(0, everyRow(near, at)), rest))
		if m.detail = "no row passes"; isOwn {
			m.detail = "it has " + count(near.Len, "row") + with + ", but none that passes"
			m.cause = label + " has " + count(near.Len, "row") + with + ", but " + m.cause
		}
		return m
	}
	m.detail, m.cause = "no row"+with, label+" has no row"+with
	switch {
	case it.inner != nil && !it.inner.IsStream() && it.inner.clock <= at:
		below := t.absence(it.inner, at, keys)
		if m.steps = below.steps; below.cause != "" && isOwn {
			m.cause += ", since " + below.cause
		} else {
			m.cause = cmp.Or(below.cause, m.cause)
		}
	case !it.afresh:
		if near := t.elsewhen(it, at, terms); near != "" {
			m.detail, m.cause = m.detail+"; "+near, m.cause+"; "+near
		}
	}
	return m
}

// isKey reports whether a term equates something of its item with a value of the tuple that searches.
func isKey(term *plan.Expr) bool {
	var isGiven func(e *plan.Expr) bool
	isGiven = func(e *plan.Expr) bool {
		return e.Op == plan.Const && e.Index == given || slices.ContainsFunc(e.Args, isGiven)
	}
	if term.Op != plan.Equal {
		return false
	}
	a, b := term.Args[0], term.Args[1]
	return a.Items() != 0 && b.Items() == 0 && isGiven(b) || b.Items() != 0 && a.Items() == 0 && isGiven(a)
}

func everyRow(rows *column.Batch, at int64) *emit.Buffer {
	all := &emit.Buffer{Rows: rows, List: make([]emit.Result, rows.Len)}
	for row := range all.List {
		all.List[row] = emit.Result{Instant: at, Row: int32(row)}
	}
	return all
}

// absence tells why a relation has no row with a key.
func (t *teller) absence(p *part, at int64, keys []*plan.Expr) (told tale) {
	if len(p.blocks) > 1 && p.isForOuterRows() {
		return told
	}
	if !p.keepsAll() && p.Alert == nil {
		return told // the rows that it has summed up are gone
	}
	pushed := p.pushable(keys)
	for _, b := range p.blocks {
		told.add(t.way(b.nothing(at), b.with(pushed)))
	}
	switch {
	case told.cause != "" || len(pushed) < len(keys) && p.Operator != plan.Top:
	case p.Operator == plan.Top:
		told.cause = "none is within its LIMIT"
	case p.Alert != nil:
		told.cause = "its alert is not firing"
	}
	return told
}

// elsewhen describes a row that would match, but is not in an item's window at an instant, if the engine has one.
func (t *teller) elsewhen(it *item, at int64, terms []*plan.Expr) string {
	if it.Window.Relation {
		return ""
	}
	rows := column.NewBatch(it.types...)
	for _, log := range t.logs(it) {
		if found := t.visible(it, log, 0, countUpTo(log, at), terms); len(found) > 0 {
			t.copyRows(rows, log, found[len(found)-1:])
		}
	}
	if rows.Len == 0 {
		return ""
	}
	came := rows.Columns[it.instantColumn()].Int(rows.Len - 1)
	near := "one came at " + timeText(came)
	switch enter, leave := it.Window.Reached(came), it.Window.Expiry(came); {
	case enter > at:
		return near + ", but enters the window only at " + timeText(enter)
	case leave <= at:
		return near + ", but left the window at " + timeText(leave)
	}
	return near + ", but later rows have pushed it out of the window"
}
