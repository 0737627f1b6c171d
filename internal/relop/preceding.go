package relop

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/queries/plan"
)

// Preceding is [plan.Preceding]. Within an instant it takes rows in their order, which puts the window's departures
// first, as they are the oldest, and each driving row just before its own entry.
type Preceding struct {
	aggregates aggregates
	order      int // the column
	keys       *emit.Keys
	held       []int32 // by key: its rows in the window
	rows       []int32
	out        emit.Buffer
}

// NewPreceding returns the operator for a node whose input will be in the given batch.
func NewPreceding(spec *plan.Node, rows *column.Batch) *Preceding {
	return &Preceding{
		aggregates: newAggregates(spec.Aggregates, rows, InOrder), order: spec.Keys,
		keys: emit.NewKeys(rows.Types(), firstColumns(spec.Keys)), out: emit.Buffer{Rows: column.NewBatch(spec.Columns...)},
	}
}

// Run implements [emit.Operator].
func (p *Preceding) Run(in *emit.Buffer, span emit.Span) *emit.Buffer {
	order := &in.Rows.Columns[p.order]
	span.Work.SortBy(in, order.Words)
	span.Work.SortByInstant(in)
	ids, _ := p.keys.Intern(in)
	p.held, p.rows = emit.Extend(p.held, p.keys.Limit()), p.rows[:0]
	p.aggregates.grow(p.keys.Limit())
	width := len(p.out.Rows.Columns) - len(p.aggregates)
	for i, r := range in.List {
		if order.Words[r.Row]%2 == 1 {
			p.held[ids[i]] += int32(signOf(r.Removed))
			p.aggregates.update(ids[i], int(r.Row), signOf(r.Removed))
			continue
		}
		for a := range p.aggregates {
			p.out.Rows.Columns[width+a].AppendValue(p.aggregates[a].value(ids[i]))
		}
		p.rows = append(p.rows, r.Row)
		p.out.Rows.Len++
		p.out.Add(r.Owner(), r.Instant, false)
	}
	carried := in.Rows.Columns[len(in.Rows.Columns)-width:]
	for c := range carried {
		p.out.Rows.Columns[c].AppendRows(&carried[c], p.rows)
	}
	for _, id := range ids {
		if p.held[id] == 0 && p.keys.Has(id) {
			p.keys.Delete(id)
		}
	}
	return &p.out
}

// Close implements [emit.Operator].
func (p *Preceding) Close(lane emit.Owner) {
	for id := range p.keys.Of(lane) {
		p.held[id] = 0
		p.aggregates.clear(id)
		p.keys.Delete(id)
	}
}
