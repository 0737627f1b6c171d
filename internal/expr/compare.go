package expr

import (
	"bytes"
	"math"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

func comparison(c call) { compare(c.node.op, c.out.Words, c.args[0], c.args[1]) }

// compare writes whether a op b for each row. It ignores NULLs, and neither side may be a scalar NULL.
func compare(op plan.Op, out []uint64, a, b operand) {
	if a.isScalar() {
		op, a, b = op.Mirror(), b, a
	}
	t := a.vec.Type
	if t.HasBytes() {
		compareBytes(op, out, a, b)
		return
	}
	if b.isScalar() {
		if word, ok := convertExactly(b.word(0), b.vec.Type, t); ok {
			compareToWord(op, out, a.vec, word)
			return
		}
	}
	if t == b.vec.Type {
		compareWords(op, out, a.vec, b.vec)
	} else {
		compareMixed(op, out, a, b)
	}
}

// A verdict is a comparison's truth table: a bit each for less, equal and greater.
type verdict uint64

func verdictOf(op plan.Op) verdict {
	return [...]verdict{0b010, 0b101, 0b001, 0b011, 0b100, 0b110}[op-plan.Equal]
}

// on returns the Bool word for an order of -1, 0 or 1.
func (v verdict) on(order int) uint64 { return uint64(v) >> ((order + 1) & 3) & 1 }

// convertExactly returns the word of type to that equals a word of type from, if there is one.
func convertExactly(word uint64, from, to column.Type) (_ uint64, ok bool) {
	switch {
	case from == to:
		return word, true
	case to == column.Int:
		return exactInt(word)
	}
	f := float64(int64(word))
	return column.DoubleWord(f), column.CompareIntDouble(int64(word), f) == 0
}

// doubleKey maps a double's word to one that sorts, as a signed integer, as the double does.
func doubleKey(word uint64) uint64 { return word ^ uint64(int64(word)>>63)>>1 }

// compareToWord turns any comparison with a constant into a test for being inside or outside a range of keys,
// which is one subtraction and one unsigned comparison.
func compareToWord(op plan.Op, out []uint64, a *column.Vector, key uint64) {
	const least = 1 << 63
	if a.Type == column.Double {
		key = doubleKey(key)
	}
	var outside uint64
	if op == plan.NotEqual || op == plan.Less || op == plan.Greater {
		op, outside = op.Opposite(), 1
	}
	low, width := key, uint64(0)
	switch op {
	case plan.LessEqual:
		low, width = least, key-least
	case plan.GreaterEqual:
		width = math.MaxInt64 - key
	}
	words := a.Words[:len(out)]
	if a.Type == column.Double {
		for i, word := range words {
			out[i] = column.BoolWord(doubleKey(word)-low <= width) ^ outside
		}
		return
	}
	for i, word := range words {
		out[i] = column.BoolWord(word-low <= width) ^ outside
	}
}

// compareWords compares two vectors of one type, by way of Equal and Less alone.
func compareWords(op plan.Op, out []uint64, a, b *column.Vector) {
	var negate uint64
	if op == plan.NotEqual || op == plan.LessEqual || op == plan.GreaterEqual {
		op, negate = op.Opposite(), 1
	}
	if op == plan.Greater {
		a, b = b, a
	}
	x, y := a.Words[:len(out)], b.Words[:len(out)]
	switch {
	case op == plan.Equal:
		for i := range out {
			out[i] = column.BoolWord(x[i] == y[i]) ^ negate
		}
	case a.Type == column.Double:
		for i := range out {
			out[i] = column.BoolWord(asDouble(x[i]) < asDouble(y[i])) ^ negate
		}
	default:
		for i := range out {
			out[i] = column.BoolWord(int64(x[i]) < int64(y[i])) ^ negate
		}
	}
}

// compareMixed compares Ints with Doubles. Rounding the Int never reverses an order, so only a tie needs care.
func compareMixed(op plan.Op, out []uint64, ints, doubles operand) {
	if ints.vec.Type == column.Double {
		op, ints, doubles = op.Mirror(), doubles, ints
	}
	verdict, x, y := verdictOf(op), ints.vec.Words, doubles.vec.Words
	for i := range out {
		n, f := int64(x[i&ints.mask]), asDouble(y[i&doubles.mask])
		order := int(column.BoolWord(float64(n) > f) - column.BoolWord(float64(n) < f))
		if order == 0 {
			order = column.CompareIntDouble(n, f)
		}
		out[i] = verdict.on(order)
	}
}

func compareBytes(op plan.Op, out []uint64, a, b operand) {
	verdict := verdictOf(op)
	switch {
	case op == plan.Equal || op == plan.NotEqual:
		negate := verdict.on(1)
		if b.isScalar() {
			equalToText(out, a.vec, b.text(0), negate)
			return
		}
		for i := range out {
			out[i] = column.BoolWord(bytes.Equal(a.vec.Text(i), b.vec.Text(i))) ^ negate
		}
	case a.vec.Type.IsArray():
		for i := range out {
			out[i] = verdict.on(column.Compare(a.vec, i&a.mask, b.vec, i&b.mask))
		}
	default:
		for i := range out {
			out[i] = verdict.on(bytes.Compare(a.text(i), b.text(i)))
		}
	}
}

// equalToText settles most rows by their length and first byte, without a call.
func equalToText(out []uint64, a *column.Vector, want []byte, negate uint64) {
	for i, word := range a.Words[:len(out)] {
		offset, length := column.Unspan(word)
		equal := length == len(want) &&
			(length == 0 || a.Bytes[offset] == want[0] && bytes.Equal(a.Bytes[offset:offset+length], want))
		out[i] = column.BoolWord(equal) ^ negate
	}
}

// equal writes whether a = b for each row. Unlike compare it takes any operands, and is false where either is NULL.
func equal(out []uint64, a, b operand) {
	if a.isNull() || b.isNull() {
		clear(out)
		return
	}
	compare(plan.Equal, out, a, b)
	for _, x := range [...]operand{a, b} {
		for i, null := range x.vec.Nulls {
			out[i] &^= column.BoolWord(null)
		}
	}
}

func same(c call) {
	a, b := c.args[0], c.args[1]
	equal(c.out.Words, a, b)
	if len(a.vec.Nulls) != 0 && len(b.vec.Nulls) != 0 {
		for i := range c.out.Words {
			c.out.Words[i] |= column.BoolWord(a.null(i) && b.null(i))
		}
	}
}
