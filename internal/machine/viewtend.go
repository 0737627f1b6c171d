package machine

import (
	"slices"
	"strings"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/views"
)

// The wait before a failed view is restarted doubles with each failure in a row.
const (
	firstBackOff  = int64(time.Second)
	lastBackOff   = int64(5 * time.Minute)
	forgivenAfter = int64(time.Hour) // with no failure
)

// mayResume reports whether a failed view can go on from now with the results that it has. A relation cannot:
// its later changes would not fit those before.
func mayResume(v *view) bool { return v.query.IsStream && v.query.View.Live }

// restartAt returns when auto_restart is to restart a view that has failed, or 0.
func (m *Machine) restartAt(v *view) int64 {
	if v.State != views.Failed || !v.query.View.AutoRestart || m.views.archive == nil || !mayResume(v) && m.wouldLose(v, nil) != "" {
		return 0
	}
	return v.failedAt + min(firstBackOff<<min(v.failures-1, 16), lastBackOff)
}

// RestartViews does what auto_restart calls for, and returns the names of the views that it restarted: those that an
// earlier process started, and those that have failed and waited long enough. Call it a few times a second.
func (m *Machine) RestartViews() (names []string, err error) {
	m.Tick() // what the history retains depends on the time
	m.defining.Lock()
	defer m.defining.Unlock()
	e := catalog.Edit{Verb: catalog.Restart}
	for _, v := range m.dueViews() {
		names, e.Text = append(names, v.Name), append(e.Text, catalog.AlterView(v.Name, catalog.Rebuild)...)
	}
	if names != nil {
		_, err = m.editHeld(e)
	}
	return names, err
}

func (m *Machine) dueViews() (due []*catalog.Query) {
	m.mu.Lock()
	defer m.mu.Unlock()
	isDue := func(v *view) bool {
		at := m.restartAt(v)
		v.isOld = v.isOld && v.query.View.AutoRestart && !v.paused && v.State != views.Failed
		return at != 0 && at <= m.now || v.isOld
	}
	var candidates []*view
	for _, v := range m.views.byName {
		if isDue(v) {
			candidates = append(candidates, v)
		}
	}
	if candidates == nil {
		return nil
	}
	// A rebuild spreads to the views that read the one rebuilt, and must cost none of them its results either.
	needed := map[*catalog.Query]bool{}
	var need func(q *catalog.Query)
	need = func(q *catalog.Query) {
		needed[q] = true
		for _, input := range q.Reads {
			need(input)
		}
	}
	for _, v := range m.views.byName {
		if v.State != views.Failed && m.wouldLose(v, nil) != "" {
			need(v.query)
		}
	}
	for _, v := range candidates {
		if needed[v.query] {
			v.isOld = false
		} else {
			due = append(due, v.query)
		}
	}
	slices.SortFunc(due, func(a, b *catalog.Query) int { return strings.Compare(a.Name, b.Name) })
	return due
}

// SweepViews frees the stored results and the changes of state that are past their retention. Rows flow on meanwhile.
func (m *Machine) SweepViews() error {
	if m.views.archive == nil {
		return nil
	}
	m.mu.Lock()
	now, saved := m.now, m.saves.last.place.next // no later command has an earlier tick
	if m.options.Volatile && !m.cohorts.anyLags() {
		saved = m.place.next
	}
	m.views.archive.Unpin(saved)
	m.mu.Unlock()
	return m.views.archive.Sweep(now, now-int64(m.Limits().ViewHistory))
}
