package engine

import (
	"fmt"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// AddStream declares a stream.
func (e *Engine) AddStream(s *plan.Stream) error {
	if e.graph.Source(s) != nil {
		return fmt.Errorf("stream %s has been added already", s.Name)
	}
	in := &input{source: e.graph.AddStream(s), first: window.Never, latest: unknown, heard: e.now}
	if s.Time != plan.NoTime {
		in.reorder = window.NewReorder(s.Lateness, s.Types())
	}
	in.receive = func(rows column.Selection, instants []int64) { e.build(in.source, rows, instants) }
	e.inputs[in.source] = in
	return nil
}

// AddTable declares a table.
func (e *Engine) AddTable(t *plan.Table) error {
	if e.graph.Source(t) != nil {
		return fmt.Errorf("table %s has been added already", t.Name)
	}
	source := e.graph.AddTable(t)
	e.inputs[source] = &input{source: source, latest: unknown}
	return nil
}

// AddWindow declares a materialized window, which fills from now on.
func (e *Engine) AddWindow(m *plan.Materialized) error {
	if e.graph.Source(m.Stream) == nil {
		return fmt.Errorf("window %s is over a stream that has not been added", m.Name)
	}
	e.graph.AddWindow(m)
	e.startFresh()
	return nil
}

// RemoveStream removes a stream that nothing reads, and its rows.
func (e *Engine) RemoveStream(s *plan.Stream) error { return e.removeSource(s, s.Name) }

// RemoveTable removes a table that nothing reads, and its rows.
func (e *Engine) RemoveTable(t *plan.Table) error { return e.removeSource(t, t.Name) }

func (e *Engine) removeSource(declared plan.Source, name string) error {
	source := e.graph.Source(declared)
	if source == nil {
		return fmt.Errorf("%s has not been added", name)
	}
	if !e.graph.RemoveSource(declared) {
		return fmt.Errorf("%s is still being read", name)
	}
	delete(e.inputs, source)
	return nil
}

// RemoveWindow stops keeping a materialized window. A query that reads it holds its rows for itself.
func (e *Engine) RemoveWindow(m *plan.Materialized) error {
	if !e.graph.RemoveWindow(m) {
		return fmt.Errorf("window %s has not been added", m.Name)
	}
	return nil
}

// Advance closes every instant of a stream on event time, up to and including one, and publishes what follows.
func (e *Engine) Advance(s *plan.Stream, to int64) Receipt {
	e.graph.Settle()
	in, receipt := e.inputs[e.graph.Source(s)], Receipt{Earliest: window.Never}
	if in.reorder != nil {
		e.raise(in, window.Clamp(to)+1)
		receipt.Pending = in.reorder.Waiting()
	}
	receipt.Watermark, receipt.Started = e.watermark(in)
	e.advance()
	return receipt
}

func (e *Engine) raise(in *input, watermark int64) {
	in.reorder.Raise(watermark, in.receive)
	e.retireDue(&in.source.Cutoffs, watermark)
}

// followClock lets the wall clock release the rows that were ahead of it, and move the watermark of a silent stream.
func (e *Engine) followClock(in *input) {
	in.reorder.Tick(e.now, in.receive)
	if in.heard == unknown {
		in.heard = e.now
	}
	if watermark, isSilent := e.idleWatermark(in); isSilent && (!in.source.Stream.Fed || !e.options.CallerIdles) {
		e.raise(in, watermark)
	}
}

// IdleWatermark returns where a stream's idle would move its watermark, if it has been silent for that long.
func (e *Engine) IdleWatermark(s *plan.Stream) (int64, bool) {
	return e.idleWatermark(e.inputs[e.graph.Source(s)])
}

func (e *Engine) idleWatermark(in *input) (int64, bool) {
	s := in.source.Stream
	return window.Earlier(window.Earlier(e.now, s.Idle), s.Lateness), s.Idle > 0 && window.Later(in.heard, s.Idle) <= e.now
}
