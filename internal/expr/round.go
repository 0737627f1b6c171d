package expr

import (
	"bytes"
	"math"
	"strconv"

	"github.com/eddyq/eddyq/internal/column"
)

func round(c call) {
	if len(c.args) == 1 {
		numeric(unchanged, math.Round)(c)
		return
	}
	x, digits := c.args[0], c.args[1]
	c.words(func(i int) (uint64, bool) {
		const beyondAnyDouble = 400
		places := int(max(-beyondAnyDouble, min(digits.int(i), beyondAnyDouble)))
		if c.out.Type == column.Double {
			return finite(roundDouble(x.double(i), places))
		}
		return roundInt(x.int(i), places)
	})
}

func roundInt(n int64, places int) (uint64, bool) {
	if places >= 0 {
		return uint64(n), true
	}
	units, _ := shift(n, places)
	rounded, ok := shift(units, -places)
	return uint64(rounded), ok
}

// roundDouble rounds f as it is written, as PostgreSQL's numeric would: 2.675 gives 2.68 at two places,
// although the double nearest to 2.675 lies just below it.
func roundDouble(f float64, places int) float64 {
	// Away from a tie, the errors in scaled cannot change which way it rounds, and the division of two
	// exact doubles gives the double nearest to the decimal result.
	if places >= 0 && places <= 22 {
		scale := math.Pow10(places)
		scaled := float64(f * scale)
		if whole := math.Round(scaled); math.Abs(scaled) < 1e12 && math.Abs(scaled-whole) < 0.499 {
			return whole / scale
		}
	}
	digits, exponent := decimal(f)
	if exponent >= -places {
		return f
	}
	digits, _ = shift(digits, exponent+places)
	var buffer [32]byte
	text := strconv.AppendInt(append(strconv.AppendInt(buffer[:0], digits, 10), 'e'), int64(-places), 10)
	rounded, _ := strconv.ParseFloat(string(text), 64) // infinite on overflow
	return rounded
}

// decimal returns the shortest digits × 10^exponent that reads back as f.
func decimal(f float64) (digits int64, exponent int) {
	var buffer [32]byte
	mantissa, power, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], math.Abs(f), 'e', -1, 64), []byte("e"))
	exponent, _ = strconv.Atoi(string(power))
	for i, b := range mantissa {
		if b != '.' {
			digits = digits*10 + int64(b-'0')
		}
		if i > 1 {
			exponent--
		}
	}
	if f < 0 {
		digits = -digits
	}
	return digits, exponent
}

// shift returns n × 10^places, rounded half away from zero.
func shift(n int64, places int) (_ int64, ok bool) {
	for ; places > 0 && n != 0; places-- {
		if n > math.MaxInt64/10 || n < math.MinInt64/10 {
			return 0, false
		}
		n *= 10
	}
	for ; places < -1 && n != 0; places++ {
		n /= 10
	}
	if places == -1 {
		n = n/10 + n%10/5
	}
	return n, true
}
