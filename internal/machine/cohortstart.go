package machine

import (
	"math"
	"slices"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// A start tells cohorts apart: the queries of one command that have the same share one.
type start struct {
	birth  uint64  // the position of the command
	from   int64   // rows of the history before this instant are left out
	closes bool    // it ends at its birth
	host   *cohort // see [Machine.lodgeWith]
}

const allHistory = math.MinInt64

// lodge adds a query to the engine where it belongs. A view starts from the earliest history even when it replaces
// another, and with live: false it stops where that now ends.
func (m *Machine) lodge(q *catalog.Query, p *plan.Query) error {
	if m.log == nil {
		return m.engine.AddQuery(p)
	}
	from, s := q.From, start{birth: m.place.at, from: allHistory}
	h, replaces := m.heirs[q]
	switch {
	case q.View != nil:
		from.Kind, s.closes = rulefile.FromEarliest, !q.View.Live
	case replaces:
		from.Kind = rulefile.FromWarm
	case from.Kind == rulefile.FromTime:
		s.from = from.Time
	}
	warm, hasHistory := from.Kind == rulefile.FromWarm, slices.ContainsFunc(q.Sources, m.hasHistory)
	host, isWhole := m.hostOf(q)
	home := m.engine
	if host != nil {
		home = host.engine
	}
	resumes := h.bookmark.IsIn(home) && (host == nil || host.isLive()) && !engine.NeedsWarmth(p, true)
	if !resumes && h.bookmark != nil {
		h.bookmark.Close()
		h.bookmark = nil
		m.heirs[q] = h
	}
	switch {
	case s.closes, hasHistory && from.Kind != rulefile.FromNow && (!warm || engine.NeedsWarmth(p, resumes)):
		return m.lodgeInPast(s, q, p, warm)
	case host != nil && isWhole:
		return h.bookmark.Resume(func() error { return m.lodgeWith(host, q, p) })
	case host != nil && hasHistory:
		return m.lodgeInPast(start{birth: m.place.at, from: allHistory}, q, p, true)
	}
	return h.bookmark.Resume(func() error { return m.engine.AddQuery(p) })
}

func (m *Machine) hasHistory(s plan.Source) (has bool) {
	if stream, isStream := s.(*plan.Stream); isStream {
		if stream.Finite {
			return true
		}
		_, has = m.historyStart(m.catalog.Source(stream.Name))
	}
	return has
}

// hostOf returns a cohort that holds the state of a query that q names, if there is one,
// and whether it has all the queries and windows that q is to see as they stand.
func (m *Machine) hostOf(q *catalog.Query) (host *cohort, isWhole bool) {
	isWhole = true
	for _, input := range q.Reads {
		member := m.cohorts.members[input.Name]
		switch {
		case !input.HasState():
		case member == nil:
			isWhole = false
		case host == nil:
			host = member.cohort.host()
		default:
			isWhole = isWhole && host == member.cohort.host()
		}
	}
	if host == nil || host.frozen || host.lag != nil && host.lag.closes {
		return host, false
	}
	return host, isWhole && !slices.ContainsFunc(q.Windows, func(w *catalog.Window) bool { return !host.engine.HasWindow(w.Plan) })
}

func (c *cohort) host() *cohort {
	if c.lag != nil && c.lag.host != nil {
		return c.lag.host
	}
	return c
}

// forming returns the cohort that the command in hand has begun for a start, or begins one.
func (m *Machine) forming(s start) (c *cohort, isNew bool) {
	for _, c := range slices.Backward(m.cohorts.all) {
		if c.lag != nil && c.lag.start == s {
			return c, false
		}
	}
	c = m.newCohort()
	c.lag = &lag{start: s, next: s.birth, volume: m.place.volume, streams: map[*plan.Stream]uint64{}, tables: map[*plan.Table]bool{}}
	return c, true
}

// lodgeInPast adds a query to a cohort that starts where the history does. If it is warm, it is muted until now.
func (m *Machine) lodgeInPast(s start, q *catalog.Query, p *plan.Query, warm bool) error {
	for _, view := range m.recitedViews(q) {
		m.complete(view)
	}
	c, isNew := m.forming(s)
	if isNew {
		if s.closes {
			c.engine.ExpectClose()
		}
		c.engine.SetInPast(true)
		m.postpone(c, func() { m.bear(c) })
	}
	for _, source := range q.Sources {
		if c.engine.Has(source) {
			continue
		}
		switch source := source.(type) {
		case *plan.Table:
			c.engine.CopySource(m.engine, source)
			c.lag.tables[source] = true
		case *plan.Stream:
			if err := c.engine.AddStream(source); err != nil {
				return err
			}
			if c.lag.marks = append(c.lag.marks, m.engine.Mark(source)); source.Finite {
				r := m.newRecital(source)
				c.lag.recitals, c.lag.hasHistory = append(c.lag.recitals, r), c.lag.hasHistory || !r.Ended()
				continue
			}
			first, has := m.historyStart(m.catalog.Source(source.Name))
			c.lag.streams[source], c.lag.next, c.lag.hasHistory = first, min(c.lag.next, first), c.lag.hasHistory || has
		}
	}
	if err := m.admit(c, q, p); err != nil || !warm {
		return err
	}
	m.cohorts.members[q.Name].warming = true
	c.engine.Mute(q.Name, nil)
	return nil
}

// lodgeWith adds a query that starts now to the cohort of the queries that it reads. If that lags, it is not at now
// yet. The query then waits in a guest: a cohort that gets no input, and holds its sources as they stand.
func (m *Machine) lodgeWith(host *cohort, q *catalog.Query, p *plan.Query) error {
	c := host
	if host.lag != nil {
		var isNew bool
		if c, isNew = m.forming(start{birth: m.place.at, host: host}); isNew {
			m.postpone(host, func() { m.receive(host, c) })
		}
	}
	for _, source := range q.Sources {
		c.engine.CopySource(m.engine, source)
		if t, isTable := source.(*plan.Table); isTable && host.lag != nil {
			host.lag.tables[t] = true
		}
	}
	return m.admit(c, q, p)
}

// admit adds a query, and the windows that it reads, to a cohort that has its sources.
func (m *Machine) admit(c *cohort, q *catalog.Query, p *plan.Query) error {
	c.untidy = true // in case it is refused
	for _, w := range q.Windows {
		if !c.engine.HasWindow(w.Plan) {
			if err := c.engine.AddWindow(w.Plan); err != nil {
				return err
			}
		}
	}
	if err := c.engine.AddQuery(p); err != nil {
		return err
	}
	m.cohorts.enrol(c, &member{Query: q, plan: p})
	return nil
}

func (cs *cohorts) enrol(c *cohort, q *member) {
	if cs.members == nil {
		cs.members = map[string]*member{}
	}
	q.cohort, c.members, c.stirred, cs.members[q.Name] = c, append(c.members, q), true, q
}

// receive moves the members of a guest to its host, which has got as far as their birth.
func (m *Machine) receive(host, guest *cohort) {
	for _, q := range guest.members {
		if q.cohort != guest {
			continue
		}
		for _, s := range q.Sources {
			if stream, isStream := s.(*plan.Stream); isStream && !host.engine.Has(s) {
				host.lag.streams[stream] = guest.lag.birth
			}
			host.engine.CopySource(guest.engine, s)
		}
		if err := host.engine.CopyQuery(guest.engine, q.plan); err != nil {
			panic(err) // the guest took the same plan, over the same sources and windows
		}
		host.engine.Inherit(q.Name, guest.engine.Bequeath(q.Name, func([]byte) bool { return true }))
		_ = guest.engine.RemoveQuery(q.Name) // it is there
		m.cohorts.enrol(host, q)
	}
	guest.untidy = true
}
