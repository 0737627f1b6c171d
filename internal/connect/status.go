package connect

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"
)

// A State is what a connector is doing.
type State string

// The states.
const (
	Starting State = "starting" // it has neither succeeded nor failed yet
	Running  State = "running"
	Retrying State = "retrying" // its last try failed
	Stopped  State = "stopped"  // at a gap, which no retry will close
)

// States lists them all.
var States = []State{Starting, Running, Retrying, Stopped}

// Health is how a connector is faring.
type Health struct {
	State     State
	Since     time.Time
	Failures  uint64
	LastError string // it stays after a recovery
	FailedAt  time.Time
}

// Backoff bounds the pauses between tries. Zero means the default.
type Backoff struct{ First, Longest time.Duration }

// A Monitor keeps one connector's health, logs its changes, and spaces its retries.
type Monitor struct {
	Log     *slog.Logger
	backoff Backoff

	mu     sync.Mutex
	health Health
	pause  time.Duration
	told   time.Time // when a failure was last logged
}

const remindEvery = time.Minute

// NewMonitor returns the monitor of a connector that is starting.
func NewMonitor(log *slog.Logger, b Backoff) *Monitor {
	if b == (Backoff{}) {
		b = Backoff{100 * time.Millisecond, 30 * time.Second}
	}
	return &Monitor{Log: log, backoff: b, health: Health{State: Starting, Since: time.Now()}}
}

// Health returns the connector's health.
func (m *Monitor) Health() Health {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.health
}

func (m *Monitor) enter(s State) {
	if m.health.State != s {
		m.health.State, m.health.Since = s, time.Now()
	}
}

// Succeed notes that the connector works.
func (m *Monitor) Succeed() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.health.State == Retrying || m.health.State == Stopped {
		m.Log.Info("A connector works again")
	}
	m.enter(Running)
}

// Progress notes that the connector has done some work, so that its next pause is short again. Connecting alone is not
// enough, or a server that hangs up on every client would be called ten times a second.
func (m *Monitor) Progress() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pause = 0
}

// Note keeps an error that leaves the connector's state as it is.
func (m *Monitor) Note(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.health.LastError, m.health.FailedAt = err.Error(), time.Now()
}

// Warn keeps and logs an error that leaves the connector's state as it is.
func (m *Monitor) Warn(err error) {
	m.Note(err)
	m.Log.Warn("A connector is not doing all its work", "err", err.Error())
}

// Fail notes a failure that leaves the connector in a state, and returns the pause before its next try.
// Of a run of failures it logs the first, and then one a minute.
func (m *Monitor) Fail(s State, err error) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	if m.health.State != s || now.Sub(m.told) >= remindEvery {
		m.told = now
		m.Log.Error("A connector failed", "state", string(s), "err", err.Error())
	}
	if m.health.State == Running && now.Sub(m.health.Since) >= m.backoff.Longest {
		m.pause = 0
	}
	m.enter(s)
	m.health.Failures, m.health.LastError, m.health.FailedAt = m.health.Failures+1, err.Error(), now
	m.pause = min(max(2*m.pause, m.backoff.First), m.backoff.Longest)
	return m.pause/2 + rand.N(m.pause/2+1) // so that many clients do not return together
}

// Wait pauses, and reports whether ctx is still live.
func Wait(ctx context.Context, pause time.Duration) bool {
	timer := time.NewTimer(pause)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
