package machine

import (
	"time"

	"github.com/eddyq/eddyq/internal/snap"
)

const (
	probeEvery = int64(500 * time.Millisecond) // while the log cannot be written
	maxProbe   = 1 << 20
)

// A tick sets the wall clock.
type tick int64

func (m *Machine) tickNow() tick { return tick(m.options.Now().UnixNano()) }

func (c tick) apply(m *Machine) done {
	m.now = int64(c)
	m.engine.Tick(m.now)
	m.cohorts.tick(m.now)
	m.updateViewTable()
	return done{}
}

// Tick reads the clock, delivers the results that the passing of time has caused, and returns the reading.
func (m *Machine) Tick() int64 {
	if m.journal != nil {
		return m.tickLogged()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.tickNow()
	now.apply(m)
	return int64(now)
}

// tickLogged is a tick that reaches the log only if something comes of it, so an idle service writes nothing.
//
// Two ticks in a row do what the second would do alone, and every record has a tick that is no earlier than those
// before it. So a tick that is left out is made up for by the next record.
func (m *Machine) tickLogged() int64 {
	j := m.journal
	j.turn <- struct{}{}
	defer func() { <-j.turn }()
	j.applying.Lock()
	defer j.applying.Unlock()
	m.mu.Lock()
	defer m.mu.Unlock()
	if j.clock = max(j.clock, int64(m.tickNow())); j.broken.Load() {
		return j.clock
	}
	m.unkept = true
	defer func() { m.unkept = false }()
	if fault := j.fault.Load(); fault != nil && j.clock-j.probed >= probeEvery {
		m.logNow(&pulse{make([]byte, min(fault.size, maxProbe))})
	}
	if m.shared != nil && (m.lost != nil || j.fault.Load() != nil) {
		return m.now // see keepTick
	}
	tick(j.clock).apply(m)
	m.keepBudget()
	return j.clock
}

// keepTick makes the tick that is being applied durable, if it is not yet. It is called before anything is done
// that others can see, or that depends on just when the tick came.
//
// If the log cannot be written, time passes all the same: a later tick gives the same results after a restart.
// It may give them in another order, which a shared log cannot allow. So time stands still while that is known
// to fail, and a tick that is the first to find it so cannot be taken back, and ends the machine's turn.
func (m *Machine) keepTick() {
	if m.unkept && !m.logNow(&pulse{}) && m.shared != nil {
		m.lose(m.journal.fault.Load().err)
	}
}

// logNow logs a record in the course of a tick, when no other is on its way, and reports whether it could.
func (m *Machine) logNow(r record) bool {
	m.unkept = false
	e := &entry{data: encode(nil, r), tick: m.journal.clock}
	if m.journal.write([]*entry{e}); e.err == nil {
		m.place.pass(len(e.data), e.next)
	}
	return e.err == nil
}

// A pulse is a record that is there for its tick. Its padding finds out whether a full disk has room again.
type pulse struct{ padding []byte }

func (*pulse) kind() kind               { return kindTick }
func (c *pulse) transfer(s *snap.Coder) { snap.Numbers(s, &c.padding) }
func (pulse) apply(*Machine) done       { return done{} }
