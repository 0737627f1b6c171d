package codec

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eddyq/eddyq/internal/literal/rawjson"
)

var (
	errOpenString = errors.New("malformed JSON: a string is not closed on its line")
	errBracket    = errors.New("malformed JSON: a bracket closes nothing that is open")
	errOpenObject = errors.New("malformed JSON: an object begins where a key should; the one before may lack its }")
	errOpenArray  = fmt.Errorf("%w: the array is never closed", rawjson.ErrEnd)
)

// A document is JSON whose rows are not one to a line: an array of them, or objects laid out in any way. As a
// conversion it rewrites them as NDJSON without white space, so that they are decoded like any other, fast path and all.
//
// It looks only at strings and brackets. When those go wrong there is no telling where the next row begins, so the
// input ends there, rather than that many rows pass for one bad one.
type document struct {
	line     int // in the input, of the next byte
	maxDepth int
	inArray  bool

	depth             int    // within the row in hand
	open              []byte // its brackets, as far as maxDepth
	inRow             bool
	inString, escaped bool
	last              byte // the row's latest, white space aside
	space             byte // the latest white space since then, or 0

	lines []int // the input's line for each line of NDJSON, from first on
	first int
}

func (d *document) convert(dst, src []byte) ([]byte, error) {
	for i := 0; i < len(src); i++ {
		if d.inString && !d.escaped {
			end := rawjson.Plain(src, i)
			if dst, i = append(dst, src[i:end]...), end; i == len(src) {
				break
			}
		}
		var err error
		switch c := src[i]; {
		case d.inString && (c == '\n' || c == '\r'):
			err = errOpenString
		case d.inString:
			dst = append(dst, c)
			d.inString, d.escaped = d.escaped || c != '"', !d.escaped && c == '\\'
		case c == '\n' || c == '\r':
			if c == '\r' || d.space != '\r' {
				d.line++
			}
			d.space = c
			if d.depth == 0 {
				dst = d.endRow(dst)
			}
		case c == ' ' || c == '\t':
			d.space = c
		default:
			dst, err = d.token(dst, c)
			d.last, d.space = c, 0
		}
		if err != nil {
			return dst, &Error{Line: d.line, Reason: err}
		}
	}
	return dst, nil
}

// token takes a byte that is neither in a string nor white space.
func (d *document) token(dst []byte, c byte) ([]byte, error) {
	if d.depth == 0 {
		switch {
		case c == ',':
			return d.endRow(dst), nil
		case c == '[' && !d.inArray, c == ']' && d.inArray:
			d.inArray = !d.inArray
			return d.endRow(dst), nil
		case c == '{':
			dst = d.endRow(dst)
		}
		if !d.inRow {
			d.inRow, d.last, d.lines = true, ',', append(d.lines, d.line)
		}
	}
	switch c {
	case '"':
		d.inString = true
	case '{', '[':
		if c == '{' && d.last != ':' && d.innermost() == '{' {
			return dst, errOpenObject
		}
		if d.depth++; d.depth <= d.maxDepth {
			d.open = append(d.open, c)
		}
	case '}', ']':
		if d.depth <= d.maxDepth {
			if d.innermost() != c-2 { // in ASCII, each opening bracket is two before its partner
				return dst, errBracket
			}
			d.open = d.open[:d.depth-1]
		}
		if d.depth--; d.depth == 0 {
			return d.endRow(append(dst, c)), nil
		}
	case ',', ':':
	default:
		if d.space != 0 && d.last != ':' && d.last != ',' && d.last != '[' {
			dst = append(dst, ' ') // 1 2 must not become 12
		}
	}
	return append(dst, c), nil
}

func (d *document) innermost() byte {
	if d.depth == 0 || d.depth > d.maxDepth {
		return 0
	}
	return d.open[d.depth-1]
}

func (d *document) endRow(dst []byte) []byte {
	if !d.inRow {
		return dst
	}
	d.inRow = false
	return append(dst, '\n')
}

func (d *document) finish(dst []byte) ([]byte, error) {
	switch {
	case d.depth > 0 || d.inString:
		return dst, &Error{Line: d.line, Reason: rawjson.ErrEnd}
	case d.inArray:
		return d.endRow(dst), &Error{Line: d.line, Reason: errOpenArray}
	}
	return d.endRow(dst), nil
}

// take appends the input's lines for lines [from, to) of the NDJSON, and forgets those before them.
func (d *document) take(lines []int, from, to int) []int {
	d.lines, d.first = slices.Delete(d.lines, 0, from-d.first), from
	return append(lines, d.lines[:to-from]...)
}

// readDocument reads what is pending, and the rest, as a document.
func (s *Splitter) readDocument() {
	s.document = &document{line: s.line, first: s.line, maxDepth: s.limits.Depth}
	s.rewritten = true
	s.filter(s.document)
}

// relocate replaces the lines of a part, which count a document's rows, with those of the input.
func (p *Part) relocate(c *Chunk) {
	counted := Part{marks: slices.Clone(p.marks)}
	p.marks = p.marks[:0]
	for row := range p.Batch.Len {
		p.marks = append(p.marks, lineMark{row, c.lineOf(counted.Line(row))})
	}
}
