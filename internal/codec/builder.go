package codec

import (
	"math"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
)

// A builder fills the part of one target. Its columns are kept longer than the rows so far, so that a row's values
// are written in place, in any order. A row counts only once rows is raised; until then it can be abandoned.
type builder struct {
	*target
	schema    int // its place among the parser's targets
	slots     []slot
	rows      int
	room      int   // the length of every column
	deletions []int // rows

	// For the fast path of JSON.
	layout  layout
	serial  uint64 // counts the records tried
	filled  int    // the slots that count and that this record has filled
	counted int    // all the slots that count
}

// A slot is a field together with the column that it fills.
type slot struct {
	words  []uint64 // of vector
	serial uint64   // of the last JSON record that filled the slot
	latest int64    // the greatest timestamp that it takes
	field
	vector *column.Vector // nil for `_op` and `_stream`
}

func newBuilder(t *target, schema int) *builder {
	b := &builder{target: t, schema: schema, slots: make([]slot, len(t.fields))}
	for i := range b.slots {
		if b.slots[i].field = t.fields[i]; t.fields[i].counts() {
			b.counted++
		}
	}
	return b
}

func (b *builder) columns() []slot { return b.slots[:len(b.Columns)] }

// start empties a part and aims b at it.
func (b *builder) start(p *Part, latest int64) {
	b.rows, b.room, b.deletions = 0, 0, b.deletions[:0]
	p.Deletes, p.marks = p.Deletes[:0], p.marks[:0]
	p.Batch.Columns = resize(p.Batch.Columns, len(b.Columns))
	for i := range b.columns() {
		s := &b.slots[i]
		s.vector, s.latest = &p.Batch.Columns[i], math.MaxInt64-1
		if s.role == roleTime && latest > 0 {
			s.latest = min(s.latest, latest)
		}
		s.vector.Reset(s.Type)
	}
}

// reserve makes room for a row.
func (b *builder) reserve() {
	if b.rows == b.room {
		b.grow()
	}
}

func (b *builder) grow() {
	b.room = max(2*b.room, 256)
	for i := range b.columns() {
		v := b.slots[i].vector
		if v.Words = resize(v.Words, b.room); len(v.Nulls) != 0 {
			v.Nulls = append(v.Nulls, make([]bool, b.room-len(v.Nulls))...)
		}
		b.slots[i].words = v.Words
	}
}

func (s *slot) setNull(row int) error {
	if s.required {
		return errNoTime
	}
	s.vector.SetNull(row)
	return nil
}

// deleting reports whether the row being built is a deletion.
func (b *builder) deleting() bool {
	return len(b.deletions) > 0 && b.deletions[len(b.deletions)-1] == b.rows
}

// abandon forgets the row being built.
func (b *builder) abandon() {
	for i := range b.columns() {
		if nulls := b.slots[i].vector.Nulls; b.rows < len(nulls) {
			nulls[b.rows] = false
		}
	}
	if b.deleting() {
		b.deletions = b.deletions[:len(b.deletions)-1]
	}
}

// finish cuts the part's columns to its rows.
func (b *builder) finish(p *Part, arena []byte) {
	p.Batch.Truncate(b.rows)
	for i := range p.Batch.Columns {
		if v := &p.Batch.Columns[i]; v.Type.HasBytes() {
			v.Borrow(arena)
		}
	}
	if len(b.deletions) > 0 {
		p.Deletes = append(p.Deletes, make([]bool, b.rows)...)
	}
	for _, row := range b.deletions {
		p.Deletes[row] = true
	}
}

// resize returns s with n elements. Those that it gains hold whatever was there.
func resize[T any](s []T, n int) []T { return slices.Grow(s, max(n-len(s), 0))[:n] }
