package output

import (
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/eddyq/eddyq/internal/engine"
)

const (
	pageSize = 5000 // results held back to measure their columns
	maxWidth = 60   // a longer cell is printed whole, but does not widen its column
)

type tableWriter struct {
	buffer
	queries perQuery[tableQuery]
	waiting []*table // those with results held back, in the order of their first
	held    int
	last    *table // the one printed last
}

type tableQuery struct {
	*placement
	table *table
}

// A table holds the results of all queries that have the same column names.
type table struct {
	layout
	header []tableCell
	cells  []tableCell // the results held back, row after row
	widths []int       // they only grow, so that one page lines up with the next
}

type tableCell struct {
	text  string
	width int
	right bool // a number, or the heading of a column that has any, which is aligned to the right
}

// NewTable returns a Writer that prints aligned columns, a page at a time. Queries with the same column names
// share a table, and each page has a table for every set of names that occurs in it.
func NewTable(to io.Writer, queries []Query) Writer {
	byColumns, byName := map[string]*table{}, make(map[string]*table, len(queries))
	for i := range queries {
		q := &queries[i]
		var key []byte
		for _, c := range q.Columns {
			key = append(append(key, c.Name...), 0)
		}
		t := byColumns[string(key)]
		if t == nil {
			t = &table{layout: layout{named: len(queries) > 1}}
			byColumns[string(key)] = t
		}
		t.add(q)
		byName[q.Name] = t
	}
	build := func(q *engine.Query) tableQuery { return tableQuery{byName[q.Name].place(q), byName[q.Name]} }
	return &tableWriter{buffer: buffer{to: to}, queries: perQuery[tableQuery]{build: build}}
}

func (w *tableWriter) Write(results *engine.Results) {
	for i := range results.List {
		r := &results.List[i]
		q := *w.queries.get(results, r.Query)
		if len(q.table.cells) == 0 {
			w.waiting = append(w.waiting, q.table)
		}
		q.cells(results, r, func(c cell) { q.table.cells = append(q.table.cells, newTableCell(c)) })
		if w.held++; w.held == pageSize {
			w.printPage()
		}
	}
}

func (w *tableWriter) Flush() error {
	w.printPage()
	return w.buffer.Flush()
}

func (w *tableWriter) Close() error { return w.Flush() }

func (w *tableWriter) printPage() {
	for _, t := range w.waiting {
		if widened := t.measure(); widened || t != w.last {
			if w.last != nil {
				w.text = append(w.text, '\n')
			}
			w.printRow(t, t.header)
		}
		for row := t.cells; len(row) > 0; row = row[len(t.widths):] {
			w.printRow(t, row)
		}
		t.cells, w.last = nil, t
	}
	w.waiting, w.held = w.waiting[:0], 0
}

// measure fits the columns to the results held back, and reports whether any had to widen.
func (t *table) measure() (widened bool) {
	if t.header == nil {
		for _, name := range t.layout.header() {
			c := newTableCell(cell{[]byte(name), text})
			t.header, t.widths = append(t.header, c), append(t.widths, c.width)
		}
	}
	for i, c := range t.cells {
		at := i % len(t.widths)
		t.header[at].right = t.header[at].right || c.right
		if c.width > t.widths[at] && c.width <= maxWidth {
			t.widths[at], widened = c.width, true
		}
	}
	return widened
}

func (w *tableWriter) printRow(t *table, cells []tableCell) {
	owed := 0 // spaces are written only before text, so no line ends in them
	for i, width := range t.widths {
		c, padding := cells[i], max(0, width-cells[i].width)
		if t.header[i].right {
			owed, padding = owed+padding, 0
		}
		if c.text != "" {
			w.text = append(append(w.text, strings.Repeat(" ", owed)...), c.text...)
			owed = 0
		}
		owed += padding + 2
	}
	w.text = append(w.text, '\n')
	w.spill()
}

func newTableCell(c cell) tableCell {
	shown := "NULL"
	if c.kind != null {
		shown = escape(c.text)
	}
	return tableCell{shown, uniseg.StringWidth(shown), c.kind == number}
}

// escape spells out whatever would move a terminal's cursor, change its state or reorder the line.
func escape(text []byte) string {
	var shown []byte
	for _, r := range string(text) {
		if unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			quoted := strconv.QuoteRuneToASCII(r)
			shown = append(shown, quoted[1:len(quoted)-1]...)
		} else {
			shown = utf8.AppendRune(shown, r)
		}
	}
	return string(shown)
}
