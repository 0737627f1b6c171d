package predindex

import (
	"math"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// A bound is the constants of one term of one slot, in 16 bytes.
//
// For a comparison it is a run of keys, from low to low+width. Keys wrap around, so the same subtraction and
// comparison test =, <, BETWEEN and even <>, which is the run from the constant's successor to its predecessor.
// For the other kinds of term, low is a number that the tester gave out.
type bound struct{ low, width uint64 }

var anyKey = bound{1 << 63, math.MaxUint64}

func run(low, high int64) bound { return bound{uint64(low), uint64(high - low)} }

func (b bound) has(key uint64) bool { return key-b.low <= b.width }

// limits returns the ends of a run that does not wrap.
func (b bound) limits() (low, high int64) { return int64(b.low), int64(b.low + b.width) }

func (b bound) union(other bound) bound {
	low, high := b.limits()
	otherLow, otherHigh := other.limits()
	return run(min(low, otherLow), max(high, otherHigh))
}

// A point is where a constant falls among the keys of a subject's type.
type point struct {
	floor int64 // the greatest key that is not above the constant
	exact bool  // the constant is that key
	below bool  // the constant is below every key
}

// locate places row i of a constant, which has the subject's type or is the other kind of number.
func locate(subject column.Type, constant *column.Vector, i int) point {
	switch {
	case constant.Type == subject:
		return point{floor: column.OrderKey(subject, constant.Words[i]), exact: true}
	case subject == column.Double:
		nearest := float64(constant.Int(i))
		key, order := column.OrderKey(subject, column.DoubleWord(nearest)), column.CompareIntDouble(constant.Int(i), nearest)
		return point{floor: key + int64(min(order, 0)), exact: order == 0}
	}
	switch f := constant.Double(i); {
	case f < math.MinInt64:
		return point{below: true}
	case f >= 1<<63:
		return point{floor: math.MaxInt64}
	default:
		return point{floor: int64(math.Floor(f)), exact: f == math.Floor(f)}
	}
}

// accepted returns the keys k for which `k op p` holds. There are none if low > high. op is not NotEqual.
func (p point) accepted(op plan.Op) (low, high int64) {
	const least, greatest = math.MinInt64, math.MaxInt64
	upward := op == plan.Greater || op == plan.GreaterEqual
	switch {
	case p.below && upward:
		return least, greatest
	case p.below:
	case op == plan.Equal:
		if p.exact {
			return p.floor, p.floor
		}
	case op == plan.GreaterEqual && p.exact:
		return p.floor, greatest
	case upward:
		if p.floor < greatest {
			return p.floor + 1, greatest
		}
	case op == plan.LessEqual || !p.exact:
		return least, p.floor
	case p.floor > least:
		return least, p.floor - 1
	}
	return greatest, least
}

// others returns every key but p.
func (p point) others() bound {
	if !p.exact {
		return anyKey
	}
	return bound{uint64(p.floor) + 1, math.MaxUint64 - 1}
}
