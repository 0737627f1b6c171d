package oracle

import "slices"

// isOpen reports whether the model does not say what a life gives. The invariant must hold even so.
func (l *life) isOpen() bool {
	_, mayExpire := l.params[expires]
	if l.isPlain && mayExpire && l.streams[0].isTimed {
		return true // a row that is out of order may come before or after the retirement
	}
	if l.isPlain && !isLookup(l.query) {
		return true
	}
	for _, named := range l.named {
		if named.isOpen() || l.history.hasInput(named.born, l.born) && !named.isSeenLateBy(l) {
			return true
		}
	}
	return l.query.mayBePlain() || l.history.hasInput(l.defined, l.born) && l.query.hasOpenPast(mayExpire)
}

// isLookup reports whether a plain filter does no more than look rows up in its tables. One that has a subquery
// over them, or pads them before it looks, is a plain filter by the language but waits for its clock in the engine.
func isLookup(q *query) bool {
	arm := q.arms[0]
	for j, isJoin := arm.from.(*join); isJoin; j, isJoin = j.left.(*join) {
		_, followsJoin := j.left.(*join)
		isOuter := j.kind == leftJoin || j.kind == rightJoin || j.kind == fullJoin
		if isOuter && !slices.Contains(itemsOf(j.left), arm.driver) && (j.right != arm.driver || followsJoin) {
			return false
		}
	}
	return len(itemsOf(arm.from)) == len(q.scans)
}

// isSeenLateBy reports whether the model knows what a reader that is registered later gets from a named query.
// The engine runs the query again for its readers. For a later one it starts afresh what the query keeps besides its
// windows, so that reader may get other rows than the query's own results. Nor are a relation's past contents
// kept for a reader whose clock is behind.
func (l *life) isSeenLateBy(reader *life) bool {
	if q := l.query; q.isStream() {
		return len(q.arms) == 1 && len(q.scans) == 1 && q.isLocal() && len(q.lookBacks) == 0
	}
	return l.query.isLocal() && len(l.streams) == len(reader.streams)
}

// hasOpenPast reports whether the language leaves open what a later instance of a template sees. Nothing says that
// the stream of a subquery stands, or a previous whose length is a parameter, or when a retired instance lets go of its window.
func (q *query) hasOpenPast(mayExpire bool) bool {
	return slices.ContainsFunc(q.lookBacks, func(e previous) bool {
		_, isParam := e.within.(param)
		// Under a window that starts empty, it passes on the rows that were in order, but not yet evaluated, at the start.
		w, drives := e.item.window, slices.ContainsFunc(q.arms, func(arm *selection) bool { return arm.driver == e.item })
		return isParam || !drives && (w == nil || !w.isBounded() || w.lengths(nil) != "")
	}) || slices.ContainsFunc(q.scans, func(s *scan) bool {
		return s.query != nil && !s.isNamed() && s.isStream() ||
			s.window != nil && s.window.lengths(nil) != "" && (mayExpire || q.isOnce)
	})
}

// hasInput reports whether any row or tick comes between two steps.
func (sc *scenario) hasInput(from, to int) bool {
	return slices.ContainsFunc(sc.steps[from:to], func(s step) bool { return about(s) == nil })
}
