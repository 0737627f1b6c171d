package literal

import "bytes"

// A cursor takes the parts of a date or a time off the front of some text. A failure sticks, so that a
// grammar can be written as a straight run of steps with one check at its end.
type cursor struct {
	text   []byte
	failed bool
}

// done reports whether all of the text has been read, with no failure.
func (c *cursor) done() bool { return !c.failed && len(c.text) == 0 }

func (c *cursor) peek() byte {
	if len(c.text) == 0 {
		return 0
	}
	return c.text[0]
}

func (c *cursor) accept(b byte) bool {
	if len(c.text) == 0 || c.text[0] != b {
		return false
	}
	c.text = c.text[1:]
	return true
}

func (c *cursor) expect(b byte) { c.require(c.accept(b)) }

func (c *cursor) require(ok bool) { c.failed = c.failed || !ok }

// skip passes over any run of the given characters.
func (c *cursor) skip(set string) { c.text = bytes.TrimLeft(c.text, set) }

// space passes over spaces, with the unbreakable ones that locales put before AM and PM.
func (c *cursor) space() { c.skip(" \u00a0\u202f") }

// number reads from least to most digits.
func (c *cursor) number(least, most int) int {
	n, i := 0, 0
	for ; i < most && i < len(c.text) && isDigit(c.text[i]); i++ {
		n = n*10 + int(c.text[i]-'0')
	}
	c.text = c.text[i:]
	c.require(i >= least)
	return n
}

// fraction reads a decimal mark and its digits, if they are there, as nanoseconds.
func (c *cursor) fraction() int {
	if len(c.text) < 2 || c.text[0] != '.' && c.text[0] != ',' || !isDigit(c.text[1]) {
		return 0
	}
	c.text = c.text[1:]
	return c.nanos()
}

// nanos reads the digits of a fraction of a second, and drops those beyond the ninth.
func (c *cursor) nanos() int {
	length := leadingDigits(c.text)
	n := c.number(1, 9)
	for range 9 - length {
		n *= 10
	}
	c.text = c.text[max(length-9, 0):]
	return n
}

// word reads one of the words, in any case, and returns its number from 1. If none is there, it returns 0.
// With abbreviate, a word's first three letters or more stand for it.
func (c *cursor) word(words []string, abbreviate bool) int {
	length := 0
	for length < len(c.text) && isLetter(c.text[length]) {
		length++
	}
	var buf [9]byte
	found := lower(buf[:], c.text[:length])
	for i, word := range words {
		if abbreviate && len(found) >= 3 {
			word = word[:min(len(word), len(found))]
		}
		if string(found) == word {
			c.text = c.text[length:]
			return i + 1
		}
	}
	return 0
}

var (
	months = []string{
		"january", "february", "march", "april", "may", "june",
		"july", "august", "september", "october", "november", "december",
	}
	weekdays = []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
	halves   = []string{"am", "pm"}
	ordinals = []string{"st", "nd", "rd", "th"}
	// Other abbreviations are not read, since they name several zones each: CST is in Chicago, Havana and Beijing.
	universal = []string{"z", "utc", "gmt", "ut"}
)

// zone reads Z, UTC, +02, +0200, +02:00 or GMT+2 into t, if it is there.
func (c *cursor) zone(t *civil) {
	t.zoned = c.word(universal, false) != 0
	sign := c.peek()
	if !c.accept('+') && !c.accept('-') {
		return
	}
	hours, minutes := c.number(1, 2), 0
	if c.accept(':') || isDigit(c.peek()) {
		minutes = c.number(2, 2)
	}
	c.require(hours < 24 && minutes < 60)
	if t.zoned, t.offset = true, hours*3600+minutes*60; sign == '-' {
		t.offset = -t.offset
	}
}
