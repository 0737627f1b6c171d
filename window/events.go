package window

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
)

// Events are rows in time order, each with the instant at which something happens to it.
type Events struct {
	Rows     []int32
	Instants []int64
}

// Reset empties the list.
func (e *Events) Reset() { e.Rows, e.Instants = e.Rows[:0], e.Instants[:0] }

// Add appends an event.
func (e *Events) Add(row int, instant int64) {
	e.Rows, e.Instants = append(e.Rows, int32(row)), append(e.Instants, instant)
}

// setRun makes the events rows [from, to), each some time after its instant.
func (e *Events) setRun(instants []int64, from, to int, later int64) {
	n := to - from
	e.Rows, e.Instants = slices.Grow(e.Rows[:0], n)[:n], slices.Grow(e.Instants[:0], n)[:n]
	rows, shifted := e.Rows[:n], e.Instants[:n]
	for i, instant := range instants[from:][:n] {
		rows[i], shifted[i] = int32(from+i), instant+later
	}
}

// At returns the instant of the ith event, or Never past the last.
func (e *Events) At(i int) int64 {
	if i < len(e.Instants) {
		return e.Instants[i]
	}
	return Never
}

// From returns the events from a row on. Their rows must ascend.
func (e *Events) From(row int) Events {
	i, _ := slices.BinarySearch(e.Rows, int32(row))
	return Events{e.Rows[i:], e.Instants[i:]}
}

// Selection returns the events' rows of a batch: as a run if they are one, so that columns need no gathering.
func (e *Events) Selection(batch *column.Batch) column.Selection {
	for i, row := range e.Rows {
		if row != e.Rows[0]+int32(i) {
			return column.Selection{Batch: batch, Rows: e.Rows}
		}
	}
	if len(e.Rows) == 0 {
		return column.Selection{Batch: batch}
	}
	return column.Selection{Batch: batch, From: int(e.Rows[0])}
}

// KeepAt drops the events that are at none of some instants, which are in order.
func (e *Events) KeepAt(instants []int64) {
	all := *e
	e.Reset()
	for i, instant := range all.Instants {
		for len(instants) > 0 && instants[0] < instant {
			instants = instants[1:]
		}
		if len(instants) > 0 && instants[0] == instant {
			e.Add(int(all.Rows[i]), instant)
		}
	}
}
