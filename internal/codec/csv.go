package codec

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// csvState is what a decoder keeps for CSV.
type csvState struct {
	header *header
	cells  []cell   // of the record in hand
	fields []cell   // the same, by field
	plan   []*slot  // for the fast path: the slot that each cell feeds, if any
	target *builder // that the plan is for; nil if there is no plan
}

// csvRecord is the general path for the record at i. It returns where the next begins.
func (d *Decoder) csvRecord(i int) (next int, fault *Error) {
	h := d.csv.header
	cells, next, err := h.cutRecord(d.csv.cells[:0], d.text[:d.end], i)
	d.csv.cells = cells
	record := trimEnding(d.text[i:next])
	switch {
	case len(record) > d.parser.limits.Row:
		return next, tooLong(record, d.parser.limits.Row)
	case err != nil:
		return next, &Error{Schema: -1, Reason: err, Value: clip(record)}
	case !slices.ContainsFunc(cells, d.isFilled), d.isFence(record):
		return next, nil
	}
	var stream cell
	if len(d.builders) > 1 && h.stream >= 0 && h.stream < len(cells) {
		stream = cells[h.stream]
	}
	b, fault := d.route(stream)
	if fault != nil {
		return next, fault
	}
	if len(cells) > len(h.names) && slices.ContainsFunc(cells[len(h.names):], d.isFilled) {
		return next, d.miscount(b, record)
	}
	if fault = d.storeCells(b, record); fault != nil && h.isRepeatedBy(record, d.dialect) {
		fault = &Error{Schema: b.schema, Reason: errHeaderAgain, Value: clip(record)}
	}
	return next, d.commit(b, fault)
}

// isFilled reports whether a cell is quoted, or has more than white space.
func (d *Decoder) isFilled(c cell) bool {
	return c.form != absent && (c.from > 0 && d.text[c.from-1] == '"' || len(bytes.TrimSpace(d.arena.text(c))) > 0)
}

// storeCells stores the record in hand. Only a deletion may lack cells, and only those that it does not need.
func (d *Decoder) storeCells(b *builder, record []byte) *Error {
	cells, places := d.csv.cells, d.csv.header.cells[b.schema]
	d.csv.fields = resize(d.csv.fields, len(places))
	for i, place := range places {
		if d.csv.fields[i] = (cell{}); place >= 0 && place < len(cells) {
			d.csv.fields[i] = cells[place]
		}
	}
	fault := d.storeRow(b, d.csv.fields)
	if len(cells) < d.csv.header.width && !b.deleting() {
		return d.miscount(b, record)
	}
	for i, place := range places {
		var reason error
		switch {
		case place == manyCells:
			reason = errHeadings
		case place >= 0 && place < len(cells) || !b.needs(i, b.deleting()):
			continue
		case place == noCell:
			reason = errNoHeading
		default:
			reason = errNoCell
		}
		if fault == nil || fault.Column == b.slots[i].Name {
			return &Error{Schema: b.schema, Column: b.slots[i].Name, Reason: reason}
		}
	}
	return fault
}

func (d *Decoder) miscount(b *builder, record []byte) *Error {
	have, want := len(d.csv.cells), d.csv.header.width
	model := "the header"
	if d.csv.header.implied {
		model = "the input"
	}
	reason := fmt.Errorf("the row has only %d of %s's %d cells", have, model, want)
	if have > want {
		reason = fmt.Errorf("the row has %d cells and %s %d (a value with %s needs quotes)", have, model, want,
			separatorNames[strings.IndexByte(separators, d.csv.header.separator)])
	}
	return &Error{Schema: b.schema, Reason: reason, Value: clip(record)}
}

// cutRecord appends the cells of the record at i, in text that ends in a newline. It returns where the next
// record begins, even if this one is malformed.
func (h *header) cutRecord(cells []cell, text []byte, i int) (_ []cell, next int, first error) {
	for {
		c, end, err := cutCell(text, i, h.separator)
		cells, first = append(cells, c), cmp.Or(first, err)
		if end == len(text) {
			return cells, end, err
		}
		if i = end + 1; text[end] == '\n' {
			return cells, i, first
		}
		if h.spaced && text[i] == ' ' {
			i++
		}
	}
}

// cutCell reads the cell at i. It ends at a separator or a newline or, if its quotes are not closed, with the text.
// Beyond RFC 4180, it allows spaces around a quoted cell, and quotes inside one that is not quoted.
func cutCell(text []byte, i int, separator byte) (c cell, end int, err error) {
	open := i
	for text[open] == ' ' {
		open++
	}
	if text[open] != '"' {
		return cutBare(text, i, separator)
	}
	c = cell{from: open + 1, form: plain}
	for c.to = indexFrom(text, c.from, '"'); c.to < len(text) && text[c.to+1] == '"'; {
		c.to, c.form = indexFrom(text, c.to+2, '"'), doubled
	}
	if c.to == len(text) {
		return c, c.to, errUnclosed
	}
	if bytes.IndexByte(text[c.from:c.to], '\r') >= 0 {
		c.form = doubled
	}
	if end = c.to + 1; text[end] == separator {
		return c, end, nil
	}
	rest, end, err := cutBare(text, end, separator)
	if len(bytes.TrimSpace(text[rest.from:rest.to])) > 0 {
		err = errAfterQuote
	}
	return c, end, err
}

func cutBare(text []byte, i int, separator byte) (c cell, end int, err error) {
	firstReturn := len(text)
	for end = i; text[end] != separator && text[end] != '\n'; end++ {
		if text[end] == '\r' {
			firstReturn = min(firstReturn, end)
		}
	}
	c = cell{i, end, plain}
	for text[end] == '\n' && c.to > i && text[c.to-1] == '\r' {
		c.to--
	}
	switch {
	case c.to == i:
		c.form = absent
	case firstReturn < c.to:
		err = errBareReturn
	}
	return c, end, err
}
