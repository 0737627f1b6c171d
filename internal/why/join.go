package why

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/queries/plan"
)

// tuples are rows of some of a block's items, side by side. A row number of −1 is an outer join's padding.
type tuples struct {
	expr.Input
	block *block
	bound uint16 // the items that they have
	// began is the item whose change they are, or −1. As in the eddy, they see the items after it as they were just before.
	began int
}

// nothing returns one tuple with no items.
func (b *block) nothing(at int64) tuples {
	return tuples{expr.Input{Len: 1, Items: make([]column.Selection, len(b.items)), Instants: []int64{at}}, b, 0, -1}
}

// begin returns a tuple for each of some changes of an item.
func (b *block) begin(item int, changes *emit.Buffer) tuples {
	ts := b.nothing(0)
	ts.Len, ts.Instants, ts.bound = len(changes.List), nil, 1<<item
	if ts.Items[item] = (column.Selection{Batch: changes.Rows, Rows: rowNumbers(changes.List)}); !b.driven {
		ts.began = item
	}
	for _, r := range changes.List {
		ts.Instants = append(ts.Instants, r.Instant)
	}
	return ts
}

// pick returns some of the tuples.
func (ts tuples) pick(which ...int32) tuples {
	picked := ts
	picked.Len, picked.Items, picked.Instants = len(which), slices.Clone(ts.Items), gather(ts.Instants, which)
	for i := range ts.Items {
		if ts.has(1 << i) {
			picked.Items[i].Rows = gather(ts.Items[i].Rows, which)
		}
	}
	return picked
}

func gather[T any](list []T, which []int32) []T {
	picked := make([]T, len(which))
	for i, at := range which {
		picked[i] = list[at]
	}
	return picked
}

func (ts tuples) has(items uint16) bool { return items&^ts.bound == 0 }

// sees returns the instant at which a tuple sees an item.
func (ts tuples) sees(tuple, item int) int64 {
	if ts.began >= 0 && item > ts.began {
		return ts.Instants[tuple] - 1
	}
	return ts.Instants[tuple]
}

// eval appends the value of e for each tuple.
func (t *trial) eval(dst *column.Vector, e *plan.Expr, ts tuples) {
	mark := t.scratch.Mark()
	dst.AppendRange(expr.Compile(e).Eval(&ts.Input, &t.scratch), 0, ts.Len)
	t.scratch.Release(mark)
}

// value returns the value of e for the first tuple.
func (t *trial) value(e *plan.Expr, ts tuples) column.Value {
	v := column.Vector{Type: e.Type}
	t.eval(&v, e, ts.pick(0))
	return v.Value(0)
}

// filter returns the tuples that pass some terms.
func (t *trial) filter(ts tuples, terms []*plan.Expr) tuples {
	if len(terms) == 0 {
		return ts
	}
	var passed []int32
	if t.spend(costOfTest * ts.Len * len(terms)) {
		truth := column.Vector{Type: column.Bool}
		t.eval(&truth, plan.Conjoin(terms), ts)
		for i, word := range truth.Words {
			if word != 0 && !truth.IsNull(i) {
				passed = append(passed, int32(i))
			}
		}
	}
	return ts.pick(passed...)
}

// next returns the item to join next, the terms that pick its rows, and the rest. It prefers an item that has a key.
func (ts tuples) next(terms []*plan.Expr) (item int, picking, rest []*plan.Expr) {
	best := -1
	for i, it := range ts.block.items {
		if ts.has(1<<i) || it.written.Outer && !ts.has(1<<i-1) {
			continue
		}
		those, others := it.on, terms
		if !it.written.Outer {
			those, others = partition(terms, func(term *plan.Expr) bool { return ts.has(term.Items() &^ (1 << i)) })
		}
		score := min(len(those), 1)
		if slices.ContainsFunc(those, func(term *plan.Expr) bool { return term.Op == plan.Equal && term.Items()&ts.bound != 0 }) {
			score++
		}
		if score > best {
			best, item, picking, rest = score, i, those, others
		}
	}
	return item, picking, rest
}

func (ts tuples) isWhole() bool { return ts.has(1<<len(ts.Items) - 1) }

// ready returns the terms that the tuples can be tested by, and the rest.
func (ts tuples) ready(terms []*plan.Expr) (ready, rest []*plan.Expr) {
	return partition(terms, func(term *plan.Expr) bool { return ts.has(term.Items()) })
}

// join completes tuples with the block's other items, and returns those that pass some terms.
func (t *trial) join(ts tuples, terms []*plan.Expr) tuples {
	for {
		var now []*plan.Expr
		now, terms = ts.ready(terms)
		if ts = t.filter(ts, now); ts.isWhole() {
			return ts
		}
		var item int
		item, now, terms = ts.next(terms)
		ts = t.extend(ts, item, now)
	}
}

// extend pairs each tuple with the rows of an item that pass some terms.
func (t *trial) extend(ts tuples, item int, terms []*plan.Expr) tuples {
	it := ts.block.items[item]
	var owners []int32
	partners := column.Selection{Batch: column.NewBatch(it.types...), Rows: []int32{}}
	for i := 0; i < ts.Len && t.doubt == ""; i++ {
		found := t.rows(it, ts.sees(i, item), t.specialise(terms, ts, i, item))
		if !t.spend(costOfCopy * found.Len) {
			break
		}
		for row := range found.Len {
			owners, partners.Rows = append(owners, int32(i)), append(partners.Rows, int32(partners.Batch.Len+row))
		}
		if found.Len == 0 && it.written.Outer {
			owners, partners.Rows = append(owners, int32(i)), append(partners.Rows, -1)
		}
		if ts.Len == 1 {
			partners.Batch = found
		} else {
			partners.Batch.AppendRange(found, 0, found.Len)
		}
	}
	ts = ts.pick(owners...)
	ts.Items[item], ts.bound = partners, ts.bound|1<<item
	return ts
}

// given is the Index of a constant that is a value of a tuple.
const given = 1

// specialise writes a tuple's values into some terms, which then read only one further item, as item 0.
func (t *trial) specialise(terms []*plan.Expr, ts tuples, tuple, item int) []*plan.Expr {
	special := make([]*plan.Expr, len(terms))
	for i, term := range terms {
		special[i] = term.Rewrite(func(e *plan.Expr) *plan.Expr {
			t.spend(costOfPart)
			value := column.Null(e.Type)
			switch {
			case e.Op == plan.Now:
				value = column.TimestampValue(ts.Instants[tuple])
			case e.Op != plan.Column:
				return nil
			case e.Item == item:
				return e.MoveTo(0)
			case ts.Items[e.Item].Rows[tuple] >= 0:
				value = ts.Items[e.Item].Batch.Columns[e.Index].Value(int(ts.Items[e.Item].Rows[tuple]))
			}
			return &plan.Expr{Op: plan.Const, Type: e.Type, Value: value, Index: given, Mark: e.Mark}
		})
	}
	return special
}

// project adds what a part's block selects of some tuples to the part's input.
func (t *trial) project(dst *emit.Buffer, p *part, ts tuples, removed bool) {
	if ts.Len == 0 || !t.spend(costOfCopy*ts.Len) {
		return
	}
	b := ts.block
	query, instance := p.use.Owner.Split()
	for c, e := range b.selected {
		t.eval(&dst.Rows.Columns[c], e, ts)
	}
	for i, instant := range ts.Instants {
		dst.List = append(dst.List, emit.Result{Instant: instant, Query: query, Instance: instance, Row: int32(dst.Rows.Len + i), Removed: removed})
	}
	if dst.Rows.Len += ts.Len; !b.driven {
		return
	}
	causes, cause := column.Vector{Type: column.Int}, b.cause
	if cause == nil {
		cause = plan.NewColumn(0, b.items[0].positionColumn(), column.Int)
	}
	t.eval(&causes, cause, ts)
	for _, position := range causes.Words {
		dst.Causes = append(dst.Causes, uint64(slices.Index(p.blocks, b))<<44|position)
	}
}
