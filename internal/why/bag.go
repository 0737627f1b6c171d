package why

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/queries/plan"
)

// Changes are held as the engine holds them, in an emit.Buffer: rows, each added or removed at an instant.

func newBuffer(types []column.Type) *emit.Buffer {
	return &emit.Buffer{Rows: column.NewBatch(types...)}
}

// addAll adds a change for each row of a batch.
func addAll(b *emit.Buffer, rows *column.Batch, instant int64, removed bool) {
	for row := range rows.Len {
		b.List = append(b.List, emit.Result{Instant: instant, Row: int32(b.Rows.Len + row), Removed: removed})
	}
	b.Rows.AppendRange(rows, 0, rows.Len)
}

// keep returns the changes that pass a test. They share b's rows.
func keep(b *emit.Buffer, passes func(emit.Result) bool) *emit.Buffer {
	list := slices.DeleteFunc(slices.Clone(b.List), func(r emit.Result) bool { return !passes(r) })
	return &emit.Buffer{Rows: b.Rows, List: list, Causes: b.Causes}
}

func clone(b *emit.Buffer) *emit.Buffer { return keep(b, func(emit.Result) bool { return true }) }

func only(b *emit.Buffer, instant int64) *emit.Buffer {
	return keep(b, func(r emit.Result) bool { return r.Instant == instant })
}

func additions(b *emit.Buffer) *emit.Buffer {
	return keep(b, func(r emit.Result) bool { return !r.Removed })
}

// rowsOf returns a row for each change.
func rowsOf(b *emit.Buffer) *column.Batch {
	rows := column.NewBatch(b.Rows.Types()...)
	rows.AppendRows(b.Rows, rowNumbers(b.List))
	return rows
}

func rowNumbers(list []emit.Result) []int32 {
	rows := make([]int32, len(list))
	for i, r := range list {
		rows[i] = r.Row
	}
	return rows
}

func rowKey(key []byte, rows *column.Batch, row, width int) []byte {
	for c := range width {
		v := rows.Columns[c].Value(row)
		if v.Null {
			v = column.Null(column.Unknown)
		}
		key = v.AppendKey(key)
	}
	return key
}

// net returns b's changes, less one for each change of others, which may be nil, that is alike in its first columns.
// The earliest are the ones to go.
func (t *trial) net(b *emit.Buffer, width int, others *emit.Buffer) *emit.Buffer {
	if others == nil || len(others.List) == 0 || !t.spend(costOfFiling*(len(b.List)+len(others.List))) {
		return b
	}
	key := func(b *emit.Buffer, r emit.Result) string {
		return string(rowKey([]byte{byte(column.BoolWord(r.Removed))}, b.Rows, int(r.Row), width))
	}
	counts := map[string]int{}
	for _, r := range others.List {
		counts[key(others, r)]++
	}
	return keep(b, func(r emit.Result) bool {
		k := key(b, r)
		counts[k]--
		return counts[k] < 0
	})
}

// fewKeys is how many keys are worth a search each.
const fewKeys = 8

// byKey returns, for each distinct value that some columns have in some rows, the terms that pick it.
// If there are more than a few, it returns one empty list, which picks everything.
func byKey(rows *column.Batch, which []int32, columns []int) (picks [][]*plan.Expr) {
	seen := map[string]bool{}
	for _, row := range which {
		terms := make([]*plan.Expr, len(columns))
		for i, c := range columns {
			v := &rows.Columns[c]
			if terms[i] = test(plan.IsNull, plan.NewColumn(0, c, v.Type)); !v.IsNull(int(row)) {
				terms[i] = test(plan.Equal, plan.NewColumn(0, c, v.Type), plan.NewConst(v.Value(int(row))))
			}
		}
		if key := termsKey(terms); !seen[key] {
			if seen[key], picks = true, append(picks, terms); len(picks) > fewKeys {
				return [][]*plan.Expr{nil}
			}
		}
	}
	return picks
}

func termsKey(terms []*plan.Expr) string {
	var key []byte
	for _, term := range terms {
		key = term.AppendKey(key)
	}
	return string(key)
}

func firstColumns(n int) []int {
	columns := make([]int, n)
	for i := range columns {
		columns[i] = i
	}
	return columns
}

// readsOnly reports whether e reads no column but those that are allowed.
func readsOnly(e *plan.Expr, allowed func(column int) bool) bool {
	if e.Op == plan.Column {
		return allowed(e.Index)
	}
	return !slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return !readsOnly(arg, allowed) })
}

// partition returns the terms that pass a test, and the others.
func partition(terms []*plan.Expr, passes func(*plan.Expr) bool) (those, others []*plan.Expr) {
	for _, term := range terms {
		if passes(term) {
			those = append(those, term)
		} else {
			others = append(others, term)
		}
	}
	return those, others
}
