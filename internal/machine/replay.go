package machine

import "github.com/eddyq/eddyq/queries/plan"

// The controls below are for a machine with [Options.Replay]. They tell it what only the reader of a finite
// input can know: where time begins and ends, and what has been read in full.

// NeedsFirstInstant reports whether any query's results depend on exactly when the first instant is.
func (m *Machine) NeedsFirstInstant() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.engine.NeedsFirstInstant()
}

// StopAt makes until the last instant. It comes before any row, or else just before Finish, to cut the input short.
func (m *Machine) StopAt(until int64) { m.control(control{kind: stopAt, time: until}) }

// Begin sets the first instant, which event-time clocks wait for.
func (m *Machine) Begin(first int64) { m.control(control{kind: begin, time: first}) }

// Reach promises that every timed table's rows before t have been pushed, and that some input goes as far as t.
func (m *Machine) Reach(t int64) { m.control(control{kind: reach, time: t}) }

// EndStream promises that s gets no more rows.
func (m *Machine) EndStream(s *plan.Stream) { m.control(control{kind: endStream, stream: s}) }

// Finish ends all streams, and runs the clocks to the end of the input.
func (m *Machine) Finish() { m.control(control{kind: finish}) }

// control cannot fail, as a replay has no log.
func (m *Machine) control(c control) { _, _ = submit[done](m, c) }

type control struct {
	kind   controlKind
	time   int64
	stream *plan.Stream
}

type controlKind uint8

const (
	stopAt controlKind = iota
	begin
	reach
	endStream
	finish
)

func (c control) apply(m *Machine) done {
	switch c.kind {
	case stopAt:
		m.engine.StopAt(c.time)
	case begin:
		m.engine.Begin(c.time)
	case reach:
		m.engine.Reach(c.time)
	case endStream:
		m.engine.EndStream(c.stream)
	case finish:
		m.engine.Finish()
	}
	return done{}
}
