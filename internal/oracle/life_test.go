package oracle

import (
	"sort"
	"time"
)

// A life is one query or instance, from the step that registers it to the step that removes or replaces it.
type life struct {
	history *history
	query   *query
	instance
	defined, born, died int // steps; the first is its template's
	first, last         instant
	streams             []*source
	isPlain, isReplaced bool
	since               map[*scan]int    // the step after which each item takes in rows
	named               map[*query]*life // the queries that it reads

	// What has been worked out already.
	parts  map[*query]*life
	all    []result
	events []*event
}

// duration returns the value of a length of time, which may be absent.
func (l *life) duration(e expr, otherwise instant) instant {
	if e == nil {
		return otherwise
	}
	return instant(e.eval(&moment{life: l}, nil).(time.Duration))
}

// part returns the life of a named query, or of a subquery that is a stream. It runs as far as its reader.
func (l *life) part(q *query) *life {
	if l.parts[q] == nil {
		p := *l
		if q.name != "" {
			p = *l.named[q]
		}
		p.query, p.last, p.isPlain, p.parts, p.all, p.events = q, l.last, false, nil, nil, nil
		if l.parts == nil {
			l.parts = map[*query]*life{}
		}
		l.parts[q] = &p
	}
	return l.parts[q]
}

func (l *life) allResults() []result {
	if l.all == nil {
		l.all = append([]result{}, l.results(always)...)
	}
	return l.all
}

// stream returns all the rows of an item's stream, in order. A named query's result counts as put in order
// when its driving row was. A subquery's are never too early to be seen.
func (l *life) stream(s *scan) []*event {
	if s.source != nil {
		return l.history.of[s.source].ordered
	}
	p := l.part(s.query)
	for _, r := range p.allResults()[len(p.events):] {
		e := &event{row: r.row, at: r.at, ordered: len(l.history.steps), position: len(p.events)}
		if s.isNamed() && r.driving != nil {
			e.ordered = r.driving.ordered
		}
		p.events = append(p.events, e)
	}
	return p.events
}

// seen returns the rows of an item's stream that its window may hold, after any delay.
func (l *life) seen(s *scan) []*event {
	events, isNew := l.stream(s), func(e *event) bool { return e.ordered > l.since[s] }
	if s.source != nil {
		events = events[sort.Search(len(events), func(i int) bool { return isNew(events[i]) }):]
	} else {
		events = only(events, isNew)
	}
	if s.delay == nil {
		return events
	}
	delayed := make([]*event, len(events))
	for i, e := range events {
		delayed[i] = &event{row: e.row, at: e.at + l.duration(s.delay, 0), ordered: e.ordered, position: e.position}
	}
	return delayed
}

// drivingRows returns the rows that a row-by-row query runs.
func (l *life) drivingRows(driver *scan) []*event {
	if !l.isPlain {
		events := l.seen(driver)
		return events[upTo(events, l.first-1):upTo(events, max(l.last, l.first-1))]
	}
	return only(l.history.of[driver.source].arrived, func(e *event) bool {
		return e.arrived > l.born && e.arrived < l.died && e.at <= l.history.until
	})
}

// takesEffect returns the instant of a table's change for this reader. One that is overdue takes the current instant.
func (l *life) takesEffect(e *event) instant {
	if l.history.isReplay {
		return max(e.at, l.first)
	}
	return max(e.at, l.first, l.history.clock(l.streams, e.arrived)+1)
}

// table returns what a table holds. A plain filter sees it as it stood when the driving row arrived.
func (m *moment) table(s *source) []row {
	changes := m.history.of[s].ordered
	applied := sort.Search(len(changes), func(i int) bool {
		if m.isPlain {
			return changes[i].arrived > m.driving.arrived
		}
		return m.takesEffect(changes[i]) > m.at
	})
	if applied == 0 {
		return nil
	}
	return changes[applied-1].table
}
