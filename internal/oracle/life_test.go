package oracle

import (
	"maps"
	"sort"
)

// A life is one query or instance, from the step that registers it to the step that removes or replaces it.
type life struct {
	history *history
	query   *query
	instance
	born, died  int
	first, last instant
	streams     []*source
	seen        map[*scan][]*event // the rows of each stream that its window may hold
}

// A registry follows a scenario's registrations.
type registry struct {
	history *history
	lives   []*life // in the order of their births
	defined map[*query]int
	alive   map[*query]map[string]*life
}

// lives returns every life of a history.
func (h *history) lives() []*life {
	r := registry{history: h, defined: map[*query]int{}, alive: map[*query]map[string]*life{}}
	for n, s := range h.steps {
		switch s := s.(type) {
		case define:
			if r.defined[s.query], r.alive[s.query] = n, map[string]*life{}; len(s.query.params) == 0 {
				r.begin(s.query, instance{}, n)
			}
		case put:
			for _, in := range s.instances {
				if old := r.alive[s.query][in.id]; old == nil || !maps.Equal(old.params, in.params) {
					r.end(s.query, in.id, n)
					r.begin(s.query, in, n)
				}
			}
		case remove:
			r.end(s.query, s.id, n)
		case drop:
			for id := range r.alive[s.query] {
				r.end(s.query, id, n)
			}
		}
	}
	return r.lives
}

func (r *registry) begin(q *query, in instance, step int) {
	h := r.history
	l := &life{history: h, query: q, instance: in, born: step, died: len(h.steps), seen: map[*scan][]*event{}}
	for _, s := range q.body.scans() {
		if !s.source.isTable {
			l.streams, l.seen[s] = append(l.streams, s.source), r.visible(l, s)
		}
	}
	if h.isReplay {
		l.first, l.last = h.extent(len(l.streams) == 0 || l.streams[0].isTimed)
	} else {
		l.first, l.last = h.clock(l.streams, step)+1, h.clock(l.streams, l.died-1)
	}
	r.lives, r.alive[q][in.id] = append(r.lives, l), l
}

func (r *registry) end(q *query, id string, step int) {
	if l := r.alive[q][id]; l != nil {
		l.died, l.last = step, r.history.clock(l.streams, step)
		delete(r.alive[q], id)
	}
}

// visible returns the rows that a new life's window may hold: those put in order since the window began to stand.
// A template's bounded windows stand from its definition. One whose length is a parameter stands for as long as
// some instance has that length. Every other window starts empty.
func (r *registry) visible(l *life, s *scan) []*event {
	since := l.born
	switch w := s.window; {
	case w == nil || !w.isBounded():
	case !w.hasParams():
		since = r.defined[l.query]
	default:
		rows, span := w.limits(&moment{life: l})
		for _, other := range r.alive[l.query] {
			if otherRows, otherSpan := w.limits(&moment{life: other}); rows == otherRows && span == otherSpan {
				return other.seen[s]
			}
		}
	}
	events := r.history.of[s.source].ordered
	return events[sort.Search(len(events), func(i int) bool { return events[i].ordered > since }):]
}

// drivingRows returns the rows that a row-by-row query runs.
func (l *life) drivingRows() []*event {
	driver := l.query.driver()
	if !l.query.isPlain() {
		return l.seen[driver][:upTo(l.seen[driver], l.last)]
	}
	return only(l.history.of[driver.source].arrived, func(e *event) bool {
		return e.arrived > l.born && e.arrived < l.died && e.at <= l.history.until
	})
}

// takesEffect returns the instant of an event for this reader. A table's change that is overdue takes the current one.
func (l *life) takesEffect(s *source, e *event) instant {
	switch {
	case !s.isTable:
		return e.at
	case l.history.isReplay:
		return max(e.at, l.first)
	}
	return max(e.at, l.first, l.history.clock(l.streams, e.arrived)+1)
}

// table returns what a table holds. A plain filter sees it as it stood when the driving row arrived.
func (m *moment) table(s *source) []row {
	changes, isPlain := m.history.of[s].ordered, m.query.isPlain()
	applied := sort.Search(len(changes), func(i int) bool {
		if isPlain {
			return changes[i].arrived > m.driving.arrived
		}
		return m.takesEffect(s, changes[i]) > m.at
	})
	if applied == 0 {
		return nil
	}
	return changes[applied-1].table
}
