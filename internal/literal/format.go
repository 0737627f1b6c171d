package literal

import (
	"bytes"
	"fmt"
	"strings"
	"time"
)

// A TimeFormat is how a column writes its timestamps. The zero TimeFormat reads what [ParseTimestamp] does, in UTC.
type TimeFormat struct {
	zone    *time.Location
	pattern string // with its shorthands written out; empty if there is none
	unix    bool   // whether the unit of a bare number is set
	power   int    // that unit is 10^power nanoseconds
	serial  bool   // whether a bare number is a spreadsheet's count of days
}

var (
	unixPowers = map[string]int{"unix": 9, "unix_s": 9, "%s": 9, "unix_ms": 6, "unix_us": 3, "unix_ns": 0}
	shorthands = strings.NewReplacer(
		"%%", "%%", "%F", "%Y-%m-%d", "%T", "%H:%M:%S", "%R", "%H:%M", "%D", "%m/%d/%y", "%-", "%",
		"%e", "%d", "%k", "%H", "%l", "%I", "%B", "%b", "%h", "%b", "%A", "%a", "%Z", "%z", "%:z", "%z", "%L", "%f", "%N", "%f",
	)
)

// NewTimeFormat checks a column's format and zone (nil is UTC). The format is empty; or unix, unix_ms, unix_us or unix_ns,
// which fix the unit of bare numbers; or excel, which makes them a spreadsheet's days;
// or a strptime pattern of %Y %y %m %b %d %j %a %H %I %p %M %S %f %z and their synonyms.
func NewTimeFormat(format string, zone *time.Location) (TimeFormat, error) {
	f := TimeFormat{zone: zone, serial: format == serialFormat}
	if f.power, f.unix = unixPowers[format]; f.unix || f.serial || format == "" {
		return f, nil
	}
	f.pattern = shorthands.Replace(shorthands.Replace(format)) // twice, for %-e
	var verbs strings.Builder
	for rest := f.pattern; strings.Contains(rest, "%"); rest = rest[1:] {
		_, rest, _ = strings.Cut(rest, "%")
		if rest == "" || !strings.Contains("YymbdjaHIpMSfz%", rest[:1]) {
			return f, fmt.Errorf("format %q has the unknown directive %%%.1s; use %%Y %%y %%m %%b %%d %%j %%a %%H %%I %%p %%M %%S %%f %%z", format, rest)
		}
		verbs.WriteString(rest[:1])
	}
	has := func(set string) bool { return strings.ContainsAny(verbs.String(), set) }
	switch dated := has("Yy") && (has("j") || has("mb") && has("d")); {
	case !dated:
		return f, fmt.Errorf(`format %q needs a year, a month and a day, as in "%%d/%%m/%%Y %%H:%%M", or is one of unix, unix_ms, unix_us, unix_ns and excel`, format)
	case has("I") && !has("p"):
		return f, fmt.Errorf("format %q has %%I without %%p; use %%H for a 24-hour clock", format)
	}
	return f, nil
}

// HasPattern reports whether f follows a strptime pattern or a spreadsheet, so that a bare number is not Unix time.
func (f *TimeFormat) HasPattern() bool { return f.pattern != "" || f.serial }

// UnixPower returns p such that a bare number with so many digits before its point counts units of 10^p nanoseconds.
func (f *TimeFormat) UnixPower(digits int) int {
	switch {
	case f.unix:
		return f.power
	case digits <= 11:
		return 9
	case digits <= 14:
		return 6
	case digits <= 17:
		return 3
	}
	return 0
}

// Parse reads a timestamp.
func (f *TimeFormat) Parse(text []byte) (int64, error) { return f.parse(text, 0) }

func (f *TimeFormat) parse(text []byte, d Decimal) (int64, error) {
	if f.pattern == "" {
		return f.parseAny(text, d)
	}
	t, c := civil{month: 1}, cursor{text: bytes.TrimSpace(text)}
	dayOfYear := false
	for i := 0; i < len(f.pattern); i++ {
		switch b := f.pattern[i]; b {
		case ' ':
			c.space()
		case '%':
			i++
			dayOfYear = dayOfYear || f.pattern[i] == 'j'
			c.directive(&t, f.pattern[i], f.pattern[i+1:])
		default:
			c.expect(b)
		}
	}
	if !c.done() {
		return 0, ErrFormat
	}
	if dayOfYear {
		date := time.Date(t.year, time.January, t.day, 0, 0, 0, 0, time.UTC)
		if date.Year() != t.year {
			return 0, ErrCalendar
		}
		t.month, t.day = int(date.Month()), date.Day()
	}
	return t.instant(f.zone)
}

// directive reads what one directive of a pattern stands for. rest is the pattern after it.
func (c *cursor) directive(t *civil, verb byte, rest string) {
	switch verb {
	case 'Y':
		t.year = c.number(4, 4)
	case 'y': // 1969 to 2068, as POSIX has it
		t.year = 1969 + (c.number(2, 2)+31)%100
	case 'm':
		t.month = c.number(1, 2)
	case 'b':
		t.month = c.word(months, true)
		c.require(t.month != 0)
	case 'd':
		t.day = c.number(1, 2)
	case 'j':
		t.day = c.number(1, 3)
	case 'a':
		c.require(c.word(weekdays, true) != 0)
	case 'H', 'I':
		t.hour = c.number(1, 2)
	case 'p':
		t.half = c.word(halves, false)
		c.require(t.half != 0)
	case 'M':
		t.minute = c.number(1, 2)
	case 'S':
		if t.second = c.number(1, 2); rest == "" || rest[0] != '.' && rest[0] != ',' {
			t.nano = c.fraction()
		}
	case 'f':
		t.nano = c.nanos()
	case 'z':
		c.zone(t)
		c.require(t.zoned)
	default:
		c.expect(verb)
	}
}
