package codec

import (
	"sort"

	"github.com/eddyq/eddyq/internal/column"
)

// Rows are the contents of one chunk. The zero Rows is ready for use.
type Rows struct {
	Parts []Part   // one for each of Options.Schemas
	Runs  []Run    // the good rows, in the order of the input
	Bad   []*Error // the rows that were skipped, in the order of the input
}

// A Run is rows [From, To) of one part, with no good row of another part between them.
type Run struct {
	Schema   int
	From, To int
}

// A Part is the rows of one stream or table.
type Part struct {
	// Batch has the schema's columns. It borrows the chunk's bytes, so it is valid until the chunk or the Rows
	// is reused, and is only to be read: to keep rows, or to drop some, copy them with AppendRange or AppendRows.
	Batch column.Batch
	// Deletes has one entry for each row, or is empty if no row is a deletion.
	Deletes []bool

	marks []lineMark
}

// A lineMark gives the line of a row. The rows up to the next mark are on the lines that follow.
type lineMark struct{ row, line int }

// Line returns the line on which a row begins.
func (p *Part) Line(row int) int {
	mark := p.marks[sort.Search(len(p.marks), func(i int) bool { return p.marks[i].row > row })-1]
	return mark.line + row - mark.row
}

// Len returns the number of good rows.
func (r *Rows) Len() int {
	n := 0
	for i := range r.Parts {
		n += r.Parts[i].Batch.Len
	}
	return n
}

// add notes that rows [from, to) of a part came next, on consecutive lines.
func (r *Rows) add(schema, from, to, line int) {
	if n := len(r.Runs); n > 0 && r.Runs[n-1].Schema == schema {
		r.Runs[n-1].To = to
	} else {
		r.Runs = append(r.Runs, Run{schema, from, to})
	}
	p := &r.Parts[schema]
	if n := len(p.marks); n == 0 || p.marks[n-1].line-p.marks[n-1].row != line-from {
		p.marks = append(p.marks, lineMark{from, line})
	}
}
