package engine

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// StampGap is the nanoseconds between two rows' arrival times. It leaves an instant between them,
// at which the first can leave a NOW window or a table can change.
const StampGap = 2

// A Receipt tells what became of some rows.
type Receipt struct {
	Accepted int // late rows included
	Late     int
	Pending  int // rows of the stream that wait for its watermark

	LateRows  []int32 // of a stream; valid until the next call
	FirstLate int     // the first late row, if there is one
	Lateness  int64   // the setting that would have admitted them all
	Missed    bool    // whether some query that waits for this source has missed a late row
	Earliest  int64   // the least timestamp of a row that is not late, or math.MaxInt64

	Started   bool // whether the stream has a watermark
	Watermark int64
}

// Push applies rows to a stream that has been added, and publishes what follows. The rows have its columns,
// with no NULL for a time. The engine copies what it keeps.
func (e *Engine) Push(s *plan.Stream, rows *column.Batch) Receipt {
	e.graph.Settle()
	in := e.inputs[e.graph.Source(s)]
	in.accepted += uint64(rows.Len)
	e.eddy.Age(rows.Len)
	if e.unweighed += rows.Len; rows.Len > 0 {
		in.heard = e.now
	}
	receipt := Receipt{Accepted: rows.Len, Earliest: window.Never}
	e.stamp(in, rows)
	e.filter(in, rows, e.instants)
	if in.reorder == nil {
		e.build(in.source, column.Selection{Batch: rows}, e.instants)
	} else {
		late := in.reorder.Push(rows, e.instants, e.present(in), in.receive)
		in.late += uint64(len(late.Rows))
		receipt.Late, receipt.LateRows, receipt.Lateness, receipt.Earliest = len(late.Rows), late.Rows, late.Needed, late.Earliest
		if receipt.Pending = in.reorder.Waiting(); receipt.Late > 0 {
			receipt.FirstLate, receipt.Missed = int(late.Rows[0]), in.source.SteM.IsRead()
		}
	}
	if e.watch != nil {
		e.watch.Given(s, rows, e.instants, receipt.LateRows)
	}
	receipt.Watermark, receipt.Started = e.watermark(in)
	e.advance()
	e.checkWaiting(in)
	e.keepBudget()
	return receipt
}

// stamp leaves the instant of each of a stream's rows in e.instants.
func (e *Engine) stamp(in *input, rows *column.Batch) {
	e.instants = slices.Grow(e.instants[:0], rows.Len)[:rows.Len]
	if in.reorder != nil {
		latest := in.latest
		for i, word := range rows.Columns[in.source.Stream.Time].Words {
			e.instants[i] = window.Clamp(int64(word))
			latest = max(latest, e.instants[i])
		}
		in.latest = latest
		return
	}
	if rows.Len > 0 && e.replay.firstArrival == unknown {
		e.replay.firstArrival = e.arrival + StampGap
	}
	for i := range e.instants {
		e.arrival += StampGap
		e.instants[i] = e.arrival
	}
}

// present returns the latest timestamp that can raise a stream's watermark.
func (e *Engine) present(in *input) int64 {
	if e.options.Replay || in.reorder == nil {
		return window.Never
	}
	return e.now
}

func (e *Engine) watermark(in *input) (int64, bool) {
	if in.reorder == nil {
		return e.arrival, e.arrival != unknown
	}
	return in.reorder.Watermark()
}

// build stores rows that have been put in order, if any query waits for them.
func (e *Engine) build(s *compile.Source, rows column.Selection, instants []int64) {
	if in := e.inputs[s]; len(instants) > 0 {
		in.first = min(in.first, instants[0])
	}
	if n := e.replay.within(instants); n > 0 && s.SteM.IsRead() {
		for _, d := range s.Disks {
			d.Build(rows, instants[:n], s.SteM.Position())
		}
		s.SteM.Build(rows.Slice(0, n), instants[:n], nil)
	}
}

// Change applies rows to a table that has been added. They are deletions where deletes, which may be empty, says so.
// A change with no time takes effect at each reader's current instant. So does one that a reader has passed.
// Changes keep their order, so one that is older than the one before is late, and takes effect with that one.
func (e *Engine) Change(t *plan.Table, rows *column.Batch, deletes []bool) Receipt {
	e.graph.Settle()
	in := e.inputs[e.graph.Source(t)]
	in.accepted += uint64(rows.Len)
	receipt := Receipt{Accepted: rows.Len, Earliest: window.Never}
	e.instants = e.instants[:0]
	for row := range rows.Len {
		if t.Time != plan.NoTime && !rows.Columns[t.Time].IsNull(row) {
			instant := window.Clamp(rows.Columns[t.Time].Int(row))
			if instant >= in.latest {
				in.latest, receipt.Earliest = instant, min(receipt.Earliest, instant)
			} else if e.options.Replay {
				receipt.noteLate(row, in.latest-instant)
			}
		}
		e.instants = append(e.instants, max(in.latest, Dawn-1))
	}
	if e.watch != nil {
		e.watch.Given(t, rows, e.instants, nil)
	}
	s := in.source
	s.SteM.Build(column.Selection{Batch: rows}, e.instants, deletes)
	s.Version = max(s.Version+1, in.latest)
	s.Current.Advance(s.Version)
	for _, c := range e.graph.Clocks {
		if slices.Contains(c.Reads, s) {
			receipt.Missed = receipt.Late > 0
			if !c.Started {
				advanceWindows(c)
			}
		}
	}
	s.SteM.Evict(&e.eviction)
	return receipt
}

func (r *Receipt) noteLate(row int, by int64) {
	if r.Late++; r.Late == 1 {
		r.FirstLate = row
	}
	r.Lateness = max(r.Lateness, by)
}
