package column

import "slices"

// A Batch is some rows, stored by column. Len is explicit because a row may have no columns.
type Batch struct {
	Len     int
	Columns []Vector
}

// NewBatch returns an empty batch with columns of the given types.
func NewBatch(types ...Type) *Batch {
	b := &Batch{Columns: make([]Vector, len(types))}
	for i, t := range types {
		b.Columns[i].Type = t
	}
	return b
}

// Types returns the type of each column.
func (b *Batch) Types() []Type {
	types := make([]Type, len(b.Columns))
	for i := range b.Columns {
		types[i] = b.Columns[i].Type
	}
	return types
}

// Reset empties b, keeping its memory.
func (b *Batch) Reset() {
	b.Len = 0
	for i := range b.Columns {
		b.Columns[i].Reset(b.Columns[i].Type)
	}
}

// Truncate drops the rows from n on.
func (b *Batch) Truncate(n int) {
	b.Len = n
	for i := range b.Columns {
		b.Columns[i].Truncate(n)
	}
}

// ViewOf makes b a read-only view of rows [from, to) of src.
func (b *Batch) ViewOf(src *Batch, from, to int) {
	b.Len, b.Columns = to-from, b.Columns[:0]
	for i := range src.Columns {
		b.Columns = append(b.Columns, src.Columns[i].View(from, to))
	}
}

// AppendValues appends one row.
func (b *Batch) AppendValues(values ...Value) {
	b.Len++
	for i := range b.Columns {
		b.Columns[i].AppendValue(values[i])
	}
}

// AppendRow appends a copy of a row of src, which may have more columns than b.
func (b *Batch) AppendRow(src *Batch, row int) {
	b.Len++
	for i := range b.Columns {
		b.Columns[i].AppendRow(&src.Columns[i], row)
	}
}

// AppendRows appends copies of the given rows of src, which may have more columns than b.
func (b *Batch) AppendRows(src *Batch, rows []int32) {
	b.Len += len(rows)
	for i := range b.Columns {
		b.Columns[i].AppendRows(&src.Columns[i], rows)
	}
}

// AppendRange appends copies of rows [from, to) of src, which may have more columns than b.
func (b *Batch) AppendRange(src *Batch, from, to int) {
	b.Len += to - from
	for i := range b.Columns {
		b.Columns[i].AppendRange(&src.Columns[i], from, to)
	}
}

// Keep drops every row but the given ones, as [Vector.Keep] does.
func (b *Batch) Keep(rows []int32) {
	b.Len = len(rows)
	for i := range b.Columns {
		b.Columns[i].Keep(rows)
	}
}

// Trim gives back b's spare memory.
func (b *Batch) Trim() {
	for i := range b.Columns {
		v := &b.Columns[i]
		v.Words, v.Nulls, v.Bytes = slices.Clone(v.Words), slices.Clone(v.Nulls), slices.Clone(v.Bytes)
	}
}

// Row returns a copy of one row.
func (b *Batch) Row(row int) []Value {
	values := make([]Value, len(b.Columns))
	for i := range b.Columns {
		values[i] = b.Columns[i].Value(row)
	}
	return values
}

// Size returns the bytes of memory that b holds.
func (b *Batch) Size() int {
	size := 0
	for i := range b.Columns {
		v := &b.Columns[i]
		size += 8*cap(v.Words) + cap(v.Nulls) + cap(v.Bytes)
	}
	return size
}

// A Selection names some rows of a batch: those in Rows, or a run that begins at From if Rows is nil.
// A negative row stands for a row of NULLs, the padding of an outer join.
type Selection struct {
	Batch *Batch
	Rows  []int32
	From  int
}

// Row returns the batch's row for the selection's ith.
func (s *Selection) Row(i int) int32 {
	if s.Rows == nil {
		return int32(s.From + i)
	}
	return s.Rows[i]
}

// Slice returns the selection's rows [from, to).
func (s Selection) Slice(from, to int) Selection {
	if s.Rows == nil {
		return Selection{Batch: s.Batch, From: s.From + from}
	}
	return Selection{Batch: s.Batch, Rows: s.Rows[from:to]}
}
