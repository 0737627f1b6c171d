package literal

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"
	"time"
)

const (
	second = int64(time.Second)
	minute = int64(time.Minute)
	hour   = int64(time.Hour)
	day    = 24 * hour
)

// ParseInterval reads a length of time as nanoseconds: 90s, 1h30m, 2d, 5 minutes, 1:30:00, or a bare number of seconds.
func ParseInterval(text []byte) (int64, error) { return Decimal(0).parseInterval(text) }

func (d Decimal) parseInterval(text []byte) (int64, error) {
	var buf numeralBuffer
	switch n, err := d.scan(buf[:0], text); {
	case err == nil:
		if nanos, ok := n.scaled(9); ok {
			return nanos, nil
		}
		return 0, ErrIntervalRange
	case err != ErrNumber: //nolint:errorlint // the sentinels are never wrapped
		return 0, err
	}
	text, negative := cutSign(bytes.TrimSpace(text))
	var total int64
	for first := true; first || len(text) > 0; first = false {
		nanos, rest, err := d.cutTerm(text)
		if err != nil {
			return 0, err
		}
		if total += nanos; total < 0 {
			return 0, ErrIntervalRange
		}
		text = bytes.TrimLeft(rest, " ,")
	}
	if negative {
		total = -total
	}
	return total, nil
}

// cutTerm reads a number and its unit, or a closing H:MM:SS.
func (d Decimal) cutTerm(text []byte) (nanos int64, rest []byte, err error) {
	end := 0
	for end < len(text) && (isDigit(text[end]) || text[end] == '.' || text[end] == ',') {
		end++
	}
	if end < len(text) && text[end] == ':' {
		nanos, err = parseStopwatch(text)
		return nanos, nil, err
	}
	var buf numeralBuffer
	n, err := d.scan(buf[:0], text[:end])
	rest = bytes.TrimLeft(text[end:], " ")
	for end = 0; end < len(rest) && (isLetter(rest[end]) || rest[end] >= 0x80); {
		end++
	}
	unit := unitOf(rest[:end])
	if err != nil || unit == 0 {
		return 0, nil, ErrInterval
	}
	whole, ok := n.scaled(0)
	n.digits = n.digits[min(max(n.wholeDigits(), 0), len(n.digits)):]
	fraction, _ := n.scaled(18)
	high, low := bits.Mul64(uint64(fraction), uint64(unit))
	part, _ := bits.Div64(high, low, 1e18)
	if !ok || whole > (math.MaxInt64-int64(part))/unit {
		return 0, nil, ErrIntervalRange
	}
	return whole*unit + int64(part), rest[end:], nil
}

// parseStopwatch reads H:MM:SS. It insists on the seconds, since 1:30 could be hours or minutes.
func parseStopwatch(text []byte) (int64, error) {
	c := cursor{text: text}
	hours := c.number(1, 6)
	c.expect(':')
	minutes := c.number(2, 2)
	c.expect(':')
	seconds, nanos := c.number(2, 2), c.fraction()
	if !c.done() || minutes > 59 || seconds > 59 {
		return 0, ErrInterval
	}
	return int64(hours)*hour + int64(minutes)*minute + int64(seconds)*second + int64(nanos), nil
}

// unitOf returns the nanoseconds in a unit, or 0. Months and years are not units, since their lengths vary.
func unitOf(name []byte) int64 {
	var buf [12]byte
	switch string(lower(buf[:], name)) {
	case "ns", "nanosecond", "nanoseconds":
		return 1
	case "us", "\u00b5s", "\u03bcs", "microsecond", "microseconds":
		return 1e3
	case "ms", "millisecond", "milliseconds":
		return 1e6
	case "s", "sec", "secs", "second", "seconds":
		return second
	case "m", "min", "mins", "minute", "minutes":
		return minute
	case "h", "hr", "hrs", "hour", "hours":
		return hour
	case "d", "day", "days":
		return day
	case "w", "week", "weeks":
		return 7 * day
	}
	return 0
}

// FormatDuration writes a length of time as people do, and as [ParseInterval] reads it: 22s, 1h30m, 2d, 1.5s, 250ms.
func FormatDuration(nanos int64) string {
	text, left := appendSign(nil, nanos)
	switch {
	case left == 0:
		return "0s"
	case left < 1e3:
		return string(appendScaled(text, left*1e9)) + "ns"
	case left < 1e6:
		return string(appendScaled(text, left*1e6)) + "us"
	case left < 1e9:
		return string(appendScaled(text, left*1e3)) + "ms"
	}
	for i, unit := range []uint64{uint64(day), uint64(hour), uint64(minute)} {
		if left >= unit {
			text = append(strconv.AppendUint(text, left/unit, 10), "dhm"[i])
			left %= unit
		}
	}
	if left > 0 {
		text = append(appendScaled(text, left), 's')
	}
	return string(text)
}
