package relop

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// Previous is [plan.Previous].
type Previous struct {
	within  int // the column; the value's is next
	keys    *emit.Keys
	latest  []latest
	values  *column.Pool
	sweepAt int
	rows    []int32
	out     emit.Buffer
}

// latest is a key's last row.
type latest struct {
	value int32 // in values
	until int64 // when it is too old
}

// NewPrevious returns the operator for a node whose input has the given types.
func NewPrevious(spec *plan.Node, types []column.Type) *Previous {
	return &Previous{
		within: spec.Keys, keys: emit.NewKeys(types, firstColumns(spec.Keys)), values: column.NewPool(types[spec.Keys+1]),
		out: emit.Buffer{Rows: column.NewBatch(spec.Columns...)},
	}
}

// Run implements [emit.Operator].
func (p *Previous) Run(in *emit.Buffer, span emit.Span) *emit.Buffer {
	span.Work.SortByCause(in)
	ids, fresh := p.keys.Intern(in)
	within, value, carried := &in.Rows.Columns[p.within], in.Rows.Columns[p.within+1:], in.Rows.Columns[p.within+2:]
	p.latest = emit.Extend(p.latest, p.keys.Limit())
	for _, id := range fresh {
		p.latest[id] = latest{value: p.values.Add(value, 0), until: window.Dawn}
	}
	previous := &p.out.Rows.Columns[len(carried)]
	p.rows = p.rows[:0]
	for i, r := range in.List {
		l, row := &p.latest[ids[i]], int(r.Row)
		if r.Instant < l.until {
			previous.AppendRow(&p.values.Columns[0], int(l.value))
		} else {
			previous.AppendNull()
		}
		p.values.Free(l.value)
		if l.value, l.until = p.values.Add(value, row), window.Never; !within.IsNull(row) {
			l.until = window.Later(r.Instant, max(within.Int(row), 0))
		}
		p.rows = append(p.rows, r.Row)
		p.out.Rows.Len++
		p.out.Add(r.Owner(), r.Instant, false)
	}
	for c := range carried {
		p.out.Rows.Columns[c].AppendRows(&carried[c], p.rows)
	}
	p.sweep(span.To)
	return &p.out
}

// Fork returns an operator that remembers what p does of the keys in a buffer, and nothing else.
func (p *Previous) Fork(spec *plan.Node, in *emit.Buffer) *Previous {
	fork := NewPrevious(spec, in.Rows.Types())
	for theirs, ours := range fork.keys.Borrow(p.keys, in) {
		l := p.latest[theirs]
		fork.latest = emit.Extend(fork.latest, int(ours)+1)
		fork.latest[ours] = latest{fork.values.Add(p.values.Columns, int(l.value)), l.until}
	}
	return fork
}

// sweep forgets the keys whose last row is too old, once enough new ones have come to pay for looking.
func (p *Previous) sweep(now int64) {
	if p.keys.Len() <= p.sweepAt {
		return
	}
	for id, l := range p.latest {
		if p.keys.Has(int32(id)) && l.until <= now {
			p.drop(int32(id))
		}
	}
	p.sweepAt = p.keys.Len() + p.keys.Limit()/2 + 1024
}

func (p *Previous) drop(id int32) {
	p.values.Free(p.latest[id].value)
	p.keys.Delete(id)
}

// Close implements [emit.Operator].
func (p *Previous) Close(lane emit.Owner) {
	for id := range p.keys.Of(lane) {
		p.drop(id)
	}
}
