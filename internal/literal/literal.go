// Package literal reads and writes the text forms of values.
//
// A value has many spellings and one printed form. Input, CAST, SQL literals and rule files all read them here, so
// they agree. A spelling that could mean two things is refused, never guessed at. Errors are preallocated and state
// the cause and the way out; the caller adds the place and the text. White space around a value is ignored.
package literal

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal/rawjson"
)

// The reasons why text is not a value.
var (
	ErrNumber          = errors.New("not a number")
	ErrFraction        = errors.New("not a whole number")
	ErrIntRange        = errors.New("outside the range of a 64-bit int")
	ErrDoubleRange     = errors.New("outside the range of a double")
	ErrAmbiguousNumber = errors.New(`the comma could mark decimals or thousands (set decimal: "," or decimal: ".")`)
	ErrDecimal         = errors.New("the separators do not fit the decimal setting")
	ErrBool            = errors.New("not a boolean (true/false, yes/no, t/f or 1/0)")
	ErrTimestamp       = errors.New("not a timestamp (write it as 2026-03-04T05:06:07Z, or set the column's format)")
	ErrAmbiguousDate   = errors.New(`the order of day, month and year is unclear (set the column's format, such as "%d/%m/%Y %H:%M:%S")`)
	ErrCalendar        = errors.New("no such date or time of day")
	ErrTimeRange       = errors.New("outside the range of a timestamp (the years 1678 to 2261)")
	ErrSerial          = errors.New("not a spreadsheet's date (a number of days, from 61 for 1 March 1900)")
	ErrFormat          = errors.New("does not match the column's format")
	ErrInterval        = errors.New("not an interval (such as 90s, 1h30m, 2d or 5 minutes)")
	ErrIntervalRange   = errors.New("outside the range of an interval (292 years)")
	ErrArray           = errors.New("not an array (such as [1, 2])")
	ErrScalar          = errors.New("an object or array where one value is expected")
	ErrUTF8            = rawjson.ErrUTF8
)

// A Syntax holds the settings that decide how a column's values are read. The zero Syntax has the defaults.
type Syntax struct {
	Decimal Decimal
	Time    TimeFormat
}

// Word reads a value of a type that has no bytes.
func (s *Syntax) Word(t column.Type, text []byte) (uint64, error) {
	switch t {
	case column.Int:
		n, err := s.Decimal.ParseInt(text)
		return uint64(n), err
	case column.Double:
		f, err := s.Decimal.ParseDouble(text)
		return column.DoubleWord(f), err
	case column.Timestamp:
		n, err := s.Time.parse(text, s.Decimal)
		return uint64(n), err
	case column.Interval:
		n, err := s.Decimal.parseInterval(text)
		return uint64(n), err
	}
	b, err := ParseBool(text)
	return column.BoolWord(b), err
}

// Parse reads a value of any type. An array is written as in JSON. No text is NULL, unless t is Unknown.
func Parse(t column.Type, text []byte) (column.Value, error) {
	var s Syntax
	var err error
	v := column.Value{Type: t}
	switch {
	case t == column.Unknown:
		v.Null = true
	case !t.HasBytes():
		v.Word, err = s.Word(t, text)
	case t == column.String:
		if v.Text = string(text); !utf8.Valid(text) {
			err = ErrUTF8
		}
	case t == column.JSON:
		if err = rawjson.Check(text, rawjson.MaxDepth); err == nil {
			v.Text = string(rawjson.AppendCompact(nil, text))
		}
	case rawjson.Check(text, rawjson.MaxDepth) != nil:
		err = ErrArray
	default:
		text, err = s.AppendArray(nil, t.Elem(), text)
		v.Text = string(text)
	}
	if err != nil {
		return column.Null(t), err
	}
	return v, nil
}

// ParseBool reads true/false, yes/no, t/f, y/n or 1/0, in any case.
func ParseBool(text []byte) (bool, error) {
	var buf [5]byte
	switch string(lower(buf[:], bytes.TrimSpace(text))) {
	case "true", "yes", "t", "y", "1":
		return true, nil
	case "false", "no", "f", "n", "0":
		return false, nil
	}
	return false, ErrBool
}

// IsNull reports whether text stands for NULL in a column that is not a string:
// nothing at all, NA, N/A, #N/A, NULL, None, NaN (in any case) or a hyphen.
func IsNull(text []byte) bool {
	var buf [4]byte
	if text = bytes.TrimSpace(text); len(text) == 0 {
		return true
	}
	switch string(lower(buf[:], text)) {
	case "na", "n/a", "#n/a", "null", "none", "nan", "-":
		return true
	}
	return false
}

// lower returns a copy of text in buf with ASCII letters in lower case, or nothing if it does not fit.
func lower(buf, text []byte) []byte {
	if len(text) > len(buf) {
		return nil
	}
	for i, c := range text {
		if c-'A' < 26 {
			c |= 0x20
		}
		buf[i] = c
	}
	return buf[:len(text)]
}

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
