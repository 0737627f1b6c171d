package codec

import (
	"bytes"

	"github.com/eddyq/eddyq/internal/column"
)

// prepareCSV plans the fast path for a header. There is a plan if every row is for one target,
// every column has a cell, and no cell feeds two columns.
func (d *Decoder) prepareCSV(h *header) {
	if d.csv.header == h {
		return
	}
	d.csv.header, d.csv.target = h, nil
	if len(d.builders) > 1 && h.stream >= 0 {
		return
	}
	b := d.builders[d.parser.fallback]
	d.csv.plan = resize(d.csv.plan, len(h.names))
	clear(d.csv.plan)
	for i, place := range h.cells[b.schema] {
		if place < 0 && b.slots[i].isColumn() || place >= 0 && d.csv.plan[place] != nil {
			return
		} else if place >= 0 {
			d.csv.plan[place] = &b.slots[i]
		}
	}
	d.csv.target = b
}

// csvRun reads good rows of one line and the header's width, from i on. It returns the offset of the first other record.
func (d *Decoder) csvRun(i int) int {
	b := d.csv.target
	if b == nil {
		return i
	}
	from := b.rows
	for i < d.end && !d.mayBeBlank(i) {
		b.reserve()
		next := d.csvRow(b, i)
		if next < 0 || next-i > d.parser.limits.Row {
			b.abandon()
			break
		}
		b.rows++
		i = next
	}
	d.commitRun(b, from)
	return i
}

// mayBeBlank reports whether the record at i could be a row of empty cells, which is no row.
func (d *Decoder) mayBeBlank(i int) bool {
	for d.text[i] == d.csv.header.separator || d.text[i] == ' ' {
		i++
	}
	return d.text[i] < ' ' || mayBeginSpace(d.text[i])
}

// mayBeginSpace reports whether c is the first byte of any of Unicode's spaces beyond ASCII.
func mayBeginSpace(c byte) bool { return c == 0xc2 || c-0xe1 <= 2 }

// csvRow builds a row from the record at i, and returns the offset of the next. It returns -1 if it gives up.
func (d *Decoder) csvRow(b *builder, i int) int {
	text, row, separator := d.text, b.rows, d.csv.header.separator
	last, spaced := len(d.csv.plan)-1, d.csv.header.spaced
	for place, s := range d.csv.plan {
		if spaced && place > 0 && text[i] == ' ' {
			i++
		}
		var word uint64
		from, end := i, -1
		if text[i] == '"' {
			from++
		}
		switch {
		case s == nil:
			end = plainCell(text, from, separator)
		case s.kernel == intKernel:
			word, end = scanInt(text, from)
		case s.kernel == doubleKernel && s.syntax.Decimal != ',':
			word, end = scanDouble(text, from)
		case s.kernel == timeKernel:
			if text[from+4] == '-' {
				word, end = s.parseTime(text, from, plainCell(text, from, separator))
			} else {
				word, end = s.scanUnix(text, from)
			}
		case s.kernel == stringKernel:
			if end = plainCell(text, from, separator); end == from || s.isSuspect(end-from) {
				end = -1
			}
			word = column.Span(from, end-from)
		}
		if from > i {
			end = pastQuote(text, end)
		}
		closer := separator
		if place == last {
			if closer = '\n'; end >= 0 && text[end] == '\r' {
				end++
			}
		}
		if end < 0 || text[end] != closer {
			if end = d.csvCell(b, s, i); end < 0 || text[end] != closer {
				return -1
			}
		} else if s != nil {
			s.words[row] = word
		}
		i = end + 1
	}
	return i
}

// pastQuote returns the offset after the quote that must be at a kernel's end, or -1.
func pastQuote(text []byte, end int) int {
	if end < 0 || text[end] != '"' {
		return -1
	}
	return end + 1
}

// csvCell stores a cell that no kernel took, and returns its end. It returns -1 if the cell is bad or spans lines.
func (d *Decoder) csvCell(b *builder, s *slot, i int) int {
	c, end, err := cutCell(d.text[:d.end], i, d.csv.header.separator)
	if err != nil || c.from > i && bytes.IndexByte(d.arena.text(c), '\n') >= 0 || s != nil && d.store(b, s, c) != nil {
		return -1
	}
	return end
}
