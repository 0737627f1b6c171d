package infer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
)

// A Declaration is a stream or a table, as a rule file has it.
type Declaration struct {
	Name     string
	Table    bool
	Columns  []Column
	Time     *Column // nil for arrival time
	Nulls    []string
	Decimal  byte
	NoHeader bool
	SkipBad  bool
	Notes    []string // on what was left out
}

// A Column is one column of a declaration.
type Column struct {
	Name     string
	Type     column.Type
	From     string // its name in the input, unless Name finds that
	Format   string
	Doubt    string // why it is a string though it may be more
	Setting  string // the key that would settle the doubt, if any
	Empty    bool   // whether no row had a value
	Complete bool   // whether every row had one
	Lateness int64  // of a timestamp: the least with which no row is late

	path string
}

// Declare returns the declaration that reads all the rows seen. It has a time only if the settings name one.
func (s *Sample) Declare(name string) *Declaration {
	d := &Declaration{Name: name, Decimal: s.decimalMark(), NoHeader: s.implied}
	var fields []*field
	time, best := -1, len(s.settings.Times)
	for _, f := range s.fields {
		if f.repeated && f.path != "" {
			d.Notes = append(d.Notes, fmt.Sprintf("the heading %q is there more than once, so its columns are left out; rename them", f.path))
		}
		if !f.isColumn() {
			continue
		}
		if rank := s.timeRank(f.path); rank >= 0 && rank < best {
			time, best = len(fields), rank
		}
		fields = append(fields, f)
	}
	var inText, inOthers []string // the words for NULL
	for i, f := range fields {
		c := f.column(d.Decimal, i == time)
		c.Complete = f.values.count >= s.rows
		if d.Columns = append(d.Columns, c); c.Type == column.String {
			inText = append(inText, f.values.nulls...)
		} else {
			inOthers = append(inOthers, f.values.nulls...)
		}
	}
	for _, word := range nullWords {
		if slices.Contains(inText, word) && slices.Contains(inOthers, word) {
			d.Nulls = append(d.Nulls, word)
		}
	}
	nameColumns(d.Columns)
	if time >= 0 {
		d.Time = &d.Columns[time]
	}
	return d
}

// timeRank returns the place of a field among the names of time columns, or -1.
func (s *Sample) timeRank(path string) int {
	return slices.IndexFunc(s.settings.Times, func(name string) bool { return SameName(name, path) })
}

// decimalMark returns the one mark that fits all numbers, if some have commas. Otherwise it returns 0.
func (s *Sample) decimalMark() byte {
	if s.settings.Decimal != 0 {
		return s.settings.Decimal
	}
	var commas, notPoint, notComma bool
	for _, f := range s.fields {
		if n := &f.values.numbers; !n.ruledOut && f.values.untyped {
			commas, notPoint, notComma = commas || n.comma, notPoint || n.notPoint, notComma || n.notComma
		}
	}
	switch {
	case !commas || notPoint == notComma:
		return 0
	case notPoint:
		return ','
	}
	return '.'
}

func (f *field) column(mark byte, isTime bool) Column {
	c := Column{path: f.path}
	switch e := &f.values; {
	case isTime: // whatever it holds: a row that does not fit is then reported with its line
		c.Type, c.Format = column.Timestamp, e.format
		e.timestamps(&c)
	case f.isOpaque():
		c.Type = column.JSON
	case f.array:
		f.elements.choose(&c, mark)
		c.Type = column.ArrayOf(c.Type)
	default:
		e.choose(&c, mark)
	}
	return c
}

// timeName matches the names under which a large number is taken for Unix time.
var timeName = regexp.MustCompile(`(?i:(^|[^a-z])(ts|t|time|timestamp|datetime|date|epoch|at|created|updated|modified)(_?[mun]?s)?)$|[a-z](Time|Timestamp|Date|At)$`)

// choose gives c the narrowest type that the values allow.
func (e *evidence) choose(c *Column, mark byte) {
	c.Type = column.String
	switch n := &e.numbers; {
	case e.count == 0:
		c.Empty = true
	case !e.notBool && e.sureBool && e.untyped:
		c.Type = column.Bool
	case n.ruledOut:
		if !e.numerals && e.timestamps(c) {
			c.Type = column.Timestamp
		} else if n.strays > 0 && n.count >= 2*n.strays && e.untyped {
			c.Doubt = fmt.Sprintf("most values are numbers, but not %.40q", n.stray)
		}
	case !e.notTime && n.areUnixTimes() && mark != ',' && timeName.MatchString(c.path):
		c.Type, c.Lateness = column.Timestamp, e.order.lateness
	case !e.untyped:
		c.Doubt = "its numbers are all in quotes"
	case mark == '.' && n.notPoint, mark == ',' && n.notComma:
	case n.ambiguous && mark == 0:
		c.Setting, c.Doubt = "decimal", `a comma could mark decimals or thousands: for numbers, set decimal to "," or "."`
	case !n.isWhole(mark):
		c.Type = column.Double
	case !n.huge: // a longer one is an identifier, whose digits a double would lose
		c.Type = column.Int
	}
}

// timestamps reports whether all values are timestamps, and gives c their format and their lateness.
func (e *evidence) timestamps(c *Column) bool {
	needsFormat := e.ambiguousDate || e.format != ""
	dayFirst := func(p pattern) bool { return strings.HasPrefix(p.text, "%d") }
	switch {
	case !needsFormat:
		c.Lateness = e.order.lateness
		return !e.notTime
	case len(e.patterns) == 0:
		return false
	}
	first, last := e.patterns[0], e.patterns[len(e.patterns)-1]
	if dayFirst(first) != dayFirst(last) {
		c.Setting, c.Doubt = "format", fmt.Sprintf("the day or the month could come first: for a timestamp, set the format to %q or %q", first.text, last.text)
		return false
	}
	c.Format, c.Lateness = first.text, first.order.lateness
	return true
}

// GuessTime makes a timestamp that every row has the time, if there is none yet: the first that is in order,
// or else the one that is nearest to it.
func (d *Declaration) GuessTime() {
	if d.Time != nil {
		return
	}
	for i := range d.Columns {
		if c := &d.Columns[i]; c.Type == column.Timestamp && c.Complete && (d.Time == nil || c.Lateness < d.Time.Lateness) {
			d.Time = c
		}
	}
}
