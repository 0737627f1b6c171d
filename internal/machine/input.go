package machine

import (
	"cmp"
	"errors"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
)

// An Input is some rows for a stream, or changes to a table.
type Input struct {
	Source  *catalog.Source
	Rows    *column.Batch // the declared columns, in order; a stream's time is never NULL
	Deletes []bool        // for a table: empty, or one for each row
	Arrived time.Time     // where [Options.Latency] counts from; zero leaves the rows out of it
	Key     Key           // for [Machine.Recall]
	Marks   []Mark        // for [Machine.Marks]
}

// ErrStale is the error for a source that has been replaced or deleted since it was looked up.
var ErrStale = errors.New("the source has been replaced or deleted")

// isStale is false for a source that has changed only in how its rows are parsed.
func (m *Machine) isStale(s *catalog.Source) bool {
	if s == nil {
		return true
	}
	now := m.catalog.Source(s.Name)
	return now == nil || now.Plan() != s.Plan()
}

// Push applies rows as one command, and delivers their results before it returns. It copies what it keeps.
// It accepts no rows for a source that has been replaced or deleted, or while the log cannot be written.
func (m *Machine) Push(in Input) engine.Receipt {
	got, _ := submit[outcome](m, offer{Input: in}) // the receipt shows it
	return got.Receipt
}

// Offer is [Machine.Push] for what a sender brought: it also keeps the late rows, and the bad ones that were left
// out, for [Machine.Rejected]. The error is [ErrStale], or wraps [ErrNotLogged] or [ErrSinkFull].
// The receipt has no LateRows.
func (m *Machine) Offer(in Input, bad BadRows) (engine.Receipt, error) {
	if err := m.Blocked(); err != nil {
		return engine.Receipt{}, err
	}
	got, err := submit[outcome](m, offer{Input: in, bad: bad, keep: true})
	got.LateRows = nil
	return got.Receipt, cmp.Or(err, got.err)
}

// BadRows are the rows that could not be read from one input.
type BadRows struct {
	Count int
	Last  []*codec.Error // the last of them, in order
}

// An outcome is a receipt, or the reason why nothing was applied.
type outcome struct {
	engine.Receipt
	err error
}

// offer applies rows, if there are any, unless they were read for a declaration that has gone.
type offer struct {
	Input
	bad   BadRows
	keep  bool
	named sourceName // in place of Source, when it is read
}

func (c offer) apply(m *Machine) (got outcome) {
	if m.isStale(c.Source) {
		return outcome{err: ErrStale}
	}
	if c.Rows != nil {
		if m.log != nil && c.Rows.Len > 0 {
			m.stamped = m.now + c.stamps()
			m.retain(c.Source)
		}
		got.Receipt = push(c.Input).apply(m)
	}
	if c.bad.Count > 0 {
		reject{c.Source.Name, c.bad.Count}.apply(m)
	}
	if c.keep && c.bad.Count+got.Late > 0 {
		l := m.ledgers.of(c.Source.Name)
		l.keepBad(c.bad.Last, m.now)
		l.keepLate(c.Input, &got.Receipt, m.now)
	}
	if len(c.Marks) > 0 {
		m.ledgers.of(c.Source.Name).mark(c.Marks)
	}
	if c.Key.Name != "" {
		m.remember(c.Source.Name, c.Key, &got.Receipt, c.bad.Count)
	}
	return got
}

func (m *Machine) forgetArrival() { m.arrived = time.Time{} }

// Reject counts bad rows of a source, which is nil if they named none.
func (m *Machine) Reject(source *catalog.Source, rows int) {
	c := reject{rows: rows}
	if source != nil {
		c.source = source.Name
	}
	_, _ = submit[done](m, c) // with no log to keep it in, the count is let go
}
