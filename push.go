package eddyq

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/machine"
)

// maxLead is how far a live row's time may be ahead of the clock. Such a row waits for the clock, in memory.
const maxLead = time.Hour

// A Receipt tells what became of some rows.
type Receipt struct {
	Accepted int // the rows that were applied, late ones included
	Late     int // those older than their stream's watermark, which only plain filters see
	Rejected int // the bad rows that [Engine.Load] skipped, under `on_error: skip`
}

// Push gives rows to a stream, or puts them in a table, where each replaces the row with its key.
// If any row is wrong, the error is a [*RowError] and none is applied. The engine keeps no reference to the rows.
//
// A [Batch] does the same several times faster.
func (e *Engine) Push(source string, rows ...Row) (Receipt, error) {
	return e.push(source, rows, false)
}

// Delete removes rows from a table. If the table has a key, each row needs only the key's columns.
// Otherwise it removes one equal row. A row that the table lacks is no error.
func (e *Engine) Delete(table string, rows ...Row) (Receipt, error) { return e.push(table, rows, true) }

func (e *Engine) push(name string, rows []Row, deletion bool) (Receipt, error) {
	s, err := e.findSource(name)
	if err != nil {
		return Receipt{}, err
	}
	b, _ := s.batches.Get().(*Batch)
	if b == nil {
		b = s.newBatch(e)
	}
	defer s.batches.Put(b)
	b.Reset()
	values := make([]any, 0, 16)
	for _, row := range rows {
		var fault string
		if values, fault, err = s.columns.arrange(row, values); err != nil {
			b.fail(fault, err)
		}
		for i, value := range values {
			switch {
			case value != absent:
				b.Value(value)
			case deletion && slices.Contains(s.Schema.Key, i):
				b.fail(s.columns.names[i], errors.New("a deletion needs every column of the key"))
			default:
				b.Null()
			}
		}
		if b.end(deletion); b.err != nil {
			break
		}
	}
	return b.Push()
}

// latest returns the greatest event time that a row may have now.
func (e *Engine) latest() int64 {
	if e.options.Recorded {
		return math.MaxInt64
	}
	return e.options.Now().Add(maxLead).UnixNano()
}

var errFuture = fmt.Errorf("%w (over an hour ahead of the clock)", codec.ErrFuture)

func (e *Engine) checkTimes(s *source, rows *column.Batch) error {
	if s.Schema.Time < 0 || e.options.Recorded {
		return nil
	}
	times, latest := &rows.Columns[s.Schema.Time], e.latest()
	for row, word := range times.Words {
		if int64(word) > latest && !times.IsNull(row) {
			return &RowError{
				Source: s.Name, Row: row + 1, Column: s.columns.names[s.Schema.Time],
				Err: fmt.Errorf("%w: %s", errFuture, literal.AppendTimestamp(nil, int64(word))),
			}
		}
	}
	return nil
}

// An outcome is a receipt, and what there is to log once the engine is unlocked.
type outcome struct {
	Receipt
	firstLate []lateness
}

func (e *Engine) apply(s *catalog.Source, rows *column.Batch, deletes []bool, o *outcome) {
	if rows.Len == 0 {
		return
	}
	input := machine.Input{Source: s, Rows: rows, Deletes: deletes}
	var receipt engine.Receipt
	if e.options.Recorded {
		receipt = e.recording.push(input)
	} else if receipt = e.machine.Push(input); receipt.Missed && !e.warnedLate[s] {
		e.warnedLate[s] = true
		o.firstLate = append(o.firstLate, lateness{s, receipt.Late, receipt.Lateness})
	}
	o.Accepted, o.Late = o.Accepted+receipt.Accepted, o.Late+receipt.Late
}

func (e *Engine) warnOfLateness(o *outcome) {
	for _, late := range o.firstLate {
		e.options.Logger.Warn("eddyq: " + late.Error())
	}
}

// A lateness tells of late rows that some query missed.
type lateness struct {
	source *catalog.Source
	rows   int
	needed int64 // the setting that would have admitted them
}

func (l lateness) Error() string {
	if l.source.Table != nil {
		return fmt.Sprintf("%v: %d of the changes to the table %q came out of time order, and took effect too late (sort them)",
			ErrLate, l.rows, l.source.Name)
	}
	return fmt.Sprintf("%v: only plain filters saw %d of the rows of the stream %q, which came out of time order (give it `lateness: %s`)",
		ErrLate, l.rows, l.source.Name, literal.FormatDuration(l.needed))
}

func (lateness) Unwrap() error { return ErrLate }
