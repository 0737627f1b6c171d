package expr

import (
	"math"
	"math/bits"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// An operator works on words. Timestamps and intervals are Ints to it.
type operator func(x, y uint64) (word uint64, ok bool)

func arithmetic(c call) {
	op, a, b := c.node.op, c.args[0], c.args[1]
	if a.isScalar() && a.vec.Type == b.vec.Type && (op == plan.Add || op == plan.Multiply) {
		a, b = b, a
	}
	out, x, y := c.out.Words, c.spread(a, c.out.Len()).Words, b.vec.Words

	// Naming each operator in a call of its own lets the compiler inline it into the loop.
	var f operator
	var ok bool
	switch doubles := b.vec.Type == column.Double; {
	case doubles && c.out.Type == column.Interval && op == plan.Multiply:
		f = multiplyInterval
	case doubles && c.out.Type == column.Interval:
		f = divideInterval
	case doubles && op == plan.Add:
		f, ok = addDoubles, zipScalar(out, x, y, addDoubles) || zip(out, x, y, addDoubles)
	case doubles && op == plan.Subtract:
		f, ok = subtractDoubles, zipScalar(out, x, y, subtractDoubles) || zip(out, x, y, subtractDoubles)
	case doubles && op == plan.Multiply:
		f, ok = multiplyDoubles, zipScalar(out, x, y, multiplyDoubles) || zip(out, x, y, multiplyDoubles)
	case doubles && op == plan.Divide:
		f, ok = divideDoubles, zipScalar(out, x, y, divideDoubles) || zip(out, x, y, divideDoubles)
	case doubles:
		f = moduloDoubles
	case op == plan.Add:
		f, ok = addInts, zipScalar(out, x, y, addInts) || zip(out, x, y, addInts)
	case op == plan.Subtract:
		f, ok = subtractInts, zipScalar(out, x, y, subtractInts) || zip(out, x, y, subtractInts)
	case op == plan.Multiply:
		f, ok = multiplyInts, zipScalar(out, x, y, multiplyInts) || zip(out, x, y, multiplyInts)
	case op == plan.Divide:
		f, ok = divideInts, zipScalar(out, x, y, divideInts) || zip(out, x, y, divideInts)
	default:
		f, ok = moduloInts, zipScalar(out, x, y, moduloInts) || zip(out, x, y, moduloInts)
	}
	if !ok {
		c.words(func(i int) (uint64, bool) { return f(x[i], y[i&b.mask]) })
	}
}

// zip applies f to each pair of words. It gives up if y is not as long as x, or at the first NULL result.
func zip(out, x, y []uint64, f operator) bool {
	if len(y) != len(x) {
		return false
	}
	for i := range x {
		word, ok := f(x[i], y[i])
		if !ok {
			return false
		}
		out[i] = word
	}
	return true
}

// zipScalar is zip for a y of one word.
func zipScalar(out, x, y []uint64, f operator) bool {
	if len(y) != 1 {
		return false
	}
	scalar := y[0]
	for i := range x {
		word, ok := f(x[i], scalar)
		if !ok {
			return false
		}
		out[i] = word
	}
	return true
}

func addInts(x, y uint64) (uint64, bool) {
	sum := x + y
	return sum, int64((sum^x)&(sum^y)) >= 0
}

func subtractInts(x, y uint64) (uint64, bool) {
	difference := x - y
	return difference, int64((x^y)&(x^difference)) >= 0
}

// multiplyInts corrects the unsigned product's high word for the signs. It must then only extend the low word's sign.
func multiplyInts(x, y uint64) (uint64, bool) {
	high, low := bits.Mul64(x, y)
	return low, high-uint64(int64(x)>>63)&y-uint64(int64(y)>>63)&x == uint64(int64(low)>>63)
}

func divideInts(x, y uint64) (uint64, bool) {
	if y == 0 || int64(x) == math.MinInt64 && int64(y) == -1 {
		return 0, false
	}
	return uint64(int64(x) / int64(y)), true
}

func moduloInts(x, y uint64) (uint64, bool) {
	if y == 0 {
		return 0, false
	}
	return uint64(int64(x) % int64(y)), true
}

// Each of these rounds once and stores its result, so no compiler can fuse a product with a later sum.

func addDoubles(x, y uint64) (uint64, bool)      { return finite(asDouble(x) + asDouble(y)) }
func subtractDoubles(x, y uint64) (uint64, bool) { return finite(asDouble(x) - asDouble(y)) }
func multiplyDoubles(x, y uint64) (uint64, bool) { return finite(asDouble(x) * asDouble(y)) }
func divideDoubles(x, y uint64) (uint64, bool)   { return finite(asDouble(x) / asDouble(y)) }
func moduloDoubles(x, y uint64) (uint64, bool)   { return finite(math.Mod(asDouble(x), asDouble(y))) }

// multiplyInterval is exact for a whole factor, although a double cannot hold every interval above 104 days.
func multiplyInterval(x, y uint64) (uint64, bool) {
	if whole, ok := exactInt(y); ok {
		return multiplyInts(x, whole)
	}
	return nearestInt(float64(float64(int64(x)) * asDouble(y)))
}

// divideInterval truncates for a whole divisor as Ints do, so that 3 and 3.0 give one answer.
func divideInterval(x, y uint64) (uint64, bool) {
	if whole, ok := exactInt(y); ok {
		return divideInts(x, whole)
	}
	return nearestInt(float64(int64(x)) / asDouble(y))
}
