package machine

import (
	"iter"
	"slices"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/stats"
	"github.com/eddyq/eddyq/queries/plan"
)

// A cohort is a further engine, for queries that start in the past. The main engine's clocks only go forward.
//
// It has its queries' streams and windows, and copies of their tables. At first it lags: it is fed from the log, a
// step at a time, while the main engine goes on. Once it has reached the end of the log it is live, and gets each
// command along with the main engine. So it gets every row once, in the order of the log:
//
//	history starts         birth                   it is live
//	     |──── replayed ─────|──── from the log ──────|──── as they come ───▶
//
// Its queries then move to the main engine as soon as they can (see [engine.Handover]), and it ends with the last.
type cohort struct {
	engine  *engine.Engine
	members []*member // each after those that it reads

	lag       *lag // nil once it is live
	frozen    bool // it was only to work through the history, and has
	replaying bool // it is being given what came before its birth
	untidy    bool // some members have gone
	stirred   bool // something has happened that may let a member move
}

// A member is a query in a cohort.
type member struct {
	*catalog.Query
	plan     *plan.Query
	cohort   *cohort // nil once it has gone
	warming  bool    // it is muted until its cohort's birth
	handover engine.Handover
}

// cohorts are all of a machine's.
type cohorts struct {
	all     []*cohort
	members map[string]*member
	ended   stats.Snapshot // the counters of those that have ended
	looked  int64          // when they were last reviewed
}

func (c *cohort) isLive() bool { return c.lag == nil && !c.frozen }

func (m *Machine) newCohort() *cohort {
	c := new(cohort)
	c.engine = engine.New(m.cohortOptions(c))
	m.cohorts.all = append(m.cohorts.all, c)
	return c
}

func (m *Machine) cohortOptions(c *cohort) engine.Options {
	o := m.engineOptions()
	o.Publish = func(results *engine.Results) {
		results.Replayed = c.replaying
		m.publish(results)
	}
	return o
}

// engineOf returns the engine that runs a query, by its exact name.
func (m *Machine) engineOf(query string) *engine.Engine {
	if q := m.cohorts.members[query]; q != nil {
		return q.cohort.engine
	}
	return m.engine
}

// enginesOf returns the engines in which a template's instances are to be changed: its own, and that of its twin.
// One that lags catches up first.
func (m *Machine) enginesOf(query string) []*engine.Engine {
	m.hurry(query)
	if q := m.cohorts.members[query]; q != nil && q.handover.HasTwin() {
		return []*engine.Engine{q.cohort.engine, m.engine}
	}
	return []*engine.Engine{m.engineOf(query)}
}

// engines yields the main engine, and then each cohort's.
func (m *Machine) engines() iter.Seq[*engine.Engine] {
	return func(yield func(*engine.Engine) bool) {
		for i, more := 0, yield(m.engine); more && i < len(m.cohorts.all); i++ {
			more = yield(m.cohorts.all[i].engine)
		}
	}
}

// isTwin reports whether q only shadows a query of a cohort.
func (m *Machine) isTwin(q *engine.Query) bool {
	member := m.cohorts.members[q.Name]
	return member != nil && member.cohort.engine.Query(q.Name) != q
}

// lags reports whether a query is still working through history.
func (m *Machine) lags(query string) bool {
	q := m.cohorts.members[query]
	return q != nil && q.cohort.lag != nil
}

// anyLags reports whether any cohort does.
func (cs *cohorts) anyLags() bool {
	return slices.ContainsFunc(cs.all, func(c *cohort) bool { return c.lag != nil })
}

func (cs *cohorts) tick(now int64) {
	for _, c := range cs.all {
		if c.isLive() {
			c.engine.Tick(now)
		}
	}
}

// push gives a stream's rows to the live cohorts, and reports whether a query that waits for it has missed a late one.
func (cs *cohorts) push(s *plan.Stream, rows *column.Batch) (missed bool) {
	for _, c := range cs.all {
		if c.isLive() && c.engine.Has(s) {
			missed, c.stirred = c.engine.Push(s, rows).Missed || missed, true
		}
	}
	return missed
}

func (cs *cohorts) advance(s *plan.Stream, to int64) {
	for _, c := range cs.all {
		if c.isLive() && c.engine.Has(s) {
			c.engine.Advance(s, to)
			c.stirred = true
		}
	}
}

// changeTable changes a table in every engine that has it. A cohort that lags makes the change when it gets this far.
func (m *Machine) changeTable(t *plan.Table, rows *column.Batch, deletes []bool) engine.Receipt {
	var kept *column.Batch
	for _, c := range m.cohorts.all {
		switch {
		case c.isLive() && c.engine.Has(t):
			c.engine.Change(t, rows, deletes)
		case c.lag != nil && c.lag.tables[t]:
			if kept == nil {
				kept, deletes = column.NewBatch(rows.Types()...), slices.Clone(deletes)
				kept.AppendRange(rows, 0, rows.Len)
			}
			m.postpone(c, func() {
				if c.engine.Has(t) {
					c.engine.Change(t, kept, deletes)
				}
			})
		}
	}
	return m.engine.Change(t, rows, deletes)
}

// dislodge takes a query out of whichever engines have it.
func (m *Machine) dislodge(query string) error {
	q := m.cohorts.members[query]
	if q == nil {
		return m.engine.RemoveQuery(query)
	}
	if q.handover.HasTwin() {
		_ = m.engine.RemoveQuery(query) // it is there
	}
	c := q.cohort
	m.cohorts.expel(q)
	return c.engine.RemoveQuery(query)
}

func (cs *cohorts) expel(q *member) {
	delete(cs.members, q.Name)
	q.cohort.untidy, q.cohort = true, nil
}

// tidy ends the cohorts that have no members left, and takes from the others what none of theirs reads.
func (cs *cohorts) tidy() {
	cs.all = slices.DeleteFunc(cs.all, func(c *cohort) bool {
		if !c.untidy {
			return false
		}
		c.members = slices.DeleteFunc(c.members, func(q *member) bool { return q.cohort != c })
		if c.lag == nil || len(c.members) == 0 { // until then, what is postponed may need them
			c.prune()
		}
		if len(c.members) == 0 {
			cs.ended.Add(c.engine.Stats().Counters())
		}
		return len(c.members) == 0
	})
}

func (c *cohort) prune() {
	sources, windows := map[plan.Source]bool{}, map[*plan.Materialized]bool{}
	for _, q := range c.members {
		for _, s := range q.Sources {
			sources[s] = true
		}
		for _, w := range q.Windows {
			windows[w.Plan] = true
		}
	}
	c.engine.KeepOnly(windows, sources)
	c.untidy = false
}
