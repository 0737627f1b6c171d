package column

import (
	"math"
	"slices"
)

const lengthBits = 28

// MaxBytes is the greatest length of one string, JSON value or array.
const MaxBytes = 1<<lengthBits - 1

// Span returns the word of the value that lies at Bytes[offset:offset+length].
func Span(offset, length int) uint64 { return uint64(offset)<<lengthBits | uint64(length) }

// Unspan is the inverse of [Span].
func Unspan(word uint64) (offset, length int) { return int(word >> lengthBits), int(word & MaxBytes) }

// A Vector is one column of a batch. Kernels read and write its fields directly.
type Vector struct {
	Type  Type
	Words []uint64 // one per row; 0 for a NULL
	Nulls []bool   // one per row, or empty, which means that no row is NULL
	Bytes []byte   // the arena

	spare    []byte // the vector's own arena, while Bytes is borrowed
	borrowed bool
}

// Len returns the number of rows.
func (v *Vector) Len() int { return len(v.Words) }

// IsNull reports whether row i is NULL.
func (v *Vector) IsNull(i int) bool { return len(v.Nulls) != 0 && v.Nulls[i] }

// Int returns row i of an Int, Timestamp or Interval vector.
func (v *Vector) Int(i int) int64 { return int64(v.Words[i]) }

// Double returns row i of a Double vector.
func (v *Vector) Double(i int) float64 { return math.Float64frombits(v.Words[i]) }

// Text returns the bytes of row i, which the caller must not change.
func (v *Vector) Text(i int) []byte {
	offset, length := Unspan(v.Words[i])
	return v.Bytes[offset : offset+length]
}

// Value returns a copy of row i.
func (v *Vector) Value(i int) Value {
	switch {
	case v.IsNull(i):
		return Null(v.Type)
	case v.Type.HasBytes():
		return Value{Type: v.Type, Text: string(v.Text(i))}
	}
	return Value{Type: v.Type, Word: v.Words[i]}
}

// Reset empties v and gives it type t, keeping its memory.
func (v *Vector) Reset(t Type) {
	if v.borrowed {
		v.Bytes, v.spare, v.borrowed = v.spare, nil, false
	}
	v.Type, v.Words, v.Nulls, v.Bytes = t, v.Words[:0], v.Nulls[:0], v.Bytes[:0]
}

// Resize resets v to n rows, none of them NULL. The caller must write every word.
func (v *Vector) Resize(t Type, n int) {
	v.Reset(t)
	v.Words = slices.Grow(v.Words, n)[:n]
}

// Truncate drops the rows from n on.
func (v *Vector) Truncate(n int) {
	v.Words, v.Nulls = v.Words[:n], v.Nulls[:min(n, len(v.Nulls))]
}

// Borrow makes someone else's bytes the arena of v until its next Reset. They are never written to.
func (v *Vector) Borrow(arena []byte) {
	if !v.borrowed {
		v.spare, v.borrowed = v.Bytes, true
	}
	v.Bytes = slices.Clip(arena)
}

// SetNull makes row i NULL.
func (v *Vector) SetNull(i int) {
	if len(v.Nulls) == 0 {
		v.padNulls()
	}
	v.Words[i], v.Nulls[i] = 0, true
}

// padNulls extends Nulls with false to the length of Words.
func (v *Vector) padNulls() {
	had := len(v.Nulls)
	v.Nulls = slices.Grow(v.Nulls, len(v.Words)-had)[:len(v.Words)]
	clear(v.Nulls[had:])
}

// AppendWord appends a row that is not NULL.
func (v *Vector) AppendWord(word uint64) {
	v.Words = append(v.Words, word)
	if len(v.Nulls) != 0 {
		v.Nulls = append(v.Nulls, false)
	}
}

// AppendText appends a copy of text, which is at most MaxBytes long.
func (v *Vector) AppendText(text []byte) {
	v.AppendWord(Span(len(v.Bytes), len(text)))
	v.Bytes = append(v.Bytes, text...)
}

// AppendNull appends a NULL.
func (v *Vector) AppendNull() {
	v.AppendWord(0)
	v.SetNull(len(v.Words) - 1)
}

// AppendValue appends a value of v's type, or any NULL.
func (v *Vector) AppendValue(x Value) {
	switch {
	case x.Null:
		v.AppendNull()
	case v.Type.HasBytes():
		v.AppendWord(Span(len(v.Bytes), len(x.Text)))
		v.Bytes = append(v.Bytes, x.Text...)
	default:
		v.AppendWord(x.Word)
	}
}
