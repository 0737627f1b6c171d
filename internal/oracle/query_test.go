package oracle

import (
	"fmt"
	"maps"
	"slices"
)

type operator string

const (
	istream operator = "ISTREAM"
	dstream operator = "DSTREAM"
	rstream operator = "RSTREAM"
)

// A query is a relation, with or without a stream operator.
type query struct {
	name     string
	operator operator
	body     relation
	params   []paramSpec // a template's
}

func (q *query) String() string {
	if q.operator == "" {
		return q.body.String()
	}
	return fmt.Sprintf("%s(%v)", q.operator, q.body)
}

// driver returns the item that drives a row-by-row query, or nil for any other query.
func (q *query) driver() *scan {
	bare := only(q.body.scans(), (*scan).isBare)
	if q.operator != "" || len(bare) != 1 {
		return nil
	}
	return bare[0]
}

// isPlain reports whether q is a plain filter, which waits for no clock.
func (q *query) isPlain() bool {
	driver := q.driver()
	return driver != nil && !slices.ContainsFunc(q.body.scans(), func(s *scan) bool {
		return s != driver && (!s.source.isTable || s.source.isTimed)
	})
}

type result struct {
	at      instant
	removed bool
	row     row
}

func (r result) String() string { return fmt.Sprintf("%v %c%v", r.at, "+-"[rank(r.removed)], r.row) }

func (r result) equals(other result) bool {
	return r.at == other.at && r.removed == other.removed && slices.Equal(r.row, other.row)
}

// results returns, in order, what a query or an instance gives at the instants that are wanted.
func (l *life) results(wanted func(instant) bool) (results []result) {
	emit := func(at instant, removed bool, rows []row) {
		for _, r := range rows {
			results = append(results, result{at, removed, r})
		}
	}
	if l.query.driver() != nil {
		for _, e := range l.drivingRows() {
			if wanted(e.at) {
				emit(e.at, false, sorted(l.query.body.rows(&moment{l, e.at, e})))
			}
		}
		return results
	}
	for _, t := range l.instants(wanted) {
		if l.query.operator == rstream {
			if l.hasNews(t) {
				emit(t, false, sorted(l.rowsAt(t)))
			}
			continue
		}
		before, after := l.rowsAt(t-1), l.rowsAt(t)
		if l.query.operator != istream {
			emit(t, l.query.operator != dstream, minus(before, after))
		}
		if l.query.operator != dstream {
			emit(t, false, minus(after, before))
		}
	}
	return results
}

func (l *life) rowsAt(t instant) []row {
	if t < l.first {
		return nil
	}
	return l.query.body.rows(&moment{life: l, at: t})
}

// instants returns the wanted instants of a life at which anything might happen.
func (l *life) instants(wanted func(instant) bool) []instant {
	set := map[instant]bool{}
	add := func(t instant) {
		if t >= l.first && t <= l.last && wanted(t) {
			set[t] = true
		}
	}
	add(l.first)
	for _, s := range l.query.body.scans() {
		span := never
		if s.window != nil {
			_, span = s.window.limits(&moment{life: l})
		}
		for _, e := range l.history.of[s.source].ordered {
			add(l.takesEffect(s.source, e))
			add(e.at + span)
		}
	}
	return slices.Sorted(maps.Keys(set))
}

// hasNews reports whether RSTREAM is triggered: a stream gets a row, or a table has a net change.
func (l *life) hasNews(t instant) bool {
	return slices.ContainsFunc(l.query.body.scans(), func(s *scan) bool {
		if events := l.history.of[s.source].ordered; !s.source.isTable {
			return upTo(events, t) > upTo(events, t-1)
		}
		before, after := (&moment{life: l, at: t - 1}).table(s.source), (&moment{life: l, at: t}).table(s.source)
		return len(minus(before, after))+len(minus(after, before)) > 0
	})
}
