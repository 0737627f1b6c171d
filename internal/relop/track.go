package relop

import (
	"slices"

	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/window"
)

// A track is one lane of [Windows].
//
// Its groups start asleep: hidden, with empty aggregates, and followed only by the screen. One that the screen
// lets through wakes, and has its aggregates computed from the rows that it holds.
type track struct {
	groups
	window.Window
	limits window.Spec
	lane   uint32
	floor  int64
	first  int // the row at the floor
	gate   gate
	screen screen

	// By group: 0 while it is asleep, or how many more times it must be judged hidden before it may sleep.
	// Waking and sleeping each visit the group's rows, and this wait pays for that.
	patience []int32
}

// advance merges a track's entries and departures, and judges the groups that each instant touches.
func (h *hand) advance(t *track, span emit.Span) {
	h.prepare(t)
	t.Entries(span.After, span.To, &h.entries)
	t.Departures(span.After, span.To, &h.departures)
	in, out := h.entries.From(t.first), h.departures.From(t.first)
	for _, rows := range [...][]int32{in.Rows, out.Rows} {
		if len(rows) > 0 && !t.screen.isUseful() {
			t.fetch(h.groupOf[rows[0] : rows[len(rows)-1]+1])
		}
	}
	for instant, i, o := span.After+1, 0, 0; instant != window.Never; instant = min(in.At(i), out.At(o)) {
		for ; o < len(out.Rows) && out.Instants[o] == instant; o++ {
			if row := int(out.Rows[o]); !t.screen.stops(h.groupOf[row], row, -1) {
				t.pass(h.groupOf[row], row, -1)
			}
		}
		for ; i < len(in.Rows) && in.Instants[i] == instant; i++ {
			if row := int(in.Rows[i]); !t.screen.stops(h.groupOf[row], row, 1) {
				t.pass(h.groupOf[row], row, 1)
			}
		}
		if len(t.touched) > 0 {
			h.settle(t, instant)
		}
		if t.screen.isUseful() {
			i, o = t.screen.skip(h.groupOf, &in, &out, i, o)
		}
	}
}

// prepare fits a track to the groups and rows that have come, and to its gate.
func (w *Windows) prepare(t *track) {
	t.grow(len(w.rowsOf))
	t.screen.grow(len(w.rowsOf))
	t.patience = emit.Extend(t.patience, len(w.rowsOf))
	positions := w.log.Rows.Columns[len(w.log.Rows.Columns)-1].Words
	t.first, _ = slices.BinarySearch(positions, uint64(t.floor))
	if t.gate.isDue {
		t.gate.isDue = false
		t.screen.aim(w.spec.Aggregates, t.aggregates, t.gate.levels)
		for group := range int32(len(t.states)) {
			t.screen.release(group)
			t.touch(group)
		}
	}
}

// pass takes a change that the screen let through.
func (t *track) pass(group int32, row int, sign int64) {
	if t.patience[group] > 0 {
		t.update(group, row, sign)
	} else {
		t.touch(group)
	}
}

// settle ends an instant for the groups that it touched.
func (h *hand) settle(t *track, instant int64) {
	for _, group := range t.touched {
		if t.patience[group] == 0 {
			t.screen.release(group)
			t.apply(group, h.heldBy(t, group, instant), 1)
		}
		if v := t.judge(group, &t.gate); v != unchanged {
			t.write(h.out.Rows, h.keys.Keys().Columns, group, v)
			h.out.Add(emit.Owner(t.lane), instant, v == removed)
		}
		if t.states[group].isShown || !t.screen.isUseful() {
			continue
		}
		if t.patience[group]--; t.patience[group] == 0 {
			if rows := h.heldBy(t, group, instant); t.screen.catch(group, rows) {
				t.apply(group, rows, -1)
				t.patience[group] = 0
			}
		}
	}
	t.touched = t.touched[:0]
}

// apply adds rows to a group, or takes them back, without touching it.
func (t *track) apply(group int32, rows []int32, sign int64) {
	t.states[group].rows += int32(sign) * int32(len(rows))
	for _, row := range rows {
		t.aggregates.update(group, int(row), sign)
	}
}

// heldBy returns a group's rows in a track's window at an instant, oldest first, and sets the group's patience
// to what they cost to find.
func (h *hand) heldBy(t *track, group int32, instant int64) []int32 {
	oldest, end := int32(max(t.Oldest(instant), t.first)), int32(t.Entered(instant))
	h.held, t.patience[group] = h.held[:0], 8
	for row := h.latest[group] - 1; row >= oldest; row -= h.stride[row] {
		if t.patience[group]++; row < end {
			h.held = append(h.held, row)
		}
	}
	slices.Reverse(h.held)
	return h.held
}
