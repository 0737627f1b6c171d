package oracle

import (
	"maps"
	"slices"
)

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
					if old != nil {
						old.isReplaced = true
					}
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
	l := &life{
		history: h, query: q, instance: in, defined: r.defined[q], born: step, died: len(h.steps),
		streams: q.streams(), isPlain: q.isPlain(), since: map[*scan]int{}, named: map[*query]*life{},
	}
	for _, s := range q.scans {
		if l.since[s] = r.standsSince(l, s); s.isNamed() {
			l.named[s.query] = r.alive[s.query][""]
		}
	}
	if h.isReplay {
		l.first, l.last = h.extent(len(l.streams) == 0 || l.streams[0].isTimed)
		l.runOn()
	} else {
		l.first, l.last = l.firstInService(), h.clock(l.streams, l.died-1)
	}
	r.lives, r.alive[q][in.id] = append(r.lives, l), l
}

func (r *registry) end(q *query, id string, step int) {
	if l := r.alive[q][id]; l != nil {
		l.died, l.last = step, r.history.clock(l.streams, step)
		delete(r.alive[q], id)
	}
}

// standsSince returns the step after which a new life's window takes in rows. A materialized window has always stood,
// and a template's bounded windows stand from its definition. One whose length is a parameter stands for as long as
// some instance has that length. Every other window starts empty.
func (r *registry) standsSince(l *life, s *scan) int {
	switch w := s.window; {
	case w != nil && w.isStored:
		return -1
	case w == nil || !w.isBounded():
	case w.lengths(l.params) == "":
		return l.defined
	default:
		for _, other := range r.alive[l.query] {
			if w.lengths(other.params) == w.lengths(l.params) {
				return other.since[s]
			}
		}
	}
	return l.born
}

// firstInService returns the clock at registration. A clock on event time starts only with the first row of its streams.
func (l *life) firstInService() instant {
	first := l.history.clock(l.streams, l.born) + 1
	if !slices.ContainsFunc(l.streams, func(s *source) bool { return s.isTimed }) {
		return first
	}
	earliest := never
	for _, s := range l.streams {
		if events := l.history.of[s].ordered; len(events) > 0 {
			earliest = min(earliest, events[0].at)
		}
	}
	return max(first, earliest)
}

// runOn takes the end of a replay to the next boundary of each SLIDE window that feeds the query.
func (l *life) runOn() {
	if end := l.last; l.history.until == never {
		for _, s := range slides(l.query.feeds()) {
			slide := l.duration(s.window.slide, 0)
			l.last = max(l.last, end-end%slide+slide)
		}
	}
}
