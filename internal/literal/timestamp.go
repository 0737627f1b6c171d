package literal

import (
	"bytes"
	"time"
)

// ParseTimestamp reads a point in time as nanoseconds since 1970. Text with no offset is in zone; nil is UTC.
//
// It reads RFC 3339 and its relaxed forms (2026-03-04 05:06, 2026/03/04, 20260304T050607Z), 4.3.2026 05:06 and dates
// with English month names. 03/04/2026 is refused, though 23/04/2026 is not. A bare number is Unix seconds, or
// milliseconds from 1e11, microseconds from 1e14 and nanoseconds from 1e17. Digits finer than a nanosecond are dropped.
func ParseTimestamp(text []byte, zone *time.Location) (int64, error) {
	f := TimeFormat{zone: zone}
	return f.Parse(text)
}

// parseAny reads a timestamp when there is no pattern to follow.
func (f *TimeFormat) parseAny(text []byte, d Decimal) (int64, error) {
	var t civil
	if t.readRFC3339(text) {
		return t.instant(f.zone)
	}
	var buf numeralBuffer
	if n, err := d.scan(buf[:0], text); err == nil {
		if f.serial {
			return fromSerial(n, f.zone)
		}
		if nanos, ok := n.scaled(f.UnixPower(n.wholeDigits())); ok && isInstant(nanos) {
			return nanos, nil
		}
		return 0, ErrTimeRange
	}
	t = civil{}
	if err := t.readRelaxed(text); err != nil {
		return 0, err
	}
	return t.instant(f.zone)
}

// readRelaxed reads every form of date and time that needs no pattern.
func (t *civil) readRelaxed(text []byte) error {
	c := cursor{text: bytes.TrimSpace(text)}
	if c.word(weekdays, true) != 0 {
		c.skip(" ,.")
	}
	sure := c.date(t)
	if len(c.text) > 0 {
		before := len(c.text)
		if !c.accept('T') && !c.accept('t') && !c.accept(':') && !c.accept('_') {
			c.skip(" ,")
		}
		c.require(len(c.text) < before)
		c.clock(t)
	}
	if t.year < 0 { // Mar 4 05:06:07 UTC 2026
		t.year = c.number(4, 4)
	}
	switch {
	case !c.done():
		return ErrTimestamp
	case !sure:
		return ErrAmbiguousDate
	}
	return nil
}

// date reads a date, and reports whether it has only one meaning. It leaves the year negative if that follows the time.
func (c *cursor) date(t *civil) (sure bool) {
	const separators = " -/.,"
	switch length := leadingDigits(c.text); length {
	case 0: // March 4, 2026
		t.month = c.word(months, true)
		c.require(t.month != 0)
		c.skip(separators)
		t.day = c.number(1, 2)
		c.word(ordinals, false)
		c.require(!isDigit(c.peek()))
		if rest := bytes.TrimLeft(c.text, separators); bytes.IndexByte(rest[:min(3, len(rest))], ':') >= 0 {
			t.year = -1
			return true
		}
		c.skip(separators)
		return c.year(t)
	case 8:
		t.year, t.month, t.day = c.number(4, 4), c.number(2, 2), c.number(2, 2)
		return true
	case 4:
		t.year = c.number(4, 4)
		c.separator()
		if t.month = c.word(months, true); t.month == 0 {
			t.month = c.number(1, 2)
		}
		c.separator()
		t.day = c.number(1, 2)
		return true
	}
	t.day = c.number(1, 2)
	c.word(ordinals, false)
	dotted := c.peek() == '.'
	c.separator()
	if t.month = c.word(months, true); t.month != 0 {
		c.skip(separators)
		return c.year(t)
	}
	t.month = c.number(1, 2)
	c.separator()
	if !dotted && t.month > 12 {
		t.day, t.month = t.month, t.day
	}
	return c.year(t) && (dotted || t.day > 12 || t.day == t.month)
}

func (c *cursor) separator() {
	c.require(c.accept('-') || c.accept('/') || c.accept('.') || c.accept(' '))
	c.accept(' ')
}

// year reads a closing year, and reports whether it has all four digits. With two, it might be the day.
func (c *cursor) year(t *civil) bool {
	length := leadingDigits(c.text)
	c.require(length == 2 || length == 4)
	t.year = c.number(2, 4)
	return length == 4
}

// clock reads a time of day and whatever zone follows it.
func (c *cursor) clock(t *civil) {
	if length := leadingDigits(c.text); length == 4 || length == 6 {
		t.hour, t.minute = c.number(2, 2), c.number(2, 2)
		if length == 6 {
			t.second, t.nano = c.number(2, 2), c.fraction()
		}
	} else {
		t.hour = c.number(1, 2)
		c.expect(':')
		t.minute = c.number(2, 2)
		if c.accept(':') {
			t.second, t.nano = c.number(2, 2), c.fraction()
		}
	}
	c.space()
	t.half = c.word(halves, false)
	c.space()
	c.zone(t)
	if c.space(); t.zoned && t.offset == 0 { // +0000 UTC
		c.word(universal, false)
	}
}
