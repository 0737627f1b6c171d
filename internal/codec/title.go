package codec

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/literal/rawjson"
)

const separators = ",;\t|"

var (
	separatorNames = [...]string{"a comma", "a semicolon", "a tab", "a |"}
	framers        = [...]framer{csvFramer(','), csvFramer(';'), csvFramer('\t'), csvFramer('|')}
	anyFramer      = csvFramer([]byte(separators)...) // for text whose separator is not yet known
)

func framerOf(separator byte) framer { return framers[strings.IndexByte(separators, separator)] }

// These bound the search for a header.
const (
	maxTitles     = 50 // lines above it, blank ones aside
	maxTitleBytes = 256 << 10
)

var errAboveHeader = errors.New("this row stands above the header, which must come first")

// readHeader takes the header, and whatever stands above it, off what is pending.
func (s *Splitter) readHeader() error {
	choices, err := s.readSeparator()
	if err != nil {
		return err
	}
	switch p := s.parser; {
	case p == nil:
		err = s.guessHeader(choices)
	case p.fallback >= 0 && p.targets[p.fallback].NoHeader:
		err = s.implyHeader(choices)
	default:
		err = s.findHeader(choices)
	}
	if err == nil && s.header != nil {
		s.framer = framerOf(s.header.separator)
	}
	return err
}

// readSeparator takes a line such as sep=; if there is one. It returns the separators that the input may have,
// of which the first is for a line that has none.
func (s *Splitter) readSeparator() (choices string, err error) {
	line, err := s.peek(framer{})
	if text := bytes.TrimPrefix(line, []byte(`"`)); len(text) > 4 && bytes.EqualFold(text[:4], []byte("sep=")) &&
		strings.IndexByte(separators, text[4]) >= 0 && isBlank(bytes.TrimPrefix(text[5:], []byte(`"`))) {
		choices = string(text[4:5])
		s.drop(len(line))
		return choices, nil
	}
	if p := s.parser; p != nil && p.fallback >= 0 && p.targets[p.fallback].Decimal == ',' {
		return ";,\t|", err
	}
	return separators, err
}

// firstLine drops blank lines, and returns the next.
func (s *Splitter) firstLine() ([]byte, error) {
	for {
		line, err := s.peek(framer{})
		if err != nil || !isBlank(line) {
			return line, err
		}
		s.drop(len(line))
	}
}

// A reading is the first pending record, cut at one separator.
type reading struct {
	*header // nil if it is malformed
	record  []byte
	fault   *Error
}

// readings returns the readings of the first pending record, for each separator that it has.
func (s *Splitter) readings(line []byte, choices string) (all []reading, err error) {
	for i, separator := range []byte(choices) {
		// A line with an open quote may have its separators further on.
		if i > 0 && bytes.IndexByte(line, separator) < 0 && bytes.Count(line, []byte{'"'})%2 == 0 {
			continue
		}
		var r reading
		if r.record, err = s.peek(framerOf(separator)); err != nil {
			return nil, err
		}
		if text := trimEnding(r.record); len(text) > s.limits.Row {
			r.fault = tooLong(text, s.limits.Row)
		} else if r.header, err = parseHeader(text, separator, s.dialect); err != nil {
			r.fault = &Error{Reason: err}
		}
		all = append(all, r)
	}
	return all, nil
}

// findHeader takes the first line that names every column, under any separator. If there is none, it blames the
// line that names the most.
func (s *Splitter) findHeader(choices string) error {
	var blame error
	var titles []title
	for most, work := -1, 0; len(titles) <= maxTitles && work <= maxTitleBytes; {
		line, err := s.firstLine()
		if errors.Is(err, io.EOF) && blame != nil {
			break
		} else if err != nil {
			return err
		}
		all, err := s.readings(line, choices)
		if err != nil {
			return err
		}
		best, found := s.bestReading(all)
		if best.fault == nil {
			s.header = best.header
			s.drop(len(best.record))
			return s.checkTitles(titles)
		}
		if len(titles) > 0 && found < 2 && s.readJSONBelow(titles, line) {
			return nil
		}
		if found > most {
			best.fault.Value = clip(s.inUTF8(trimEnding(best.record)))
			most, blame = found, s.fail(best.fault)
		}
		// A line with most of the names is the header, and a pipe need not wait to hear what it lacks.
		if p := s.parser; p.fallback >= 0 && found > 1 && 2*found > len(p.targets[p.fallback].Columns) {
			break
		}
		for _, r := range all {
			work += len(r.record)
		}
		titles = append(titles, title{s.line, slices.Clone(trimEnding(line))})
		s.drop(len(line))
	}
	return blame
}

// bestReading binds the readings of a line, and returns the one that fits best, with the number of fields that it feeds.
func (s *Splitter) bestReading(all []reading) (best reading, found int) {
	var most []int
	for _, r := range all {
		score := []int{0, 0, 0} // whether it fits, the fields that it feeds, its cells
		if r.header != nil {
			if r.fault = r.bind(s.parser); r.fault == nil {
				score[0] = 1
			}
			for _, cells := range r.cells {
				for _, cell := range cells {
					if cell != noCell {
						score[1]++
					}
				}
			}
			score[2] = len(r.names)
		}
		if slices.Compare(score, most) > 0 {
			best, most = r, score
		}
	}
	return best, most[1]
}

// A title is a line above the header.
type title struct {
	line int
	text []byte
}

// readJSONBelow reports whether the first pending line begins JSON. If so, what was taken for titles is a comment, a
// log's banner or the end of a row that was cut, and is put back to be judged as rows.
func (s *Splitter) readJSONBelow(titles []title, line []byte) bool {
	text := bytes.TrimSpace(line)
	if len(text) == 0 || text[0] != '{' && text[0] != '[' {
		return false
	}
	object := bytes.TrimLeft(text, "[ ")
	if _, err := rawjson.Value(s.inUTF8(object), 0, s.limits.Depth); len(object) > 0 &&
		(object[0] != '{' || err != nil && !errors.Is(err, rawjson.ErrEnd)) {
		return false
	}
	document := text[0] == '[' || s.spansLines(line)
	var above []byte
	for i, t := range titles {
		next := s.line
		if i+1 < len(titles) {
			next = titles[i+1].line
		}
		above = append(append(above, t.text...), bytes.Repeat([]byte{'\n'}, next-t.line)...)
	}
	s.pending, s.line = append(above, s.pending...), titles[0].line
	if document {
		s.readDocument()
	}
	return true
}

// checkTitles refuses to pass over a line that reads as a row, as when a file was sorted along with its header.
// Under a header of two columns, a note such as "Rows,3" would be taken for one.
func (s *Splitter) checkTitles(titles []title) error {
	h, p := s.header, s.parser
	if p.fallback < 0 || h.width < 3 {
		return nil
	}
	for _, t := range titles {
		row, err := parseHeader(t.text, h.separator, s.dialect)
		if err == nil && row.width >= h.width-1 && row.width > 2 && p.targets[p.fallback].fits(row.names, h.cells[p.fallback]) {
			return &Error{File: s.file, Line: t.line, Schema: -1, Reason: errAboveHeader, Value: clip(t.text)}
		}
	}
	return nil
}

// fits reports whether a row has values for columns that are not text, and all of them are of their types.
func (t *target) fits(row []string, cells []int) (fits bool) {
	for i := range t.Columns {
		if f, cell := &t.fields[i], cells[i]; !f.Type.HasBytes() && cell >= 0 && cell < len(row) && row[cell] != "" {
			if _, err := f.syntax.Word(f.Type, []byte(row[cell])); err != nil {
				return false
			}
			fits = true
		}
	}
	return fits
}

// implyHeader makes a header for an input that has none, from the shape of its first row.
func (s *Splitter) implyHeader(choices string) error {
	line, err := s.firstLine()
	if err != nil {
		return err
	}
	all, err := s.readings(line, choices)
	if err != nil {
		return err
	}
	t := s.parser.targets[s.parser.fallback]
	n := len(t.Columns)
	// Tabs are seldom data, and commas often are.
	h, most := &header{separator: choices[0]}, []int(nil)
	for i, r := range all {
		if r.header == nil || n == 1 && i > 0 && r.separator != '\t' {
			continue
		}
		enough := len(r.names) >= max(n, 2)
		score := []int{rank(enough && r.separator == '\t'), rank(enough && r.width <= n), min(len(r.names), n+1), rank(r.separator != ',')}
		if slices.Compare(score, most) > 0 {
			h, most = r.header, score
		}
	}
	h.implied, h.stream, h.width, h.names = true, noCell, max(h.width, n), make([]string, max(len(h.names), n))
	for _, target := range s.parser.targets {
		h.cells = append(h.cells, slices.Repeat([]int{noCell}, len(target.fields)))
	}
	for i := range n {
		h.cells[s.parser.fallback][i] = i
	}
	s.header = h
	return nil
}

func rank(b bool) int {
	if b {
		return 1
	}
	return 0
}
