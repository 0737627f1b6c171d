package oracle

import "slices"

// An event is a row of a stream, or a change to a table.
type event struct {
	row      row
	at       instant
	arrived  int   // the step that gave it
	ordered  int   // the step that put it in order
	position int   // among its stream's rows, in order
	table    []row // a table's contents after the change
}

// A log is what became of one source's rows.
type log struct {
	arrived []*event
	ordered []*event // without those that are late or still wait
	late    int
	closed  []instant // after each step, the last instant that can get no more rows; dawn if there is none yet

	waiting  []*event
	greatest instant
}

// A history tells, for a scenario's input alone, when each row takes effect and how far each clock has run.
type history struct {
	*scenario
	of      map[*source]*log
	arrival []instant // the arrival clock after each step
}

func newHistory(sc *scenario) *history {
	h := &history{scenario: sc, of: map[*source]*log{}}
	for _, s := range sc.sources {
		h.of[s] = &log{greatest: dawn}
	}
	wall, arrival := start, start
	if sc.isReplay {
		wall = never
	}
	for n, s := range sc.steps {
		switch s := s.(type) {
		case tick:
			wall, arrival = max(wall, instant(s)), max(arrival, instant(s))
		case advance:
			l := h.of[s.source]
			l.greatest = max(l.greatest, s.to+1+s.source.lateness)
		case push:
			switch l := h.of[s.source]; {
			case s.source.isTable:
				l.change(s, n)
			case s.source.isTimed:
				l.receive(&event{row: s.row, at: s.row[colTS].(instant), arrived: n}, s.source.lateness)
			default:
				arrival += 2
				e := &event{row: s.row, at: arrival, arrived: n, ordered: n}
				l.arrived, l.ordered = append(l.arrived, e), append(l.ordered, e)
				if sc.isLogged() { // a log's clock is never behind its stamps
					wall = arrival
				}
			}
		}
		h.arrival = append(h.arrival, arrival)
		for s, l := range h.of {
			if s.isTimed && !s.isTable {
				l.closed = append(l.closed, max(l.raise(wall, s.lateness, n)-1, dawn))
			} else {
				l.closed = append(l.closed, arrival)
			}
		}
	}
	if sc.isReplay {
		for _, l := range h.of {
			l.release(never, len(sc.steps))
		}
	}
	for _, l := range h.of {
		for i, e := range l.ordered {
			e.position = i
		}
	}
	return h
}

func (l *log) receive(e *event, lateness instant) {
	if l.arrived = append(l.arrived, e); e.at < l.greatest-lateness {
		l.late++
	} else {
		l.waiting = slices.Insert(l.waiting, upTo(l.waiting, e.at), e)
	}
}

// raise moves the watermark by the rows that are not ahead of the wall clock, and returns it.
func (l *log) raise(wall, lateness instant, step int) instant {
	if n := upTo(l.waiting, wall); n > 0 {
		l.greatest = max(l.greatest, l.waiting[n-1].at)
	}
	l.release(l.greatest-lateness, step)
	return l.greatest - lateness
}

func (l *log) release(watermark instant, step int) {
	n := upTo(l.waiting, watermark)
	for _, e := range l.waiting[:n] {
		e.ordered = step
	}
	l.ordered, l.waiting = append(l.ordered, l.waiting[:n]...), l.waiting[n:]
}

// change applies a row to a table. Changes keep their order, so none is due before the one that it follows.
func (l *log) change(p push, step int) {
	e := &event{row: p.row, arrived: step, ordered: step}
	if t, hasTime := p.row[colTS].(instant); hasTime && p.source.isTimed {
		l.greatest = max(l.greatest, t)
	}
	if e.at = l.greatest; len(l.ordered) > 0 {
		e.table = slices.Clone(l.ordered[len(l.ordered)-1].table)
	}
	old := slices.IndexFunc(e.table, func(r row) bool {
		if len(p.source.key) == 0 {
			return p.deletes && slices.Equal(r, p.row)
		}
		return !slices.ContainsFunc(p.source.key, func(c int) bool { return r[c] != p.row[c] })
	})
	if old >= 0 {
		e.table = slices.Delete(e.table, old, old+1)
	}
	if !p.deletes {
		e.table = append(e.table, p.row)
	}
	l.ordered = append(l.ordered, e)
}

// clock returns the last instant that a reader of some streams can evaluate after a step.
func (h *history) clock(streams []*source, step int) instant {
	if len(streams) == 0 {
		return h.arrival[step]
	}
	clock := never
	for _, s := range streams {
		clock = min(clock, h.of[s].closed[step])
	}
	return clock
}

// extent returns the first and last instants of a replay, in event time or in arrival time.
func (h *history) extent(isTimed bool) (first, last instant) {
	first, last = never, dawn
	for s, l := range h.of {
		if s.isTimed == isTimed && (isTimed || !s.isTable) && len(l.ordered) > 0 {
			first, last = min(first, l.ordered[0].at), max(last, l.ordered[len(l.ordered)-1].at)
		}
	}
	if first == never {
		first, last = start, start
	}
	if h.until != never {
		last = h.until
	}
	return first, last
}
