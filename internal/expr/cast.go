package expr

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/literal/rawjson"
)

func cast(c call) {
	x := c.args[0]
	switch from, to := x.vec.Type, c.out.Type; {
	case from == to, from == column.JSON, from == column.Bool && to == column.Int:
		copy(c.out.Words, x.vec.Words)
		if to.HasBytes() {
			c.out.Borrow(x.vec.Bytes)
		}
	case to == column.String:
		c.build(func(dst []byte, i int) ([]byte, bool) { return literal.AppendText(dst, x.vec, i), true })
	case to == column.JSON:
		c.build(func(dst []byte, i int) ([]byte, bool) {
			if rawjson.Check(x.text(i), rawjson.MaxDepth) != nil {
				return dst, false
			}
			return rawjson.AppendCompact(dst, x.text(i)), true
		})
	case from == column.String:
		var syntax literal.Syntax
		c.words(func(i int) (uint64, bool) {
			word, err := syntax.Word(to, x.text(i))
			return word, err == nil
		})
	case from == column.Int && to == column.Double: // a loop of its own, since mixed arithmetic is full of it
		out := c.out.Words
		for i, word := range x.vec.Words[:len(out)] {
			out[i] = column.DoubleWord(float64(int64(word)))
		}
	default:
		c.mapWords(conversion(from, to))
	}
}

// conversion returns the remaining casts among numbers, booleans and times, in which a time counts seconds.
func conversion(from, to column.Type) func(uint64) (uint64, bool) {
	switch {
	case to == column.Bool:
		return func(x uint64) (uint64, bool) { return column.BoolWord(x != 0), true }
	case from == column.Int:
		return func(x uint64) (uint64, bool) { return multiplyInts(x, uint64(nanosPerSecond)) }
	case from == column.Double && to == column.Int:
		return func(x uint64) (uint64, bool) { return nearestInt(asDouble(x)) }
	case from == column.Double:
		// By way of its digits, or 1700000000.123 would gain the 145 ns by which its double is off.
		return func(x uint64) (uint64, bool) {
			digits, exponent := decimal(asDouble(x))
			nanos, ok := shift(digits, exponent+9)
			return uint64(nanos), ok
		}
	case to == column.Int:
		return func(x uint64) (uint64, bool) {
			seconds, ok := shift(int64(x), -9)
			return uint64(seconds), ok
		}
	}
	return func(x uint64) (uint64, bool) { return secondsWord(int64(x)), true }
}
