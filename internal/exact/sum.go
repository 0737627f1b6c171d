package exact

import (
	"math"
	"math/big"
)

// room is the most bits that two terms may have for their sum to fit a Wide.
const room = 125

// A Sum is a sum of doubles, held as an integer times a power of two. Terms of like size, such as prices, fit
// 128 bits. It widens only while they do not, as when 1e300 is in a window with 0.1. The zero Sum is 0.
type Sum struct {
	narrow   Wide
	exponent int
	wide     *wideSum // in place of narrow, if set
}

type wideSum struct{ total, term big.Int }

// Add adds a finite f.
func (s *Sum) Add(f float64) {
	if f == 0 {
		return
	}
	m, e := split(f)
	if s.wide == nil {
		if s.narrow == (Wide{}) {
			s.exponent = e
		}
		switch term, gap := WideOf(m), e-s.exponent; {
		case gap >= 0 && term.length()+gap <= room && s.narrow.length() <= room:
			s.narrow = s.narrow.Plus(term.left(uint(gap)))
			return
		case gap < 0 && s.narrow.length()-gap <= room:
			s.narrow, s.exponent = s.narrow.left(uint(-gap)).Plus(term), e
			return
		}
		s.widen()
	}
	w := s.wide
	s.exponent = addScaled(&w.total, s.exponent, w.term.SetInt64(m), e)
	s.tryNarrow()
}

// addScaled adds term × 2ᵉ to total × 2ˣ, and returns the total's new exponent. It changes term.
func addScaled(total *big.Int, x int, term *big.Int, e int) int {
	if e < x {
		total.Lsh(total, uint(x-e))
	} else {
		term.Lsh(term, uint(e-x))
	}
	total.Add(total, term)
	return min(x, e)
}

func (s *Sum) widen() {
	w := new(wideSum)
	w.total.Lsh(w.total.SetInt64(int64(s.narrow.hi)), 64)
	w.total.Add(&w.total, w.term.SetUint64(s.narrow.lo))
	s.wide = w
}

func (s *Sum) tryNarrow() {
	total, part := &s.wide.total, &s.wide.term
	zeros := total.TrailingZeroBits()
	total.Rsh(total, zeros)
	// The margin keeps a sum at the edge from changing form with every term.
	if s.exponent += int(zeros); total.BitLen() > room-16 {
		return
	}
	negative := total.Sign() < 0
	hi := part.Rsh(total.Abs(total), 64).Uint64()
	s.narrow, s.wide = Wide{hi, total.Sub(total, part.Lsh(part, 64)).Uint64()}, nil
	if negative {
		s.narrow = s.narrow.Negated()
	}
}

// Float returns the sum, rounded once. It is infinite if no double is near.
func (s *Sum) Float() float64 {
	if s.wide != nil {
		// A sum too small for a normal double has fewer than 53 bits, so scaling cannot round it again.
		var f big.Float
		nearest, _ := f.SetMantExp(f.SetPrec(53).SetInt(&s.wide.total), s.exponent).Float64()
		return nearest
	}
	if s.exponent >= -1022 && s.exponent <= 1023 {
		return s.narrow.Float() * power(s.exponent)
	}
	return math.Ldexp(s.narrow.Float(), s.exponent)
}
