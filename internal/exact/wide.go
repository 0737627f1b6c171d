// Package exact adds and subtracts numbers without rounding. So a sum does not depend on the order of its terms,
// and a term that has been taken back leaves no trace.
package exact

import (
	"math"
	"math/bits"
)

// Wide is a 128-bit integer in two's complement. No sum of int64s that could be held in memory overflows it.
type Wide struct{ hi, lo uint64 }

// WideOf returns n.
func WideOf(n int64) Wide { return Wide{uint64(n >> 63), uint64(n)} }

// Plus returns w + x.
func (w Wide) Plus(x Wide) Wide {
	lo, carry := bits.Add64(w.lo, x.lo, 0)
	return Wide{w.hi + x.hi + carry, lo}
}

// Negated returns −w.
func (w Wide) Negated() Wide { return Wide{^w.hi, ^w.lo}.Plus(Wide{lo: 1}) }

// Int returns w, if it fits an int64.
func (w Wide) Int() (int64, bool) { return int64(w.lo), w == WideOf(int64(w.lo)) }

// Over returns w / n for n > 0, rounded half away from zero. The result must fit an int64, as a mean does.
func (w Wide) Over(n int64) int64 {
	m := w.magnitude().Plus(WideOf(n / 2))
	quotient, _ := bits.Div64(m.hi, m.lo, uint64(n))
	if w.isNegative() {
		return -int64(quotient)
	}
	return int64(quotient)
}

// Float returns the nearest double.
func (w Wide) Float() float64 {
	if n, fits := w.Int(); fits {
		return float64(n)
	}
	// The top 63 bits, with a sticky bit for the rest, round as the whole does. Rounding down for the one
	// and setting the other is right for either sign.
	dropped := uint(bits.Len64(w.hi^uint64(int64(w.hi)>>63))) + 1
	top := w.hi<<((64-dropped)&63) | w.lo>>1>>((dropped-1)&63)
	if w.lo<<((64-dropped)&63) != 0 {
		top |= 1
	}
	return float64(int64(top)) * power(int(dropped))
}

func (w Wide) isNegative() bool { return int64(w.hi) < 0 }

func (w Wide) magnitude() Wide {
	if w.isNegative() {
		return w.Negated()
	}
	return w
}

// length returns the number of bits in w that are not copies of its sign.
func (w Wide) length() int {
	sign := uint64(int64(w.hi) >> 63)
	if w.hi != sign {
		return 64 + bits.Len64(w.hi^sign)
	}
	return bits.Len64(w.lo ^ sign)
}

func (w Wide) left(n uint) Wide {
	if n >= 64 {
		return Wide{hi: w.lo << (n - 64)}
	}
	return Wide{w.hi<<n | w.lo>>(64-n), w.lo << n}
}

// power returns 2ⁿ, for n from −1022 to 1023.
func power(n int) float64 { return math.Float64frombits(uint64(n+1023) << 52) }

// split returns the odd integer m and the e for which f, finite and not 0, is m × 2ᵉ.
func split(f float64) (m int64, e int) {
	word := math.Float64bits(f)
	mantissa, biased := word&(1<<52-1), int(word>>52&0x7ff)
	if biased != 0 {
		mantissa |= 1 << 52
	}
	zeros := bits.TrailingZeros64(mantissa)
	m, e = int64(mantissa>>(zeros&63)), max(biased, 1)-1075+zeros
	if f < 0 {
		return -m, e
	}
	return m, e
}
