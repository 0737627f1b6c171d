package exact

import "math/big"

// Moments are the count, the sum and the sum of squares of some numbers. The zero value has none.
type Moments struct {
	Count          int64
	sum, squares   big.Int
	sumX, squaresX int // their exponents
}

// A Calculator is the memory for working with Moments. The zero value is ready to use.
type Calculator struct {
	a, b, c           big.Int
	above, below, out big.Float
}

// AddFloat adds a finite f to m, or takes it back if sign is −1.
func (c *Calculator) AddFloat(m *Moments, f float64, sign int64) {
	if f == 0 {
		c.AddInt(m, 0, sign)
		return
	}
	n, e := split(f)
	c.add(m, n, e, sign)
}

// AddInt is AddFloat for an integer.
func (c *Calculator) AddInt(m *Moments, n, sign int64) { c.add(m, n, 0, sign) }

func (c *Calculator) add(m *Moments, n int64, e int, sign int64) {
	c.b.Mul(c.a.SetInt64(n), &c.a)
	if sign < 0 {
		c.a.Neg(&c.a)
		c.b.Neg(&c.b)
	}
	m.Count += sign
	m.sumX = trim(&m.sum, addScaled(&m.sum, m.sumX, &c.a, e))
	m.squaresX = trim(&m.squares, addScaled(&m.squares, m.squaresX, &c.b, 2*e))
}

// trim drops the zeros that a term which has been taken back leaves at the end of n, and returns the new exponent.
func trim(n *big.Int, exponent int) int {
	if n.Sign() == 0 {
		return 0
	}
	zeros := n.TrailingZeroBits() &^ 63
	n.Rsh(n, zeros)
	return exponent + int(zeros)
}

// Variance returns the sample variance of at least two numbers: (nΣx² − (Σx)²) / n(n−1), rounded once.
func (c *Calculator) Variance(m *Moments) float64 {
	c.a.Mul(&m.squares, c.c.SetInt64(m.Count))
	c.b.Neg(c.b.Mul(&m.sum, &m.sum))
	exponent := addScaled(&c.a, m.squaresX, &c.b, 2*m.sumX)
	c.b.Mul(&c.c, c.b.SetInt64(m.Count-1))
	c.out.SetPrec(53).Quo(c.above.SetPrec(0).SetInt(&c.a), c.below.SetPrec(0).SetInt(&c.b))
	variance, _ := c.out.SetMantExp(&c.out, exponent).Float64()
	return variance
}
