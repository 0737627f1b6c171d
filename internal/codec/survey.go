package codec

import (
	"bytes"
	"errors"
	"io"
	"strconv"

	"github.com/eddyq/eddyq/internal/literal/rawjson"
)

// A Surveyor is shown the records of an input that has no schema. The bytes are valid only during a call.
type Surveyor interface {
	// Header comes first, for CSV. If the input has none, it is implied, and the names are made up.
	Header(names []string, implied bool)
	// Cells is a row of CSV with one cell for each name. An empty cell is nil.
	Cells(cells [][]byte)
	// Object is a row of JSON, which is valid.
	Object(text []byte)
}

func newSurveyor(source io.Reader, file string, limits Limits) *Splitter {
	return &Splitter{limits: limits.orDefaults(), file: file, meter: meter{source: source, limit: limits.Input}, line: 1}
}

// Survey shows an input's records to v, in UTF-8. It passes over those that are malformed, and returns the first of
// them. Its error is an [*Error] that ended the input.
func Survey(source io.Reader, file string, limits Limits, v Surveyor) (malformed *Error, err error) {
	s := newSurveyor(source, file, limits)
	u := survey{Surveyor: v, depth: s.limits.Depth}
	for c, begun := &u.chunk, false; ; begun = true {
		if err = s.Next(c); !begun && s.header != nil {
			v.Header(s.header.headings(), s.header.implied)
		}
		switch {
		case errors.Is(err, io.EOF):
			return u.malformed, nil
		case err != nil:
			return u.malformed, err
		case c.fault != nil:
			c.fault.File, c.fault.Line = file, c.lineOf(c.Line)
			return u.malformed, c.fault
		case c.header != nil:
			u.rows()
		default:
			u.objects()
		}
	}
}

func (h *header) headings() []string {
	if !h.implied {
		return h.names[:h.width]
	}
	names := make([]string, len(h.names))
	for i := range names {
		names[i] = "column" + strconv.Itoa(i+1)
	}
	return names
}

type survey struct {
	Surveyor
	chunk     Chunk
	depth     int
	cells     []cell
	texts     [][]byte
	malformed *Error
}

// note keeps the first fault, which is that of the record at i.
func (u *survey) note(i int, record []byte, reason error) {
	if c := &u.chunk; u.malformed == nil && !c.isFence(record) {
		line := c.lineOf(c.Line + countLines(c.buf[:i]))
		u.malformed = &Error{File: c.File, Line: line, Schema: -1, Reason: reason, Value: clip(trimEnding(record))}
	}
}

var errMisfit = errors.New("the row does not have the header's number of cells")

func (u *survey) rows() {
	c := &u.chunk
	a, text, width := arena{c.buf}, c.buf[:c.length], len(c.header.headings())
	for i, next := 0, 0; i < len(text); i = next {
		var err error
		u.cells, next, err = c.header.cutRecord(u.cells[:0], text, i)
		u.texts = u.texts[:0]
		filled := 0
		for place, cell := range u.cells {
			var value []byte
			if cell.form != absent && err == nil {
				if value = c.inUTF8(a.text(a.unquote(cell))); len(bytes.TrimSpace(value)) > 0 {
					filled = place + 1
				}
			}
			u.texts = append(u.texts, value)
		}
		switch {
		case err != nil:
			u.note(i, text[i:next], err)
		case filled == 0 || c.isFence(text[i:next]):
		case filled > len(c.header.names) || len(u.texts) < width:
			u.note(i, text[i:next], errMisfit)
		default:
			u.Cells(u.texts[:width])
		}
	}
}

func (u *survey) objects() {
	c, i := &u.chunk, 0
	for line := range bytes.Lines(c.buf[:c.length]) {
		if text := c.inUTF8(bytes.TrimSpace(line)); len(text) > 0 {
			switch err := rawjson.Check(text, u.depth); {
			case errors.Is(err, rawjson.ErrDepth):
				u.note(i, line, tooDeep(u.depth))
			case err != nil:
				u.note(i, line, err)
			case text[0] != '{':
				u.note(i, line, errNotObject)
			default:
				u.Object(text)
			}
		}
		i += len(line)
	}
}
