package codec

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/eddyq/eddyq/internal/literal"
)

// guessLines is how much of an input is looked at to find its header when no schema names the columns.
const guessLines = 4 * maxTitles

var errNoHeader = errors.New("no line names any column")

// An outline is the first records of an input that are not blank, cut at one separator.
type outline []outlineRow

type outlineRow struct {
	*header
	from, to   int  // in what is pending
	afterBlank bool // whether a blank line comes before it
	values     int  // cells that are numbers, times or NULL
	distinct   int  // different cells that are not empty
}

// guessHeader finds the separator and the header by the shape of the first records alone.
func (s *Splitter) guessHeader(choices string) error {
	line, err := s.firstLine()
	if err != nil {
		return err
	}
	if text := trimEnding(line); len(text) > s.limits.Row {
		return s.fail(tooLong(text, s.limits.Row))
	}
	text := append(slices.Clip(trimEnding(line)), '\n')
	if !slices.ContainsFunc([]byte(choices), func(separator byte) bool {
		return newOutline(text, separator, s.dialect).find(s.expected, 2) == 0
	}) {
		text = s.opening() // the first line alone does not settle it
	}
	var best outline
	var most []int
	for _, separator := range []byte(choices) {
		o := newOutline(text, separator, s.dialect)
		cells, rows := o.commonest(func(r outlineRow) int { return len(r.names) })
		score := []int{rank(len(o) > 0), rank(o.find(s.expected, 2) >= 0), rank(cells > 1) * rows, cells, rank(cells > 1 && separator != ',')}
		if slices.Compare(score, most) > 0 {
			best, most = o, score
		}
	}
	if len(best) == 0 {
		if s.ended != nil && !errors.Is(s.ended, io.EOF) {
			return s.end()
		}
		_, err := parseHeader(trimEnding(line), choices[0], s.dialect)
		return s.fail(&Error{Reason: cmp.Or(err, errNoHeader), Value: clip(trimEnding(line))})
	}
	at := best.find(s.expected, 1)
	if at < 0 {
		at = best.header()
	}
	r := best[at]
	if s.header = r.header; s.expected == "" && r.isData() {
		r.implied, r.to = true, r.from
	}
	s.drop(min(r.to, len(s.pending)))
	return nil
}

// opening returns a copy of the first whole lines, which ends in a newline.
func (s *Splitter) opening() []byte {
	end := 0
	for lines := 0; lines < guessLines && end < maxTitleBytes; lines++ {
		next := s.seek(end, func(c byte) bool { return c == '\n' })
		if s.at(next) != '\n' {
			if end == 0 || next >= len(s.pending) && errors.Is(s.ended, io.EOF) {
				end = next
			}
			break
		}
		end = next + 1
	}
	return append(slices.Clone(bytes.TrimSuffix(s.pending[:end], []byte{'\n'})), '\n')
}

func newOutline(text []byte, separator byte, d dialect) (o outline) {
	blank := false
	for from, to := 0, 0; from < len(text); from = to {
		f := framerOf(separator)
		if to = from + f.first(text[from:]); to == from {
			to = indexFrom(text, from, '\n') + 1 // its quote is not closed
		}
		h, err := parseHeader(trimEnding(text[from:to]), separator, d)
		if err != nil || h.width == 0 {
			blank = err == nil
			continue
		}
		r := outlineRow{header: h, from: from, to: to, afterBlank: blank}
		cells := slices.Compact(slices.Sorted(slices.Values(h.names)))
		for _, cell := range cells {
			r.distinct += rank(cell != "")
			r.values += rank(isValue(cell))
		}
		o, blank = append(o, r), false
	}
	return o
}

// isValue reports whether a cell is unlikely as a heading.
func isValue(cell string) bool {
	text := []byte(cell)
	if !bytes.ContainsAny(text, "0123456789") {
		return cell != "" && literal.IsNull(text)
	}
	_, notNumber := literal.ParseDouble(text)
	_, notTime := literal.ParseTimestamp(text, nil)
	return notNumber == nil || notTime == nil || errors.Is(notNumber, literal.ErrAmbiguousNumber) || errors.Is(notTime, literal.ErrAmbiguousDate)
}

// commonest returns the measure that most rows have, the greatest if several tie, and how many have it.
func (o outline) commonest(measure func(outlineRow) int) (value, rows int) {
	counts := map[int]int{}
	for _, r := range o {
		m := measure(r)
		if counts[m]++; counts[m] > rows || counts[m] == rows && m > value {
			value, rows = m, counts[m]
		}
	}
	return value, rows
}

// find returns the first row of at least so many cells that has a heading, or -1.
func (o outline) find(heading string, cells int) int {
	return slices.IndexFunc(o[:min(len(o), maxTitles+1)], func(r outlineRow) bool {
		return heading != "" && len(r.names) >= cells &&
			slices.ContainsFunc(r.names, func(name string) bool { return strings.EqualFold(name, heading) })
	})
}

// header returns the row that is the header, or the first row of data if there is none.
//
// That is a row of words with a column of values under it, so long as every row above has fewer words, as titles
// and the names of groups do. Failing that, it is the first row that is mostly filled.
func (o outline) header() int {
	width, _ := o.commonest(func(r outlineRow) int { return r.width })
	at, fullest := -1, 0
	for i, r := range o[:min(len(o), maxTitles+1)] {
		// Over two columns, a note such as "Source,Acme" is as full as the header, and only a gap sets it apart.
		fuller := r.distinct > fullest || width <= 2 && r.afterBlank
		if fuller && r.values == 0 && r.width >= width && o[i+1:].hasValuesUnder(r) {
			at = i
		}
		fullest = max(fullest, r.distinct)
	}
	if at < 0 {
		at = slices.IndexFunc(o, func(r outlineRow) bool { return len(r.names) >= width && 2*r.distinct > width })
		if at < 0 || at > maxTitles || at > 0 && o[at].values > 0 && o[0].values == 0 && o[at].isData() {
			at = 0 // the rows are wider than their header, which reading them will report
		}
	}
	return at
}

// hasValuesUnder reports whether some heading has values under it, and nothing else.
func (o outline) hasValuesUnder(h outlineRow) bool {
	for i, name := range h.names {
		filled := func(r outlineRow) bool { return i < len(r.names) && r.names[i] != "" }
		if name != "" && slices.ContainsFunc(o, filled) &&
			!slices.ContainsFunc(o, func(r outlineRow) bool { return filled(r) && !isValue(r.names[i]) }) {
			return true
		}
	}
	return false
}

// isData reports whether a row has too many values to be a header. Years, and a series such as 1,2,3, head columns.
func (r outlineRow) isData() bool {
	values, previous := 0, ""
	for _, name := range r.names {
		n, err := strconv.Atoi(name)
		heads := err == nil && (n >= 1900 && n <= 2100 || previous == strconv.Itoa(n-1))
		values, previous = values+rank(isValue(name) && !heads), name
	}
	return values > 0 && 4*values >= r.width
}
