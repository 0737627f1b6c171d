package expr

import (
	"math"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
)

// An operand is the value of a node: a vector with a row for each tuple, or a scalar, whose one row stands for all.
// Masking the row number reads either kind without a branch, so one loop serves columns and constants alike.
type operand struct {
	vec  *column.Vector
	mask int // 0 for a scalar, else all ones
}

func operandOf(v *column.Vector) operand {
	if v.Len() == 1 {
		return operand{vec: v}
	}
	return operand{vec: v, mask: -1}
}

func (x operand) len() int             { return len(x.vec.Words) }
func (x operand) isScalar() bool       { return x.mask == 0 }
func (x operand) null(i int) bool      { return x.vec.IsNull(i & x.mask) }
func (x operand) word(i int) uint64    { return x.vec.Words[i&x.mask] }
func (x operand) int(i int) int64      { return int64(x.word(i)) }
func (x operand) double(i int) float64 { return math.Float64frombits(x.word(i)) }
func (x operand) text(i int) []byte    { return x.vec.Text(i & x.mask) }

// isNull reports whether x is a scalar NULL, the only kind of operand whose type may be Unknown.
func (x operand) isNull() bool { return x.isScalar() && x.null(0) }

// changes reports whether row i may differ from the row before it, and so needs parsing anew.
func (x operand) changes(i int) bool { return i == 0 || x.word(i) != x.word(i-1) }

func fill[T any](s []T, x T) {
	for i := range s {
		s[i] = x
	}
}

// nullsOf returns v.Nulls, first giving it an entry for each row.
func nullsOf(v *column.Vector) []bool {
	if len(v.Nulls) == 0 {
		v.Nulls = slices.Grow(v.Nulls, v.Len())[:v.Len()]
		clear(v.Nulls)
	}
	return v.Nulls
}

func fillNull(v *column.Vector) {
	clear(v.Words)
	fill(nullsOf(v), true)
}

// inheritNulls makes out NULL wherever x is.
func inheritNulls(out *column.Vector, x operand) {
	switch {
	case x.isNull():
		fillNull(out)
	case !x.isScalar() && len(x.vec.Nulls) != 0:
		from := x.vec.Nulls
		nulls, words := nullsOf(out)[:len(from)], out.Words[:len(from)]
		for i, null := range from {
			bit := column.BoolWord(null)
			nulls[i] = column.BoolWord(nulls[i])|bit != 0
			words[i] &= bit - 1
		}
	}
}

// put overwrites a row of out with a copy of row i of x, which is not NULL.
func put(out *column.Vector, row int, x operand, i int) {
	if len(out.Nulls) != 0 {
		out.Nulls[row] = false
	}
	if !out.Type.HasBytes() {
		out.Words[row] = x.word(i)
		return
	}
	text := x.text(i)
	out.Words[row] = column.Span(len(out.Bytes), len(text))
	out.Bytes = append(out.Bytes, text...)
}
