package machine

import (
	"cmp"
	"errors"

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
