package literal

import (
	"math"
	"strconv"
)

// Decimal is the mark between a number's whole part and its fraction. With the zero Decimal, a lone point is the
// mark, and any other use of points and commas is read only where it has one meaning: 12,5 and 1.234,50, not 1,234.
type Decimal byte

// The decimal marks. With either, the other separates thousands.
const (
	Point Decimal = '.'
	Comma Decimal = ','
)

// ParseInt reads a whole number exactly, in any spelling of a number: 70, +70, 70.0, 7e1.
func ParseInt(text []byte) (int64, error) { return Decimal(0).ParseInt(text) }

// ParseDouble reads a number and rounds it once. The result is finite, and never −0.
func ParseDouble(text []byte) (float64, error) { return Decimal(0).ParseDouble(text) }

// ParseInt is [ParseInt] with d as the decimal mark.
func (d Decimal) ParseInt(text []byte) (int64, error) {
	var buf numeralBuffer
	n, err := d.scan(buf[:0], text)
	if err != nil {
		return 0, err
	}
	whole, ok := n.scaled(0)
	switch {
	case !ok:
		return 0, ErrIntRange
	case n.exponent < 0:
		return 0, ErrFraction
	}
	return whole, nil
}

// ParseDouble is [ParseDouble] with d as the decimal mark.
func (d Decimal) ParseDouble(text []byte) (float64, error) {
	var buf numeralBuffer
	n, err := d.scan(buf[:0], text)
	if err != nil {
		return 0, err
	}
	f, err := n.magnitude()
	if n.negative && f != 0 {
		f = -f
	}
	return f, err
}

// A numeral is the exact number ±digits × 10^exponent. Its digits neither begin nor end with 0, so zero has none.
type numeral struct {
	digits   []byte
	exponent int
	negative bool
}

// A numeralBuffer keeps the digits of all but freakishly long numerals on the stack.
type numeralBuffer [48]byte

// wholeDigits returns the number of digits before the decimal mark, or 0 or less if n is below 1.
func (n numeral) wholeDigits() int { return len(n.digits) + n.exponent }

// scaled returns n × 10^power without its fraction, if that fits.
func (n numeral) scaled(power int) (value int64, ok bool) {
	length := n.wholeDigits() + power
	if length > 19 {
		return 0, false
	}
	var u uint64
	for i := range length {
		if u *= 10; i < len(n.digits) {
			u += uint64(n.digits[i] - '0')
		}
	}
	if n.negative {
		return -int64(u), u <= 1<<63
	}
	return int64(u), u <= math.MaxInt64
}

// magnitude returns the double that is nearest to |n|.
func (n numeral) magnitude() (float64, error) {
	if len(n.digits) <= 15 && -22 <= n.exponent && n.exponent <= 22 {
		// Both operands are exact, so the one operation is the one rounding.
		mantissa, _ := numeral{digits: n.digits}.scaled(0)
		if n.exponent < 0 {
			return float64(mantissa) / math.Pow10(-n.exponent), nil
		}
		return float64(mantissa) * math.Pow10(n.exponent), nil
	}
	// With the point in front, the exponent is small whenever the result is in range, however many digits there are.
	var buf numeralBuffer
	text := append(append(append(buf[:0], '.'), n.digits...), 'e')
	f, err := strconv.ParseFloat(string(strconv.AppendInt(text, int64(n.wholeDigits()), 10)), 64)
	if err != nil {
		return 0, ErrDoubleRange
	}
	return f, nil
}
