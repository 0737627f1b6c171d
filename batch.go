package eddyq

import (
	"errors"
	"fmt"
	"time"

	"github.com/eddyq/eddyq/internal/column"
)

// A Batch gathers rows for one stream or table, and allocates nothing once it has grown. Give each row's values
// in the order of the columns, and then end it:
//
//	batch.Timestamp(at).Text("ACME").Double(12.5).End()
//
// The first mistake is kept for [Batch.Push] to return. A Batch is for one goroutine at a time.
type Batch struct {
	engine  *Engine
	source  *source
	rows    column.Batch
	deletes []bool // for a table, one for each row
	next    int    // the column that takes the next value
	err     error
}

// NewBatch returns an empty batch for a stream or a table.
func (e *Engine) NewBatch(source string) (*Batch, error) {
	s, err := e.findSource(source)
	if err != nil {
		return nil, err
	}
	return s.newBatch(e), nil
}

// Int gives the next column, which is an int or a double, a value.
func (b *Batch) Int(n int64) *Batch {
	if b.nextIs(column.Int) {
		return b.word(uint64(n))
	}
	return b.Value(n)
}

// Double gives the next column, which is a double, a value.
func (b *Batch) Double(f float64) *Batch {
	if b.nextIs(column.Double) && isFinite(f) {
		return b.word(column.DoubleWord(f))
	}
	return b.Value(f)
}

// Text gives the next column, which is a string, a value.
func (b *Batch) Text(s string) *Batch {
	if b.nextIs(column.String) && b.source.bounds[b.next].checkString(s) == nil {
		appendString(&b.rows.Columns[b.next], s)
		b.next++
		return b
	}
	return b.Value(s)
}

// Bool gives the next column, which is a bool, a value.
func (b *Batch) Bool(x bool) *Batch {
	if b.nextIs(column.Bool) {
		return b.word(column.BoolWord(x))
	}
	return b.Value(x)
}

// Timestamp gives the next column, which is a timestamp, a value.
func (b *Batch) Timestamp(t time.Time) *Batch {
	if nanos, err := nanosOf(t); err == nil && b.nextIs(column.Timestamp) {
		return b.word(uint64(nanos))
	}
	return b.Value(t)
}

// Interval gives the next column, which is an interval, a value.
func (b *Batch) Interval(d time.Duration) *Batch {
	if b.nextIs(column.Interval) {
		return b.word(uint64(d))
	}
	return b.Value(d)
}

// Null makes the next column NULL.
func (b *Batch) Null() *Batch { return b.Value(nil) }

// Value gives the next column any value that a [Row] could hold for it. It is slower than the typed methods.
func (b *Batch) Value(x any) *Batch {
	switch {
	case b.err != nil:
	case b.source == nil:
		b.err = errZeroBatch
	case b.next == len(b.rows.Columns):
		b.fail("", fmt.Errorf("more values than the %d columns (end each row with End)", b.next))
	default:
		if err := b.source.bounds[b.next].appendValue(&b.rows.Columns[b.next], x); err != nil {
			b.fail(b.source.columns.names[b.next], err)
		}
		b.next++
	}
	return b
}

var errZeroBatch = errors.New("the batch has no stream or table: get one from Engine.NewBatch")

func (b *Batch) nextIs(t column.Type) bool {
	return b.next < len(b.rows.Columns) && b.rows.Columns[b.next].Type == t
}

func (b *Batch) word(word uint64) *Batch {
	b.rows.Columns[b.next].AppendWord(word)
	b.next++
	return b
}

// End ends a row, which must have a value for every column.
func (b *Batch) End() { b.end(false) }

// EndDeletion ends a row that is to be deleted from a table. If the table has a key, the other columns may be NULL.
func (b *Batch) EndDeletion() { b.end(true) }

func (b *Batch) end(deletion bool) {
	switch s := b.source; {
	case b.err != nil:
	case s == nil:
		b.err = errZeroBatch
	case b.next < len(b.rows.Columns):
		b.fail(s.columns.names[b.next], errors.New("the row ends before this column"))
	case s.needsTime && b.rows.Columns[s.Schema.Time].IsNull(b.rows.Len):
		b.fail(s.columns.names[s.Schema.Time], errors.New("the row has no timestamp"))
	case s.Table != nil:
		b.deletes = append(b.deletes, deletion)
	case deletion:
		b.fail("", errors.New("only a table's rows can be deleted"))
	}
	b.rows.Len, b.next = b.rows.Len+1, 0
}

func (b *Batch) fail(column string, err error) {
	if b.err == nil {
		b.err = &RowError{Source: b.source.Name, Row: b.rows.Len + 1, Column: column, Err: err}
	}
}

// Len returns the number of rows that have been ended.
func (b *Batch) Len() int { return b.rows.Len }

// Reset drops the rows, and any mistake in them. It keeps their memory.
func (b *Batch) Reset() {
	b.rows.Reset()
	b.deletes, b.next, b.err = b.deletes[:0], 0, nil
}

// Push applies the rows as [Engine.Push] does, and empties the batch for reuse.
// After an error nothing is applied, and the batch stays as it is until [Batch.Reset].
func (b *Batch) Push() (Receipt, error) {
	switch {
	case b.err != nil:
		return Receipt{}, b.err
	case b.source == nil:
		return Receipt{}, errZeroBatch
	case b.next > 0:
		return Receipt{}, &RowError{Source: b.source.Name, Row: b.rows.Len + 1, Err: errors.New("the row was not ended with End")}
	}
	e := b.engine
	var outcome outcome
	defer e.warnOfLateness(&outcome)
	err := e.feed(func() error {
		if err := e.checkTimes(b.source, &b.rows); err != nil {
			return err
		}
		e.apply(b.source.Source, &b.rows, b.deletes, &outcome)
		b.Reset() // before any handler runs, since that may fill it again
		return nil
	})
	return outcome.Receipt, err
}
