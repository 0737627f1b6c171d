package relop

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/rowset"
	"github.com/eddyq/eddyq/queries/plan"
)

// Top is [plan.Top]. It keeps each key's rows in order, and a finger on the last one that is within the limit.
// A change before the finger moves it by one row. If rows never leave, those behind the finger are not kept.
type Top struct {
	spec     *plan.Node
	turnover Turnover
	keys     *emit.Keys
	rows     *rowset.Set // the sort columns, and then the carried ones
	leaders  []leaders
	out      emit.Buffer
}

type leaders struct {
	count int64
	last  int32
	held  int // rows, leaders or not
}

// NewTop returns the operator for a node whose input has the given types.
func NewTop(spec *plan.Node, types []column.Type, turnover Turnover) *Top {
	t := &Top{
		spec: spec, turnover: turnover, keys: emit.NewKeys(types, firstColumns(spec.Keys)),
		out: emit.Buffer{Rows: column.NewBatch(spec.Columns...)},
	}
	t.rows = rowset.New(types[spec.Keys+1:], t.compare)
	return t
}

func (t *Top) compare(rows *column.Batch, a, b int) int {
	for c := range rows.Columns {
		v := &rows.Columns[c]
		order := column.Compare(v, a, v, b)
		if order == 0 {
			continue
		}
		if c < len(t.spec.Order) {
			if nulls := v.IsNull(a) || v.IsNull(b); nulls && t.spec.Order[c].NullsFirst || !nulls && t.spec.Order[c].Descending {
				return -order
			}
		}
		return order
	}
	return 0
}

// Run implements [emit.Operator].
func (t *Top) Run(in *emit.Buffer, span emit.Span) *emit.Buffer {
	if t.spec.PerRow {
		span.Work.SortByCause(in)
	} else {
		span.Work.SortByInstant(in)
	}
	ids, _ := t.keys.Intern(in)
	t.leaders = emit.Extend(t.leaders, t.keys.Limit())
	limits, values := &in.Rows.Columns[t.spec.Keys], in.Rows.Columns[t.spec.Keys+1:]
	for i, r := range in.List {
		switch limit := limits.Int(int(r.Row)); {
		case limit <= 0:
		case r.Removed:
			t.remove(ids[i], t.rows.Find(ids[i], values, int(r.Row)), r)
		default:
			t.add(ids[i], t.rows.Insert(ids[i], values, int(r.Row)), limit, r)
		}
	}
	for i, id := range ids {
		if t.keys.Has(id) && (t.spec.PerRow || t.leaders[id].count == 0) {
			for row := t.rows.First(id); row != rowset.None; row = t.rows.Next(id, row) {
				t.write(row, in.List[i], false)
			}
			t.drop(id)
		}
	}
	if !t.spec.PerRow {
		span.Work.Net(&t.out, emit.Both)
	}
	return &t.out
}

func (t *Top) add(id, row int32, limit int64, cause emit.Result) {
	t.leaders[id].held++
	switch l := &t.leaders[id]; {
	case l.count < limit:
		if l.count++; l.count == 1 || t.rows.Before(l.last, row) {
			l.last = row
		}
		t.announce(row, cause, false)
		return
	case t.rows.Before(row, l.last):
		t.announce(row, cause, false)
		t.announce(l.last, cause, true)
		row, l.last = l.last, t.rows.Previous(id, l.last)
	}
	if t.turnover == Never {
		t.leaders[id].held--
		t.rows.Delete(id, row)
	}
}

func (t *Top) remove(id, row int32, cause emit.Result) {
	if l := &t.leaders[id]; !t.rows.Before(l.last, row) {
		t.announce(row, cause, true)
		if next := t.rows.Next(id, l.last); next != rowset.None {
			t.announce(next, cause, false)
			l.last = next
		} else if l.count--; row == l.last {
			l.last = t.rows.Previous(id, row)
		}
	}
	t.leaders[id].held--
	t.rows.Delete(id, row)
}

// announce gives a change of the relation. A driving row's leaders are given only once they are final.
func (t *Top) announce(row int32, cause emit.Result, removed bool) {
	if !t.spec.PerRow {
		t.write(row, cause, removed)
	}
}

func (t *Top) write(row int32, cause emit.Result, removed bool) {
	carried := column.Batch{Columns: t.rows.Rows().Columns[len(t.spec.Order):]}
	t.out.Rows.AppendRow(&carried, int(row))
	t.out.Add(cause.Owner(), cause.Instant, removed)
}

func (t *Top) drop(id int32) {
	t.rows.Clear(id)
	t.leaders[id] = leaders{}
	t.keys.Delete(id)
}

// Close implements [emit.Operator].
func (t *Top) Close(lane emit.Owner) {
	for id := range t.keys.Of(lane) {
		t.drop(id)
	}
}
