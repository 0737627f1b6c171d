package oracle

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

type result struct {
	at      instant
	removed bool
	row     row
	driving *event // in the model, for a row-by-row query
}

func (r result) String() string { return fmt.Sprintf("%v %c%v", r.at, "+-"[rank(r.removed)], r.row) }

func (r result) equals(other result) bool {
	return r.at == other.at && r.removed == other.removed && slices.Equal(r.row, other.row)
}

func appendResults(results []result, at instant, removed bool, rows []row) []result {
	for _, r := range sorted(rows) {
		results = append(results, result{at: at, removed: removed, row: r})
	}
	return results
}

// results returns, in order, what a query or an instance gives at the instants that are wanted.
func (l *life) results(wanted func(instant) bool) (results []result) {
	needed := wanted
	if !l.query.isLocal() {
		needed = always
	}
	switch q := l.query; {
	case q.alert != nil:
		results = l.alerts()
	case len(q.arms) > 0:
		results = l.rowByRow(needed)
	default:
		results = l.changes(needed)
	}
	if l.query.throttle != nil {
		results = l.throttled(results)
	}
	if end, isSet := l.params[expires].(instant); isSet {
		results = only(results, func(r result) bool { return r.at < end })
	}
	if l.query.isOnce {
		results = results[:min(len(results), 1)]
	}
	return only(results, func(r result) bool { return wanted(r.at) })
}

func (l *life) rowByRow(wanted func(instant) bool) (results []result) {
	for _, arm := range l.query.arms {
		for _, e := range l.drivingRows(arm.driver) {
			if !wanted(e.at) {
				continue
			}
			for _, r := range sorted(arm.rows(&moment{life: l, at: e.at, driver: arm.driver, driving: e})) {
				results = append(results, result{at: e.at, row: r, driving: e})
			}
		}
	}
	if len(l.query.arms) > 1 {
		slices.SortStableFunc(results, func(a, b result) int { return cmp.Compare(a.at, b.at) })
	}
	return results
}

func (l *life) changes(wanted func(instant) bool) (results []result) {
	op := l.query.operator
	for _, t := range l.instants(wanted) {
		if op == rstream {
			if l.isTriggered(t) {
				results = appendResults(results, t, false, l.rowsAt(t))
			}
			continue
		}
		before, after := l.rowsAt(t-1), l.rowsAt(t)
		if op != istream {
			results = appendResults(results, t, op != dstream, minus(before, after))
		}
		if op != dstream {
			results = appendResults(results, t, false, minus(after, before))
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

// contents returns what a named relation holds for its readers. An alert holds the rows that are firing.
func (l *life) contents(t instant) []row {
	if l.query.alert == nil {
		return l.rowsAt(t)
	}
	var came, went []row
	for _, r := range l.allResults() {
		if r.at <= t && r.removed {
			went = append(went, r.row)
		} else if r.at <= t {
			came = append(came, r.row)
		}
	}
	return minus(came, went)
}

// held returns what a relation holds once an instant has closed. One that has retired holds nothing,
// and one that is to run once retires with its first row.
func (l *life) held(t instant) []row {
	if end, isSet := l.params[expires].(instant); isSet && end <= t || l.query.isOnce {
		return nil
	}
	return l.contents(t)
}

// retractions returns the removals with which a replaced instance of a relation takes back its rows.
func (l *life) retractions(wanted func(instant) bool) []result {
	if !l.isReplaced || l.query.isStream() || !wanted(l.last+1) {
		return nil
	}
	return appendResults(nil, l.last+1, true, l.held(l.last))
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
	for _, s := range l.query.scans {
		switch {
		case s.isStream():
			l.streamInstants(s, add)
		case s.source != nil:
			for _, e := range l.history.of[s.source].ordered {
				add(l.takesEffect(e))
			}
		case s.isNamed():
			for _, t := range l.part(s.query).instants(wanted) {
				add(t)
			}
		}
	}
	if h := l.query.alert; h != nil {
		for _, t := range slices.Collect(maps.Keys(set)) {
			add(t + l.duration(h.period, 0))
		}
	}
	return slices.Sorted(maps.Keys(set))
}

func (l *life) streamInstants(s *scan, add func(instant)) {
	w := cmp.Or(s.window, &window{})
	stay, delay := w.stay(l), l.duration(s.delay, 0)
	for _, e := range l.stream(s) {
		add(e.at)
		add(e.at + delay)
		add(e.at + stay)
	}
	if slide := l.duration(w.slide, 0); slide > 0 {
		for t := l.first - l.first%slide; t <= l.last; t += slide {
			add(t)
		}
	}
}

// isTriggered reports whether RSTREAM runs: at a boundary if there is a SLIDE, and else when something named has news.
func (l *life) isTriggered(t instant) bool {
	if all := slides(l.query.scans); len(all) > 0 {
		return t > l.first && slices.ContainsFunc(all, func(s *scan) bool { return t%l.duration(s.window.slide, 0) == 0 })
	}
	return slices.ContainsFunc(l.query.scans, func(s *scan) bool {
		switch {
		case s.source == nil && !s.isNamed():
			return false
		case s.isStream():
			events := l.stream(s)
			return slices.ContainsFunc(events[upTo(events, t-1):upTo(events, t)], func(e *event) bool {
				return e.ordered > l.defined || s.isNamed()
			})
		}
		var held [2][]row
		for i, at := range []instant{t - 1, t} {
			for _, one := range s.tuples(&moment{life: l, at: at}) {
				if at >= l.first { // what a query finds at its first instant is news to it
					held[i] = append(held[i], one.row)
				}
			}
		}
		return len(minus(held[0], held[1]))+len(minus(held[1], held[0])) > 0
	})
}
