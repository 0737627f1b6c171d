package why

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// A teller follows what happens at a trial's instant, from the streams up to the results.
type teller struct {
	*trial
	// usual, unless nil, is the same trial without the row in question. What happens there too is left out.
	usual    *trial
	followed map[*part]string // the causes
	told     int              // steps
	moved    bool             // whether any row has entered or left anything

	waits string // why something is still to come of the instant, as a clause
	due   int64  // the first instant at which a row that waits enters its window
}

func newTeller(t, usual *trial) *teller {
	return &teller{trial: t, usual: usual, followed: map[*part]string{}, due: window.Never}
}

// twin returns the part of the usual trial that stands for p.
func (t *teller) twin(p *part) *part { return t.usual.parts[p.number] }

// news returns what a function finds of a part in the trial, and not in the usual one. Rows count as alike by their first columns.
func (t *teller) news(p *part, width int, find func(*trial, *part) *emit.Buffer) *emit.Buffer {
	found := find(t.trial, p)
	if t.usual == nil || len(found.List) == 0 {
		return found
	}
	usual := find(t.usual, t.twin(p))
	t.doubt = cmp.Or(t.doubt, t.usual.doubt)
	return t.net(found, width, usual)
}

// follow tells what a part does. The reader is the item that reads it, or nil at the root.
// The tale has a cause only if something reached the part, or one below it, and nothing comes of that.
func (t *teller) follow(p *part, reader *item) (told tale) {
	if cause, done := t.followed[p]; done || p.clock >= t.at {
		return tale{cause: cause}
	}
	var own, below, aside string
	for input, b := range p.blocks {
		isDue := b.driven && b.items[0].ticks()
		for i, it := range slices.Backward(b.items) {
			if isDue && i > 0 && it.inner != nil {
				l := t.follow(it.inner, it)
				told.steps, own = append(told.steps, l.steps...), cmp.Or(own, l.cause)
			}
		}
		for i, it := range b.items {
			if b.driven && i > 0 || p.Operator == plan.Preceding && input == 0 {
				if l := t.bystander(p, input, i); !isDue && l.cause != "" {
					aside = cmp.Or(aside, l.cause)
				}
				continue
			}
			if it.inner != nil && !isDue && !b.padsRows() {
				l := t.within(it)
				told.steps, below = append(told.steps, l.steps...), cmp.Or(below, l.cause)
			}
			l := t.arrivals(p, input, i)
			told.steps, own = appendNew(told.steps, l.steps), cmp.Or(own, l.cause)
		}
	}
	if len(told.steps) == 0 && aside != "" {
		told.steps = []Step{{Stage: "join", Outcome: Info, Detail: aside}}
	}
	l, gives := t.operator(p, reader, own)
	if told.steps = append(told.steps, l.steps...); !gives {
		told.cause = cmp.Or(l.cause, own, below, aside)
	}
	t.followed[p] = told.cause
	return told
}

// appendNew leaves out what has been told already, as when two blocks begin alike.
func appendNew(steps, more []Step) []Step {
	var same func(a, b Step) bool
	same = func(a, b Step) bool {
		return a.Stage == b.Stage && a.Text == b.Text && a.Detail == b.Detail && slices.EqualFunc(a.Steps, b.Steps, same)
	}
	had := len(steps)
	for _, step := range more {
		if !slices.ContainsFunc(steps[:had], func(old Step) bool { return same(old, step) }) {
			steps = append(steps, step)
		}
	}
	return steps
}

// ticks reports whether an item is the instants at which an RSTREAM is due.
func (it *item) ticks() bool {
	return it.inner != nil && (it.inner.Operator == plan.Ticks || it.inner.Operator == plan.Boundaries)
}

// padsRows reports whether a block gives the rows of an outer join that have no partner. The block beside it tells of the search.
func (b *block) padsRows() bool {
	return slices.ContainsFunc(b.where, func(term *plan.Expr) bool {
		it := countedItem(term, b)
		return it != nil && it.inner.isForOuterRows()
	})
}

// within follows what an item reads. The steps of another query, or of a subquery with a name, go under that name.
func (t *teller) within(it *item) tale {
	l := t.follow(it.inner, it)
	if it.inner.Name == "" || len(l.steps) == 0 {
		return l
	}
	step := Step{Stage: "query", Text: it.inner.Name, Outcome: Pass, Steps: l.steps}
	if l.cause != "" {
		step.Outcome, l.cause = Fail, "in "+it.inner.Name+", "+l.cause
	}
	return ending(step, l.cause)
}

// bystander has a cause if rows come for an item whose changes give no results.
func (t *teller) bystander(p *part, input, item int) tale {
	b := p.blocks[input]
	if !b.driven || !t.getsRows(b.items[item], map[*part]bool{}) {
		return tale{}
	}
	return tale{cause: t.label(b.items[item]) + " only keeps rows to be looked up, and results come when a row of " + t.label(b.items[0]) + " does"}
}

// getsRows reports whether a stream or a table under an item gets a row that is in question.
func (t *teller) getsRows(it *item, seen map[*part]bool) bool {
	if it.inner == nil {
		return t.gets(it.Source)
	}
	if seen[it.inner] {
		return false
	}
	seen[it.inner] = true
	return slices.ContainsFunc(it.inner.blocks, func(b *block) bool {
		return slices.ContainsFunc(b.items, func(it *item) bool { return t.getsRows(it, seen) })
	})
}

func (t *teller) gets(s *compile.Source) bool {
	if t.usual != nil {
		return slices.ContainsFunc(t.extra, func(a arrival) bool { return a.stream == s.Stream })
	}
	return s.SteM.Count(t.at-1, t.at) > 0
}

// arrivals tells the way of each row that enters or leaves an item at which tuples begin.
func (t *teller) arrivals(p *part, input, item int) (told tale) {
	b := p.blocks[input]
	it := b.items[item]
	find := func(t *trial, p *part) *emit.Buffer {
		if b := p.blocks[input]; b.driven {
			return t.drivers(p, b, t.at-1)
		}
		return t.changes(p.blocks[input], item, t.at)
	}
	if it.ticks() {
		return t.tick(b, len(find(t.trial, p).List) > 0)
	}
	changes := t.news(p, it.width(), find)
	t.moved = t.moved || len(changes.List) > 0
	told = t.withheld(p, input, item)
	told.add(t.passedOver(p, input, item))
	if it.inner != nil && len(b.items) == 1 && len(b.where) == 0 && !it.Window.Bounded() && it.Window.Delay == 0 || it.passesOn(b) {
		return told
	}
	all := b.begin(item, changes)
	own, _ := all.ready(b.where)
	scores, order := t.scores(all, own), firstColumns(all.Len)
	// Rows that enter come first, and those that get furthest.
	slices.SortStableFunc(order, func(x, y int) int {
		return cmp.Or(compareBools(changes.List[x].Removed, changes.List[y].Removed), scores[y]-scores[x])
	})
	for n, i := range order {
		if t.told++; n == mostRows || t.told > mostSteps {
			more := fmt.Sprintf("%d more that enter or leave are not shown", len(order)-n)
			told.steps = append(told.steps, Step{Stage: "rows", Text: t.label(it), Outcome: Info, Detail: more})
			break
		}
		r := changes.List[i]
		l := t.way(all.pick(int32(i)), b.where)
		if t.doubt != "" && len(l.steps) == 0 {
			break
		}
		// A row of an operator that is replaced, or that has a partner after all, is no news.
		if it.inner != nil && (r.Removed && !changes.List[order[0]].Removed || l.cause != "" && b.padsRows()) {
			continue
		}
		step := t.move(it, b, changes, r)
		if step.Steps = l.steps; l.cause != "" && r.Removed {
			l.cause = "a row leaves " + t.label(it) + " that gave no result anyway: " + l.cause
		}
		if it.isPlumbing() && !b.padsRows() {
			told.add(l)
		} else {
			told.add(ending(step, l.cause))
		}
	}
	return told
}

// passesOn reports whether a block only hands the rows of a relation on, which the operator below has told of.
func (it *item) passesOn(b *block) bool {
	return it.inner != nil && !it.inner.IsStream() && len(b.items) == 1 && len(b.where) == 0
}

// isPlumbing reports whether an item's rows are those of an earlier step, with something worked out for each.
func (it *item) isPlumbing() bool {
	p := it.inner
	return p != nil && p.Name == "" && it.written.Mark == 0 && (p.Operator == plan.Group || p.Operator == plan.Changes || p.Operator == plan.IStream)
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// move returns the step for a row that enters or leaves an item.
func (t *teller) move(it *item, b *block, changes *emit.Buffer, r emit.Result) Step {
	step := Step{Stage: "row", Text: "of " + t.label(it), Outcome: Info, Detail: rowText(it.names, changes.Rows, int(r.Row))}
	came := changes.Rows.Columns[it.instantColumn()].Int(int(r.Row))
	switch {
	case b.padsRows() && r.Removed:
		step.Text = "no longer goes on without a partner"
	case b.padsRows():
		step.Text = "goes on without a partner"
	case r.Removed:
		step.Text = "leaves " + t.label(it)
	case !b.driven || it.Window.Delay > 0:
		step.Text = "enters " + t.label(it)
	}
	if !it.Window.Relation && came != t.at && !slices.Contains(it.names, "") && it.inner != nil {
		step.Detail += " (it came at " + timeText(came) + ")"
	}
	return step
}

// tick tells whether an RSTREAM is due, and what it finds if so.
func (t *teller) tick(b *block, isDue bool) tale {
	step, p := Step{Stage: "RSTREAM", Outcome: Pass, Detail: "it is due"}, b.items[0].inner
	if !isDue {
		step.Outcome, step.Detail = Info, "it is due only when something that it names gets a row"
		if p.Operator == plan.Boundaries {
			step.Detail = "it is due only at a boundary, and the next is at " + timeText(t.nextBoundary(p, t.at))
		}
		return ending(step, "RSTREAM is"+step.Detail[len("it is"):])
	}
	t.moved = true
	l := t.way(b.begin(0, everyRow(t.drivers(p, b, t.at-1).Rows, t.at)), b.where)
	step.Steps = l.steps
	return ending(step, l.cause)
}
