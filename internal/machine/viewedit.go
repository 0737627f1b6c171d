package machine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/views"
	"github.com/eddyq/eddyq/queries/plan"
)

// What an edit does to views. Whatever calls for a rewrite, the catalog has made it a succession: the old query goes,
// the new one starts from the earliest history on a new tape, and readers see the old tape until that has caught up.

// checkViews refuses an edit that asks of a view what it cannot do. It changes nothing.
func (m *Machine) checkViews(e *catalog.Edit, ch *catalog.Change) error {
	for _, a := range ch.Alters {
		if a.Action == catalog.Pause && m.views.archive == nil {
			return errors.New("a view can be paused only where its results can be stored")
		}
		v := m.views.named(a.View)
		if v == nil || a.Action == catalog.Rebuild || v.State != views.Failed && v.State != views.Completed || replaces(ch, v) {
			continue
		}
		return &catalog.Refusal{Cause: catalog.ErrConflict, At: a.At,
			Message: fmt.Sprintf("the view %q is %s, so it cannot be paused or resumed: rebuild it", v.query.Name, v.State)}
	}
	if e.Verb == catalog.Reload || isForced(e, ch) {
		return nil
	}
	for _, s := range ch.Successions {
		v := m.rewritten(s)
		if v == nil || truncated(ch, s.New) != "" || !asksFor(ch, s.New) || e.Verb == catalog.Restart && v.State == views.Failed {
			continue
		}
		if stream := m.wouldLose(v, ch); stream != "" {
			return &catalog.Refusal{Cause: catalog.ErrConflict, Message: loss(v, stream)}
		}
	}
	return nil
}

// rewritten returns the view that a succession rewrites, or nil.
func (m *Machine) rewritten(s catalog.Succession) *view {
	if s.New == s.Old || s.New.View == nil {
		return nil
	}
	return m.views.named(s.Old.Name)
}

func replaces(ch *catalog.Change, v *view) bool {
	return slices.Contains(ch.Gone.Queries, v.query)
}

func isForced(e *catalog.Edit, ch *catalog.Change) bool {
	return e.Force || slices.ContainsFunc(ch.Alters, func(a catalog.Alter) bool { return a.Force })
}

func rebuilds(ch *catalog.Change, q *catalog.Query) bool {
	return slices.ContainsFunc(ch.Alters, func(a catalog.Alter) bool { return a.Action == catalog.Rebuild && strings.EqualFold(a.View, q.Name) })
}

// asksFor reports whether an edit itself rebuilds or redefines a view, or one that it reads.
func asksFor(ch *catalog.Change, q *catalog.Query) bool {
	return q.View != nil && (ch.States(q.Name) || rebuilds(ch, q)) ||
		slices.ContainsFunc(q.Reads, func(input *catalog.Query) bool { return asksFor(ch, input) })
}

// truncated returns the name of a stream of q's that a change truncates, or "".
func truncated(ch *catalog.Change, q *catalog.Query) string {
	for _, s := range ch.Truncated {
		if slices.Contains(streamsOf(q), strings.ToLower(s.Name)) {
			return s.Name
		}
	}
	for _, input := range q.Reads { // an outcome hides its view's streams
		if stream := truncated(ch, input); stream != "" {
			return stream
		}
	}
	return ""
}

// wouldLose returns a stream whose history lacks rows that a view's stored results may have come from, or "".
func (m *Machine) wouldLose(v *view, ch *catalog.Change) string {
	retain := v.query.View.Retain
	if v.query.View.Topic || v.tape.Count+v.shown.Count == 0 {
		return ""
	}
	for _, stream := range streamsOf(v.query) {
		// The results of the rows that have gone were stored by the time that the last of those came, or the tape began.
		cut := m.cutAt(stream, ch)
		if cut > v.trimmed[stream] && (retain == 0 || m.now-max(cut, v.began) < retain) {
			if view := m.catalog.OutcomeOwner(stream); view != nil {
				return view.Name
			}
			return m.catalog.Source(stream).Name
		}
	}
	return ""
}

func loss(v *view, stream string) string {
	return fmt.Sprintf("rewriting the view %q would lose stored results, as the stream %q no longer retains all the rows that they came from: "+
		"to go ahead, use ALTER VIEW … REBUILD FORCE, or force=true", v.query.Name, stream)
}

// streamsOf returns the folded names of the streams that a query reads, directly or not.
func streamsOf(q *catalog.Query) (names []string) {
	for _, s := range q.Sources {
		if stream, ok := s.(*plan.Stream); ok {
			names = append(names, strings.ToLower(stream.Name))
		}
	}
	return names
}

// cutAt returns when the last row came that retention has taken from a stream's history, or will have taken
// once a change is made. It is 0 if there is none. The change may be nil.
func (m *Machine) cutAt(stream string, ch *catalog.Change) int64 {
	if view := m.catalog.OutcomeOwner(stream); view != nil {
		return m.recitalCut(view, ch)
	}
	h := &m.ledgers.of(stream).history
	if m.trim(h, m.catalog.Source(stream)); ch == nil {
		return h.cutAt
	}
	if ch.Drops(stream) {
		return m.now
	}
	for _, next := range slices.Concat(ch.Added.Sources, ch.Renewed) {
		if next.Stream != nil && strings.EqualFold(next.Name, stream) {
			h = &history{stretches: slices.Clone(h.stretches), bytes: h.bytes, cutAt: h.cutAt}
			m.trim(h, next)
		}
	}
	return h.cutAt
}

// restartViews readies the views whose queries a change is about to replace.
func (m *Machine) restartViews(e *catalog.Edit, ch *catalog.Change) {
	for _, s := range ch.Successions {
		if v := m.rewritten(s); v != nil {
			m.restartView(v, s.New, e, ch)
		}
	}
}

// restartView hands a view to the query that is to take over from its present one.
func (m *Machine) restartView(v *view, next *catalog.Query, e *catalog.Edit, ch *catalog.Change) {
	if v.paused && rebuilds(ch, next) {
		v.paused = false
		m.settle(v)
	}
	m.freeze(v)
	reason, stream := restartReason(next, e, ch), m.wouldLose(v, ch)
	mayLose := stream == "" || isForced(e, ch) || truncated(ch, next) != ""
	resumes := e.Verb == catalog.Restart && v.State == views.Failed && mayResume(v)
	if v.query, v.isOld = next, false; next.View.Topic && m.views.archive != nil {
		m.views.archive.Remove(next.Name)
	}
	switch {
	case mayLose:
		if v.isRewriting() {
			m.abandonRewrite(v)
		}
		m.startTape(v)
	case resumes:
		v.building, v.resuming, reason = true, true, reason+", from now on: the history is too short for a rebuild"
	default:
		m.failView(v, loss(v, stream))
		ch.Warnings = append(ch.Warnings, catalog.Problem{
			File: "the view " + next.Name, Warning: true, Message: "it is FAILED, and keeps its results", Hint: v.Reason,
		})
		return
	}
	m.setState(v, views.Restarted, reason)
}

func restartReason(q *catalog.Query, e *catalog.Edit, ch *catalog.Change) string {
	switch stream := truncated(ch, q); {
	case stream != "":
		return fmt.Sprintf("the stream %q was truncated", stream)
	case rebuilds(ch, q) && e.Verb == catalog.Restart:
		return "auto_restart"
	case rebuilds(ch, q):
		return "a rebuild was asked for"
	}
	return "its definition, or something that it reads, changed"
}

func (m *Machine) startTape(v *view) {
	if m.views.archive != nil {
		m.views.serial++
		v.tape, v.building, v.resuming = views.Tape{ID: m.views.serial}, true, false
		v.began, v.trimmed = m.now, nil
	}
}

// removeView is told of each query that is deleted.
func (m *Machine) removeView(name string) {
	vs := &m.views
	v := vs.named(name)
	if v == nil {
		return
	}
	delete(vs.byName, strings.ToLower(v.query.Name))
	clear(vs.byID)
	if vs.archive != nil {
		vs.archive.Remove(v.query.Name)
		m.discard(v.shown.Tape)
		m.discard(v.tape)
	}
	m.setState(v, views.Removed, "")
}

// startViews readies the views among some queries that are about to be added to the engine.
func (m *Machine) startViews(queries []*catalog.Query) {
	for _, q := range queries {
		if q.View == nil {
			continue
		}
		v := m.views.named(q.Name)
		if v == nil {
			v = &view{query: q}
			m.views.byName[strings.ToLower(q.Name)] = v
			m.startTape(v)
			v.shown.Tape = v.tape
			m.setState(v, views.Created, "")
		}
		if v.trimmed == nil {
			v.trimmed = map[string]int64{}
			for _, stream := range streamsOf(q) {
				v.trimmed[stream] = m.cutAt(stream, nil)
			}
		}
		if m.showView(v); v.State != views.Failed {
			m.settle(v)
		}
	}
}

// finishViews ends the building of the views among some queries that found little or no history.
func (m *Machine) finishViews(queries []*catalog.Query) {
	for _, q := range queries {
		if q.View != nil && !m.lags(q.Name) {
			m.viewCaughtUp(q)
		}
	}
}

// alterViews pauses and resumes views, and applies the settings that have changed in place.
func (m *Machine) alterViews(ch *catalog.Change) {
	for _, a := range ch.Alters {
		v := m.views.named(a.View)
		if pauses := a.Action == catalog.Pause; a.Action != catalog.Rebuild && v.paused != pauses && v.State != views.Failed {
			if pauses {
				m.freeze(v)
				m.warnOfReaders(v, ch)
			}
			v.paused = pauses
			m.settle(v)
			ch.NoteUpdate(v.query.Name)
		}
	}
	for _, name := range ch.Updated {
		if v := m.views.named(name); v != nil {
			m.showView(v)
		}
	}
}

// warnOfReaders is for a pause. The readers of a live view share its query, which has to run on.
func (m *Machine) warnOfReaders(v *view, ch *catalog.Change) {
	if v.query.View.Live && m.catalog.ReadBy(v.query.Name) > 0 {
		ch.Warnings = append(ch.Warnings, catalog.Problem{
			File: "the view " + v.query.Name, Warning: true, Message: "the queries and views that read it go on getting its results while it is paused",
			Hint: "pause those views too, to hold their results",
		})
	}
}
