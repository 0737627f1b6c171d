package why

import (
	"cmp"
	"maps"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/queries/plan"
)

func (p *part) newInput() *emit.Buffer { return newBuffer(p.Inputs[0].Types()) }

// newOutput returns a buffer for what p's operator gives. Under a hold that has the period too, as the input does.
func (p *part) newOutput() *emit.Buffer {
	if p.isHeld() {
		return p.newInput()
	}
	return newBuffer(p.Columns)
}

// inputColumn returns the column of p's input by which the rows with one value of an output column can be picked, or −1.
func (p *part) inputColumn(output int) int {
	switch {
	case output >= len(p.Columns):
		return -1
	case p.Operator == plan.Top:
		selected := p.blocks[0].selected
		return slices.IndexFunc(selected[:p.Keys], selected[p.Keys+1+len(p.Order)+output].Equals)
	case p.Operator == plan.Group && output >= p.Keys:
		return -1
	}
	return output
}

// pushable returns those terms over p's output that can be tested on its input, in terms of that.
func (p *part) pushable(terms []*plan.Expr) (pushed []*plan.Expr) {
	for _, term := range terms {
		if term.Items() != 0 && readsOnly(term, func(c int) bool { return p.inputColumn(c) >= 0 }) {
			pushed = append(pushed, substitute(term, func(e *plan.Expr) *plan.Expr { return plan.NewColumn(0, p.inputColumn(e.Index), e.Type) }))
		}
	}
	return pushed
}

// with returns a block's conditions, and some more that are over what it selects.
func (b *block) with(terms []*plan.Expr) []*plan.Expr {
	all := slices.Clone(b.where)
	for _, term := range terms {
		all = append(all, substitute(term, func(e *plan.Expr) *plan.Expr { return b.selected[e.Index] }))
	}
	return all
}

func substitute(e *plan.Expr, column func(*plan.Expr) *plan.Expr) *plan.Expr {
	return e.Rewrite(func(part *plan.Expr) *plan.Expr {
		if part.Op != plan.Column {
			return nil
		}
		return column(part)
	})
}

// selection returns what the blocks of a relation hold at an instant, as far as that passes some terms.
func (t *trial) selection(p *part, at int64, terms []*plan.Expr) *emit.Buffer {
	in := p.newInput()
	for _, b := range p.blocks {
		t.project(in, p, t.join(b.nothing(at), b.with(terms)), false)
	}
	return in
}

// contents returns the rows that a relation has at an instant, from the part of its input that passes some terms.
func (t *trial) contents(p *part, at int64, terms []*plan.Expr) *column.Batch {
	if at < p.first {
		return column.NewBatch(p.Columns...)
	}
	rows := rowsOf(t.afresh(p, t.selection(p, at, terms), at-1, at))
	t.spend(costOfFiling * rows.Len)
	return rows
}

// delta returns the changes of the input of a relation at an instant. Some of them may cancel.
func (t *trial) delta(p *part, at int64) *emit.Buffer {
	if p.deltas[at] != nil {
		return p.deltas[at]
	}
	in := p.newInput()
	if at == p.first {
		in = t.selection(p, at, nil)
	}
	for _, b := range p.blocks {
		for i := 0; i < len(b.items) && at > p.first; i++ {
			changes := t.changes(b, i, at)
			for _, removed := range []bool{false, true} {
				some := keep(changes, func(r emit.Result) bool { return r.Removed == removed })
				t.project(in, p, t.join(b.begin(i, some), b.where), removed)
			}
		}
	}
	p.deltas[at] = in
	return in
}

// changes returns the rows that enter and leave one of a block's items at an instant.
func (t *trial) changes(b *block, item int, at int64) *emit.Buffer {
	it := b.items[item]
	if !it.afresh {
		return t.moves(it, at-1, at)
	}
	p, changes := it.inner, newBuffer(it.types)
	in := t.delta(p, at)
	keys := firstColumns(p.Keys)
	if p.Operator == plan.Changes {
		if !b.readsPosition(item) {
			return t.cancel(&emit.Buffer{Rows: it.number(in.Rows), List: slices.Clone(in.List)}, it.width())
		}
		keys = firstColumns(len(p.Columns))
	}
	picks := byKey(in.Rows, rowNumbers(in.List), keys)
	if at == p.first {
		picks = [][]*plan.Expr{nil}
	}
	for _, terms := range picks {
		addAll(changes, it.number(t.contents(p, at-1, terms)), at, true)
		addAll(changes, it.number(t.contents(p, at, terms)), at, false)
	}
	return t.cancel(changes, len(it.types))
}

// cancel nets changes by their first columns.
func (t *trial) cancel(b *emit.Buffer, width int) *emit.Buffer {
	narrow := &emit.Buffer{Rows: &column.Batch{Len: b.Rows.Len, Columns: b.Rows.Columns[:width]}, List: slices.Clone(b.List)}
	if t.spend(costOfFiling * len(b.List)) {
		t.work.Net(narrow, emit.Both)
	}
	return &emit.Buffer{Rows: b.Rows, List: narrow.List}
}

func (b *block) readsPosition(item int) bool {
	position := plan.NewColumn(item, b.items[item].positionColumn(), column.Int)
	var reads func(e *plan.Expr) bool
	reads = func(e *plan.Expr) bool { return e.Equals(position) || slices.ContainsFunc(e.Args, reads) }
	return slices.ContainsFunc(slices.Concat(b.where, b.selected), reads)
}

// moments returns, in order, the instants in (after, to] at which the input of a relation may change.
func (t *trial) moments(p *part, after, to int64) []int64 {
	found := map[int64]bool{}
	if p.first > after && p.first <= to {
		found[p.first] = true
	}
	for _, b := range p.blocks {
		for _, it := range b.items {
			if it.afresh {
				for _, instant := range t.moments(it.inner, after, to) {
					found[instant] = true
				}
				continue
			}
			for _, r := range t.moves(it, after, to).List {
				found[r.Instant] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(found), cmp.Compare)
}
