package machine

import (
	"cmp"
	"errors"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/queries/plan"
)

// ErrNoEventTime is the error for advancing a table, or a stream whose clock is the wall clock.
var ErrNoEventTime = errors.New("only a stream on event time can be advanced")

// Advance closes every instant of a stream up to and including to, and delivers the results before it returns.
// A watermark never goes back. The error is [ErrNoEventTime] or [ErrStale], or wraps [ErrNotLogged].
func (m *Machine) Advance(s *catalog.Source, to int64) (engine.Receipt, error) {
	if s.Stream == nil || s.Stream.Time == plan.NoTime {
		return engine.Receipt{}, ErrNoEventTime
	}
	got, err := submit[outcome](m, advance{source: s, to: to})
	return got.Receipt, cmp.Or(err, got.err)
}

// Idle returns a stream's idle, or 0 if it has none or has gone.
func (m *Machine) Idle(s *catalog.Source) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.isStale(s) {
		return 0
	}
	return time.Duration(s.Stream.Idle)
}

// AdvanceIdle applies a stream's idle, if it has been silent for that long. Where connectors run, the clock alone
// does not do that for a stream with a source.
func (m *Machine) AdvanceIdle(s *catalog.Source) {
	m.mu.Lock()
	watermark, isSilent := int64(0), !m.isStale(s)
	if isSilent {
		watermark, isSilent = m.engine.IdleWatermark(s.Stream)
	}
	if m.mu.Unlock(); isSilent {
		_, _ = m.Advance(s, watermark-1) // the next call makes up for one that fails
	}
}

// advance raises a stream's watermark.
type advance struct {
	source *catalog.Source
	to     int64
	named  sourceName // in place of source, when it is read
}

func (*advance) kind() kind { return kindAdvance }

func (c *advance) transfer(s *snap.Coder) {
	c.named.transferFor(s, c.source)
	snap.Int(s, &c.to)
}

func (c *advance) resolve(m *Machine) error {
	c.source = c.named.find(m)
	return nil
}

func (c advance) apply(m *Machine) outcome {
	if m.isStale(c.source) {
		return outcome{err: ErrStale}
	}
	m.cohorts.advance(c.source.Stream, c.to)
	return outcome{Receipt: m.engine.Advance(c.source.Stream, c.to)}
}
