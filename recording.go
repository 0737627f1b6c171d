package eddyq

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/machine"
)

// Finish ends a recording: it runs every query to the greatest timestamp of any row, and delivers the results.
// Until then the latest instant is open, since more rows may come at it. Afterwards only [Engine.Close] is of use.
//
// If a query missed late rows, its results are incomplete, and the error wraps [ErrLate] and names the setting that
// would have admitted them. If any query failed, it wraps the first [*QueryError].
// Finish needs [Options.Recorded], and waits for handlers as Close does.
func (e *Engine) Finish() error {
	if !e.options.Recorded {
		return errors.New("only a recording can be finished: open the engine with Options.Recorded")
	}
	return e.change(func() error {
		e.refusal = fmt.Errorf("%w: its recording has finished", ErrClosed)
		err := e.recording.finish()
		e.drain()
		return err
	})
}

// A recording tells a machine where its time begins, from rows that come a source at a time in any order.
type recording struct {
	machine    *machine.Machine
	opened     int64
	earliest   int64                     // of the rows so far, late ones aside
	watermarks map[*catalog.Source]int64 // of the streams that have one, until time has begun
	begun      bool
	late       []lateness
	failure    *QueryError // the first
	failures   int
}

func newRecording(m *machine.Machine) *recording {
	return &recording{machine: m, opened: m.Tick(), earliest: math.MaxInt64, watermarks: map[*catalog.Source]int64{}}
}

func (r *recording) push(in machine.Input) engine.Receipt {
	receipt := r.machine.Push(in)
	r.earliest = min(r.earliest, receipt.Earliest)
	if receipt.Missed {
		i := slices.IndexFunc(r.late, func(l lateness) bool { return l.source == in.Source })
		if i < 0 {
			i, r.late = len(r.late), append(r.late, lateness{source: in.Source})
		}
		r.late[i].rows, r.late[i].needed = r.late[i].rows+receipt.Late, max(r.late[i].needed, receipt.Lateness)
	}
	if in.Source.Stream == nil {
		return receipt
	}
	if isTimedStream(in.Source) {
		r.watermarks[in.Source] = receipt.Watermark
		r.machine.Reach(receipt.Watermark) // a table's changes come before the streams' rows at their time
	}
	switch {
	case r.begun:
	case !r.machine.NeedsFirstInstant():
		r.begin(engine.Dawn)
	case r.earliest != math.MaxInt64 && !slices.ContainsFunc(r.machine.Sources(), r.mayStartEarlier):
		r.begin(r.earliest)
	}
	return receipt
}

func isTimedStream(s *catalog.Source) bool { return s.Stream != nil && s.Schema.Time >= 0 }

// mayStartEarlier reports whether a stream could still get a row that is on time, and earlier than all so far.
func (r *recording) mayStartEarlier(s *catalog.Source) bool {
	watermark, started := r.watermarks[s]
	return isTimedStream(s) && (!started || watermark < r.earliest)
}

func (r *recording) begin(first int64) {
	r.begun = true
	r.machine.Begin(first)
}

func (r *recording) noteFailure(failure QueryError) {
	if r.failures++; r.failure == nil {
		r.failure = &failure
	}
}

func (r *recording) finish() error {
	if r.earliest == math.MaxInt64 {
		r.earliest = r.opened
	}
	if !r.begun {
		r.begin(r.earliest)
	}
	r.machine.Finish()
	var errs []error
	for _, late := range r.late {
		errs = append(errs, late)
	}
	if r.failures > 1 {
		errs = append(errs, fmt.Errorf("%w (and %d more failed)", r.failure, r.failures-1))
	} else if r.failures == 1 {
		errs = append(errs, r.failure)
	}
	return errors.Join(errs...)
}

// define is [machine.Machine.Define], and loads the tables' files too, which that leaves to a recording's reader.
func (r *recording) define(name string, rules []byte, dir string) (catalog.Problems, error) {
	sources, queries := len(r.machine.Sources()), len(r.machine.Queries())
	warnings, err := r.machine.Define(name, rules, dir)
	if err != nil {
		return warnings, err
	}
	for _, s := range r.machine.Sources()[sources:] {
		if err := r.loadTable(s); err != nil {
			// A query that another reads can go only after that one, and they may have been written in any order.
			for left := r.machine.Queries()[queries:]; len(left) > 0; {
				left = slices.DeleteFunc(left, func(q *machine.Query) bool {
					return !errors.Is(r.machine.RemoveQuery(q.Name), catalog.ErrInUse)
				})
			}
			return warnings, err
		}
	}
	return warnings, nil
}

func (r *recording) loadTable(s *catalog.Source) error {
	if s.File == "" {
		return nil
	}
	parser, err := newParser(r.machine, false, s)
	if err != nil {
		return err
	}
	file, err := os.Open(s.File)
	if err != nil {
		return err
	}
	defer file.Close()
	for reader := parser.NewReader(file, s.File); ; {
		rows, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		r.push(machine.Input{Source: s, Rows: &rows.Parts[0].Batch, Deletes: rows.Parts[0].Deletes})
		if len(rows.Bad) > 0 {
			r.machine.Reject(s, len(rows.Bad))
		}
	}
}
