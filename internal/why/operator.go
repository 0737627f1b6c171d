package why

import (
	"cmp"
	"slices"

	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/relop"
	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// Operators are the engine's own: new ones, or forks of those that run.

func (t *trial) span(after, to int64) emit.Span {
	return emit.Span{After: after, To: to, Work: &t.work}
}

// output returns what a part gives from the instant at which it is wanted up to the trial's.
func (t *trial) output(p *part) *emit.Buffer {
	if p.output != nil {
		return p.output
	}
	p.input, p.raw, p.output = p.newInput(), p.newOutput(), p.newOutput()
	if p.from >= t.at {
		return p.output
	}
	p.input = t.input(p)
	if !t.spend(costOfFiling * len(p.input.List)) {
		return p.output
	}
	p.raw = t.operate(p, clone(p.input))
	p.output = clone(p.raw)
	for _, op := range p.use.Operators {
		if fork := t.forkHold(p, op, p.output); fork != nil {
			p.output = fork.Run(p.output, t.span(p.from, t.at))
		}
	}
	return p.output
}

// input returns what a part's blocks give it.
func (t *trial) input(p *part) *emit.Buffer {
	in := p.newInput()
	for _, b := range p.blocks {
		if b.driven {
			t.project(in, p, t.join(b.begin(0, t.drivers(p, b, p.from)), b.where), false)
		}
	}
	if !p.blocks[0].driven && p.Operator != plan.Boundaries && p.Operator != plan.Preceding {
		for _, at := range t.moments(p, p.from, t.at) {
			if t.spend(costOfLookup) {
				in.Append(t.delta(p, at))
			}
		}
	}
	return in
}

// drivers returns the rows that drive a block after an instant. A query's first instant is no boundary.
func (t *trial) drivers(p *part, b *block, after int64) *emit.Buffer {
	if inner := b.items[0].inner; inner != nil && inner.Operator == plan.Boundaries {
		after = max(after, p.first)
	}
	return t.moves(b.items[0], after, t.at)
}

func (t *trial) operate(p *part, in *emit.Buffer) *emit.Buffer {
	switch p.Operator {
	case plan.Rows:
		t.work.OrderDriven(in, emit.Driven{Merged: true, Joined: true})
	case plan.Changes:
		t.work.Net(in, emit.Both)
	case plan.IStream:
		t.work.Net(in, emit.Insertions)
	case plan.DStream:
		t.work.Net(in, emit.Deletions)
	case plan.Ticks:
		t.work.Ticks(in)
	case plan.Boundaries:
		return t.boundaries(p)
	case plan.Previous:
		return p.use.Operators[0].(*relop.Previous).Fork(p.Node, in).Run(in, t.span(p.from, t.at))
	case plan.Preceding:
		return t.preceding(p, in)
	case plan.Group, plan.Top:
		if p.PerRow {
			return t.afresh(p, in, p.from, t.at)
		}
		return t.resume(p, in)
	}
	return in
}

// afresh runs a new Group or Top over additions. The input of any other relation is its contents.
func (t *trial) afresh(p *part, in *emit.Buffer, after, to int64) *emit.Buffer {
	if p.Operator != plan.Group && p.Operator != plan.Top {
		return in
	}
	if !t.spend(costOfLookup + costOfFiling*len(in.List)) {
		return newBuffer(p.Columns)
	}
	op := p.newOperator(in, relop.Never)
	p.admitAll(op)
	for _, a := range p.Aggregates {
		if b := p.blocks[0]; a.Function == plan.First || a.Function == plan.Last {
			if order := b.selected[a.Extra]; order.Op == plan.Column && b.items[order.Item].afresh {
				t.doubt = cmp.Or(t.doubt, "first and last over the rows of a relation depend on an order that only the engine has")
			}
		}
	}
	return op.Run(in, t.span(after, to))
}

func (p *part) newOperator(in *emit.Buffer, turnover relop.Turnover) emit.Operator {
	if p.Operator == plan.Top {
		return relop.NewTop(p.Node, in.Rows.Types(), turnover)
	}
	return relop.NewGroup(p.Node, in.Rows, turnover)
}

// admitAll makes a Group show every group of the part's lane.
func (p *part) admitAll(op emit.Operator) {
	if gated, ok := op.(relop.Gated); ok {
		gated.Admit(uint32(p.use.Owner), slices.Repeat([]relop.Level{relop.AnyLevel}, len(p.Aggregates)))
	}
}

// resume runs a copy of a Group or a Top whose input rows are gone, as they are under an unbounded window.
// The groups that the engine has hidden come first, as of its clock.
func (t *trial) resume(p *part, in *emit.Buffer) *emit.Buffer {
	running, out := p.use.Operators[0], newBuffer(p.Columns)
	if !t.spend(running.Size()) {
		return out
	}
	turnover := relop.Never
	for _, b := range p.blocks {
		if slices.ContainsFunc(b.items, func(it *item) bool { return it.Window.Bounded() }) {
			turnover = relop.AnyOrder
		}
	}
	op, state := p.newOperator(in, turnover), snap.NewWriter(nil)
	running.Transfer(state)
	op.Transfer(snap.NewReader(state.Data()))
	p.admitAll(op)
	start := max(p.clock, p.first)
	own := func(r emit.Result) bool { return r.Owner() == p.use.Owner }
	for _, span := range []emit.Span{t.span(start-1, start), t.span(start, t.at)} {
		if span.To <= t.at {
			given := op.Run(keep(in, func(r emit.Result) bool { return r.Instant > span.After && r.Instant <= span.To }), span)
			out.Append(keep(given, own))
			given.Reset()
		}
	}
	return out
}

func (t *trial) boundaries(p *part) *emit.Buffer {
	out := newBuffer(nil)
	for at := t.nextBoundary(p, max(p.from, p.first)); at <= t.at && t.spend(costOfLookup); at = t.nextBoundary(p, at) {
		out.Rows.Len++
		out.Add(0, at, false)
	}
	return out
}

func (t *trial) nextBoundary(p *part, after int64) int64 {
	next := int64(window.Never)
	for _, slide := range p.Slides {
		if length := t.value(t.lower(nil, slide), p.blocks[0].nothing(after)); !length.Null && length.Int() > 0 {
			next = min(next, window.NextBoundary(after, length.Int()))
		}
	}
	return next
}

// preceding answers each driving row from the rows of its window that have its key.
func (t *trial) preceding(p *part, drivers *emit.Buffer) *emit.Buffer {
	out := newBuffer(p.Columns)
	for _, r := range drivers.List {
		in, b := p.newInput(), p.blocks[0]
		key := byKey(drivers.Rows, []int32{r.Row}, firstColumns(p.Keys))[0]
		t.project(in, p, t.join(b.nothing(r.Instant), b.with(key)), false)
		if !t.spend(costOfLookup + costOfFiling*len(in.List)) {
			break
		}
		in.Rows.AppendRow(drivers.Rows, int(r.Row))
		in.Add(r.Owner(), r.Instant, false)
		out.Append(relop.NewPreceding(p.Node, in.Rows).Run(in, t.span(r.Instant-1, r.Instant)))
	}
	return out
}

// forkHold returns a fork of an alert, a throttle or a once for some input, and nil for any other operator.
func (t *trial) forkHold(p *part, op emit.Operator, in *emit.Buffer) emit.Operator {
	switch op := op.(type) {
	case *emit.Throttle:
		if t.plan.Plain {
			return emit.NewOnce() // an instance that runs has had no result yet
		}
		return op.Fork(in)
	case *emit.Alert:
		if fork := op.Fork(in, p.use.Owner, t.at, t.left/costOfPage); fork != nil {
			return fork
		}
		t.doubt = cmp.Or(t.doubt, tooMuch)
	}
	return nil
}
