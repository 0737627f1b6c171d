package window

// A sliding window is one whose rows leave in the order that they came: RANGE, SLIDE, NOW, ROWS, UNBOUNDED or DELAY.
// It holds a run of the log, so it computes lifetimes and stores nothing. Rows and Range do not both apply.
type sliding struct {
	log  *Log
	spec Spec

	head, tail finger
}

func (w *sliding) Advance(int64)        {}
func (w *sliding) Leaves() []int64      { return nil }
func (w *sliding) Compact(_, _ []int32) {}

func (w *sliding) Entered(t int64) int { return w.head.count(w.log.Instants, w.spec.Edge(t)) }

func (w *sliding) Oldest(t int64) int {
	switch {
	case w.spec.Rows != NoLimit:
		return int(max(int64(w.tail.count(w.log.Instants, t))-w.spec.Rows, 0))
	case w.spec.Range != NoLimit:
		return w.tail.count(w.log.Instants, w.spec.Gone(t))
	}
	return 0
}

func (w *sliding) Existed(row int) bool { return w.enter(row) < w.leave(row) }

func (w *sliding) enter(row int) int64 { return w.spec.Reached(w.log.Instants[row]) }

func (w *sliding) leave(row int) int64 {
	switch instants := w.log.Instants; {
	case w.spec.Range != NoLimit:
		return w.spec.Expiry(instants[row])
	case w.spec.Rows != NoLimit && w.spec.Rows < int64(len(instants)-row):
		return instants[row+int(w.spec.Rows)]
	}
	return Never
}

// isRange reports whether the window is a plain RANGE, the commonest, whose events are a run of the log.
func (w *sliding) isRange() bool { return w.spec.Range > 0 && w.spec.Slide == 0 }

func (w *sliding) Entries(after, to int64, out *Events) {
	if w.isRange() {
		out.setRun(w.log.Instants, w.Entered(after), w.Entered(to), 0)
		return
	}
	out.Reset()
	for row, end := w.Entered(after), w.Entered(to); row < end; row++ {
		if enter := w.enter(row); enter < w.leave(row) {
			out.Add(row, enter)
		}
	}
}

func (w *sliding) Departures(after, to int64, out *Events) {
	if w.isRange() {
		out.setRun(w.log.Instants, w.Oldest(after), w.Oldest(to), w.spec.Range)
		return
	}
	out.Reset()
	for row, end := w.Oldest(after), w.Oldest(to); row < end; row++ {
		if leave := w.leave(row); w.enter(row) < leave {
			out.Add(row, leave)
		}
	}
}

func (w *sliding) Reach(after int64, n int) int64 {
	reach := int64(Never)
	if row := w.Entered(after) + n - 1; row < len(w.log.Instants) {
		reach = w.enter(row)
	}
	if row := w.Oldest(after) + n - 1; row < len(w.log.Instants) {
		reach = min(reach, w.leave(row))
	}
	return reach
}

func (w *sliding) Mark(t int64, keep []bool) {
	for row := w.Oldest(t); row < len(keep); row++ {
		keep[row] = true
	}
}
