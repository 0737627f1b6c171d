package codec

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// A header is what the first record of a CSV input says about the rest. It never changes, so chunks share it.
type header struct {
	separator byte
	spaced    bool // whether a space follows each separator of the header, and so is no part of the rows' values
	implied   bool // whether the input has no header, and this was made from its first row
	names     []string
	width     int     // the cells that a row must have: those up to the last heading that is not empty
	stream    int     // the cell that holds `_stream`, or -1
	cells     [][]int // by target and field: the cell that feeds it, noCell or manyCells
}

const (
	noCell    = -1
	manyCells = -2
)

func parseHeader(text []byte, separator byte, d dialect) (*header, error) {
	text = append(slices.Clip(text), '\n')
	h := &header{separator: separator}
	cells, _, err := h.cutRecord(nil, text, 0)
	if err != nil {
		return nil, err
	}
	h.spaced = len(cells) > 1 && bytes.Count(text, []byte{separator, ' '}) >= len(cells)-1
	a := arena{text}
	for i, c := range cells {
		name := bytes.TrimSpace(d.inUTF8(a.text(a.unquote(c))))
		if h.names = append(h.names, string(name)); len(name) > 0 {
			h.width = i + 1
		}
	}
	return h, nil
}

// isRepeatedBy reports whether a record is the header again, as in files that were joined end to end.
func (h *header) isRepeatedBy(record []byte, d dialect) bool {
	record = bytes.TrimPrefix(record, []byte(byteOrderMark))
	if h.implied || !bytes.Contains(record, []byte(h.names[0])) {
		return false
	}
	again, err := parseHeader(record, h.separator, d)
	return err == nil && slices.Equal(again.names, h.names)
}

// bind finds the cell of every field.
func (h *header) bind(p *Parser) *Error {
	h.stream = h.match(p.router)[0]
	for _, t := range p.targets {
		h.cells = append(h.cells, h.match(t))
	}
	switch {
	case h.stream == manyCells:
		return &Error{Column: streamKey, Reason: errHeadings}
	case h.stream >= 0 && len(p.targets) > 1:
		return nil // a target's columns are missed only when one of its rows comes
	case p.fallback < 0:
		return &Error{Column: streamKey, Reason: errNoStream}
	}
	return h.check(p.targets[p.fallback], h.cells[p.fallback])
}

// match returns the cell of each of a target's fields.
func (h *header) match(t *target) []int {
	cells := slices.Repeat([]int{noCell}, len(t.fields))
	best := make([]match, len(t.fields))
	for cell, name := range h.names {
		fields, how, _ := t.index.find([]byte(name))
		for _, f := range fields {
			if how > best[f] {
				cells[f], best[f] = cell, how
			} else if how == best[f] {
				cells[f] = manyCells
			}
		}
	}
	return cells
}

// check finds the columns without which no row could be good.
func (h *header) check(t *target, cells []int) *Error {
	op := slices.IndexFunc(t.fields, func(f field) bool { return f.role == roleOp })
	deletions := t.Table && op >= 0 && cells[op] >= 0
	var missing []string
	for i, cell := range cells {
		if cell == manyCells {
			return &Error{Column: t.fields[i].Name, Reason: errHeadings}
		} else if cell == noCell && t.needs(i, deletions) {
			missing = append(missing, t.fields[i].source())
		}
	}
	switch len(missing) {
	case 0:
		return nil
	case 1:
		return &Error{Column: missing[0], Reason: fmt.Errorf("%w (if it has another name there, set from)", errNoHeading)}
	}
	if !slices.ContainsFunc(cells, func(cell int) bool { return cell >= 0 }) {
		return &Error{Column: missing[0], Reason: fmt.Errorf("%w, nor is any other (if there is no header, set header: false)", errNoHeading)}
	}
	others := printable(clip([]byte(strings.Join(missing[1:], ", "))))
	return &Error{Column: missing[0], Reason: fmt.Errorf("%w, which also lacks %s", errNoHeading, others)}
}
