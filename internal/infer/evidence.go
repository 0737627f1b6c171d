package infer

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/literal"
)

// A writing is how a value stands in the input.
type writing uint8

const (
	inCell   writing = iota // of CSV, which says nothing of its type
	inString                // of JSON
	bare                    // a JSON number or boolean
)

// evidence is what the values of one column have shown. The zero evidence has seen none.
type evidence struct {
	count   int      // of the values that are not NULL
	nulls   []string // which of nullWords have come
	untyped bool     // whether any value was not a JSON string

	notBool, sureBool bool
	numbers           numbers
	notTime           bool
	ambiguousDate     bool
	numerals          bool      // whether any timestamp was a bare number
	format            string    // the one that the user gave, if any
	patterns          []pattern // those that have read every value
	order             order     // of the values, as timestamps with no format
}

// nullWords are the spellings of NULL that are unlikely to be meant as text, in a file that also has them for numbers.
var nullWords = []string{"NA", "N/A", "#N/A", "NULL"}

func (e *evidence) add(text []byte, how writing) {
	if text = bytes.TrimSpace(text); literal.IsNull(text) {
		if how == inCell && slices.Contains(nullWords, string(text)) && !slices.Contains(e.nulls, string(text)) {
			e.nulls = append(e.nulls, string(text))
		}
		return
	}
	e.count++
	e.untyped = e.untyped || how != inString
	if !e.notBool {
		word := strings.ToLower(string(text))
		e.notBool = !slices.Contains([]string{"true", "false", "yes", "no"}, word)
		e.sureBool = e.sureBool || word != "no" // which alone may be Norway
	}
	if n := &e.numbers; n.strays <= n.count+10 { // past that it is plainly text
		n.add(text, how)
	}
	e.addTime(text)
}

// numbers is the evidence on a column as one of numbers.
type numbers struct {
	ruledOut               bool
	notPoint, notComma     bool // whether some value cannot have this as its decimal mark
	point, comma, exponent bool // whether some value has one
	ambiguous              bool // whether some value needs the setting
	huge                   bool // whether some whole number is beyond an int
	least, most            float64
	count, strays          int    // the values that are numbers, and those that are not
	stray                  string // the first of those
}

func (n *numbers) add(text []byte, how writing) {
	point, comma := bytes.IndexByte(text, '.') >= 0, bytes.IndexByte(text, ',') >= 0
	value, err := literal.ParseDouble(text)
	ambiguous := errors.Is(err, literal.ErrAmbiguousNumber)
	isCode := len(text) > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9' // 007 is not 7
	if n.ruledOut = n.ruledOut || isCode; err != nil && !ambiguous {
		if n.strays++; n.strays == 1 {
			n.ruledOut, n.stray = true, string(text)
		}
		return
	}
	if point || comma {
		fails := func(d literal.Decimal) bool { _, err := d.ParseDouble(text); return err != nil }
		n.notPoint = n.notPoint || (comma || bytes.Count(text, []byte{'.'}) > 1) && fails(literal.Point)
		n.notComma = n.notComma || how == bare || fails(literal.Comma)
	}
	n.point, n.comma, n.ambiguous = n.point || point, n.comma || comma, n.ambiguous || ambiguous
	n.exponent = n.exponent || bytes.IndexByte(text, 'e') >= 0 || bytes.IndexByte(text, 'E') >= 0
	if math.Abs(value) >= math.MaxInt64 {
		_, err := literal.ParseInt(text)
		n.huge = n.huge || err != nil
	}
	if n.count++; n.count == 1 {
		n.least, n.most = value, value
	}
	n.least, n.most = min(n.least, value), max(n.most, value)
}

// isWhole reports whether no value is written with a fraction or an exponent, under a decimal mark or 0.
func (n *numbers) isWhole(mark byte) bool {
	return !n.exponent && (!n.point || mark == ',') && (!n.comma || mark == '.')
}

// areUnixTimes reports whether all values lie between 1990 and 2100, in one of the units of Unix time.
func (n *numbers) areUnixTimes() bool {
	const from, to = 631152000, 4102444800
	return !n.comma && slices.ContainsFunc([]float64{1, 1e3, 1e6, 1e9}, func(unit float64) bool {
		return n.least >= from*unit && n.most < to*unit
	})
}

// A pattern is a format that a column's timestamps may have.
type pattern struct {
	text   string
	format literal.TimeFormat
	order  order
}

// datePatterns are the formats of dates such as 03/04/2026, which only their whole column can settle.
var datePatterns = func() (all []string) {
	for _, date := range []string{"%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"} {
		for _, clock := range []string{"", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"} {
			all = append(all, date+clock)
		}
	}
	return all
}()

func (e *evidence) addTime(text []byte) {
	if e.count == 1 {
		formats := datePatterns
		if e.format != "" {
			formats = []string{e.format}
		}
		for _, text := range formats {
			if format, err := literal.NewTimeFormat(text, nil); err == nil {
				e.patterns = append(e.patterns, pattern{text: text, format: format})
			}
		}
	}
	kept := e.patterns[:0]
	for _, p := range e.patterns {
		if t, err := p.format.Parse(text); err == nil {
			p.order.add(t)
			kept = append(kept, p)
		}
	}
	if e.patterns = kept; e.notTime {
		return
	}
	switch t, err := literal.ParseTimestamp(text, nil); {
	case err == nil:
		e.order.add(t)
		e.numerals = e.numerals || isNumeral(text)
	case errors.Is(err, literal.ErrAmbiguousDate):
		e.ambiguousDate = true
	default:
		e.notTime = true
	}
}

func isNumeral(text []byte) bool {
	for _, c := range text[1:] {
		if c < '0' || c > '9' {
			_, err := literal.ParseDouble(text)
			return c == '.' && err == nil
		}
	}
	return true
}

// nextFile forgets the times so far, since the files of a stream never make each other late.
func (e *evidence) nextFile() {
	e.order.begun = false
	for i := range e.patterns {
		e.patterns[i].order.begun = false
	}
}

// An order measures how far times fall behind those before them.
type order struct {
	begun    bool
	high     int64
	lateness int64
}

func (o *order) add(t int64) {
	if !o.begun || t >= o.high {
		o.begun, o.high = true, t
	} else {
		o.lateness = max(o.lateness, int64(min(uint64(o.high-t), math.MaxInt64)))
	}
}
