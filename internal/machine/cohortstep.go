package machine

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/queries/plan"
)

// StepBytes is how much of the log a step should cover, for other commands to wait a few milliseconds.
const StepBytes = 512 << 10

// reviewEvery is the least time between two looks at whether queries can leave their cohorts.
const reviewEvery = int64(time.Second)

// A lag is how far a cohort has got. No checkpoint is taken while there is one, so it is never saved.
type lag struct {
	start
	next    uint64                  // the position of the next record to read
	volume  int64                   // of the log, at its last step
	streams map[*plan.Stream]uint64 // where each one's records begin to count
	tables  map[*plan.Table]bool    // those whose changes it needs
	chores  []chore

	recitals   []recital
	marks      []engine.Mark // of its streams, at its birth
	hasHistory bool
	stale      int64 // no row before this instant matters to it; 0 until its first step
}

// A chore is what a command that was not rows for a stream has left for a cohort to do when it gets there.
type chore struct {
	position uint64
	tick     int64
	do       func()
}

func (m *Machine) postpone(c *cohort, do func()) {
	c.lag.chores = append(c.lag.chores, chore{m.place.at, m.now, do})
}

// Step takes the cohort that has waited longest through about so many more bytes of the log. If none lags, it moves
// to the main engine the queries that can go. It reports whether it should be called again at once.
func (m *Machine) Step(bytes int) (more bool, err error) {
	m.mu.Lock()
	lags, due := m.cohorts.anyLags(), m.reviewIsDue()
	m.mu.Unlock()
	if due {
		_, err = submit[done](m, review{})
	}
	if !lags || err != nil {
		return false, err
	}
	return submit[bool](m, step{bytes})
}

// CatchUp takes steps until none of some queries lags. They go on without it if it fails.
func (m *Machine) CatchUp(ctx context.Context, queries ...string) error {
	for {
		m.mu.Lock()
		for len(queries) > 0 && !m.lagsByName(queries[0]) {
			queries = queries[1:]
		}
		m.mu.Unlock()
		if len(queries) == 0 {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, err := m.Step(StepBytes); err != nil {
			return err
		}
	}
}

// lagsByName is [Machine.lags] for a name in any letter case.
func (m *Machine) lagsByName(name string) bool {
	q := m.catalog.Query(name)
	return q != nil && m.lags(q.Name)
}

// step feeds one cohort, and gives whether any still lags.
type step struct{ bytes int }

func (*step) kind() kind               { return kindStep }
func (c *step) transfer(s *snap.Coder) { snap.Int(s, &c.bytes) }

func (c step) apply(m *Machine) bool {
	var next *cohort
	for _, other := range m.cohorts.all {
		if other.lag != nil && other.lag.host == nil && (next == nil || other.lag.volume < next.lag.volume) {
			next = other
		}
	}
	if next != nil {
		// Covering twice what has been logged meanwhile, it gains on any rate of input.
		m.feed(next, c.bytes+2*int(m.place.volume-next.lag.volume))
		m.updateViewTable() // the next tick would first show a view that has caught up as PROCESSING
	}
	return m.cohorts.anyLags()
}

// hurry makes a query live at once, if an earlier command started it. Its instances cannot change while it lags.
func (m *Machine) hurry(query string) {
	if q := m.cohorts.members[query]; q != nil && q.cohort.lag != nil && q.cohort.lag.birth != m.place.at {
		m.feed(q.cohort.host(), math.MaxInt)
	}
}

// feed takes a cohort through about so many bytes of the log, up to the command in hand.
func (m *Machine) feed(c *cohort, bytes int) {
	l := c.lag
	if l.volume = m.place.volume; l.stale == 0 {
		l.stale = c.staleBefore()
	}
	wants := func(s *catalog.Source, position uint64) bool {
		first, reads := l.streams[s.Stream]
		return reads && position >= first
	}
	if bytes = m.recite(c, bytes); bytes <= 0 {
		return
	}
	for bytes > 0 && !c.frozen {
		end, from := m.place.at, l.next
		if len(l.chores) > 0 {
			end = l.chores[0].position
		}
		var err error
		c.replaying = l.next < l.birth
		if l.next, err = m.readHistory(from, end, bytes, wants, c.take); err != nil {
			m.failCohort(c, fmt.Sprintf("its history cannot be read: %v", err))
			l.next = end
		}
		if bytes -= int(l.next - from); l.next < end {
			return
		}
		if len(l.chores) == 0 {
			c.engine.Tick(m.now)
			break
		}
		next := l.chores[0]
		l.chores, c.replaying = l.chores[1:], next.position == l.birth && l.marks != nil
		c.engine.Tick(next.tick)
		next.do()
		if bytes <= 0 && !c.frozen {
			return
		}
	}
	c.lag, c.replaying, c.untidy, c.stirred = nil, false, true, true
	m.cohorts.tidy()
	for _, q := range c.members {
		m.viewCaughtUp(q.Query)
	}
}

// take gives a cohort one record of the log.
func (c *cohort) take(in *pastInput) {
	e, s := c.engine, in.Source.Stream
	switch e.Tick(in.tick); {
	case in.Rows == nil:
		e.Advance(s, in.to)
	case !c.replaying:
		e.Push(s, in.Rows)
	case !e.Skip(s, in.Rows, c.lag.stale):
		e.PushFrom(s, in.Rows, c.lag.from)
	}
}

// staleBefore returns an instant before which no row can matter to any member, for all are warm and forget it in time.
func (c *cohort) staleBefore() int64 {
	stale := int64(math.MaxInt64)
	for _, q := range c.members {
		switch {
		case q.cohort != c:
		case !q.warming || len(q.Windows) > 0:
			return allHistory
		default:
			stale = min(stale, c.engine.StaleBefore(q.plan, c.lag.marks))
		}
	}
	return stale
}

// bear is for when a cohort has had all of the history.
func (m *Machine) bear(c *cohort) {
	l := c.lag
	c.engine.SetInPast(false)
	for _, mark := range l.marks {
		c.engine.Align(mark)
	}
	if c.frozen = l.closes; c.frozen {
		c.engine.Close(l.hasHistory)
	}
	l.marks, c.replaying = nil, false
	for _, q := range c.members {
		if q.cohort == c && q.warming {
			q.warming = false
			c.engine.Unmute(q.Name)
		}
	}
}

// failCohort fails the members of a cohort, and those that wait to join it.
func (m *Machine) failCohort(host *cohort, reason string) {
	for _, c := range m.cohorts.all {
		for _, q := range c.members {
			if q.cohort == c && c.host() == host {
				c.engine.Fail(q.Name, reason)
			}
		}
	}
}

func (m *Machine) reviewIsDue() bool {
	if now := m.now; now >= m.cohorts.looked && now-m.cohorts.looked < reviewEvery {
		return false
	}
	return slices.ContainsFunc(m.cohorts.all, func(c *cohort) bool {
		return c.isLive() && slices.ContainsFunc(c.members, func(q *member) bool {
			return m.mayLeave(q) && q.handover.IsDue(c.engine, q.Name, c.stirred)
		})
	})
}

// mayLeave is false for a member that reads another, as the main engine lacks the state of that.
func (m *Machine) mayLeave(q *member) bool {
	return q.cohort != nil && !slices.ContainsFunc(q.Reads, func(input *catalog.Query) bool { return input.HasState() && m.cohorts.members[input.Name] != nil })
}

// review takes the hand-over of each query in a live cohort a step further.
type review struct{}

func (*review) kind() kind           { return kindReview }
func (*review) transfer(*snap.Coder) {}

func (review) apply(m *Machine) done {
	for _, c := range m.cohorts.all {
		c.stirred = false
	}
	for _, c := range m.cohorts.all {
		for _, q := range c.members {
			if c.isLive() && m.mayLeave(q) && q.handover.Try(c.engine, m.engine, q.plan, q.Sources) {
				m.cohorts.expel(q)
			}
		}
	}
	m.cohorts.looked = m.now
	m.cohorts.tidy()
	return done{}
}
