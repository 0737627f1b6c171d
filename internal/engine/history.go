package engine

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// The calls below are for an engine that is given a stream's earlier rows while another has the present ones.

// SetInPast says whether the engine is being given history. If so, a query on arrival time starts just before its
// first row, and not at the first tick.
func (e *Engine) SetInPast(inPast bool) {
	e.inPast = inPast
	e.advance()
}

// A Mark is how far a stream had got in one engine.
type Mark struct {
	stream        *plan.Stream
	closed, heard int64
}

// Mark returns how far a stream has got.
func (e *Engine) Mark(s *plan.Stream) Mark {
	in := e.inputs[e.graph.Source(s)]
	return Mark{s, e.closed(in), in.heard}
}

// Align raises a stream's watermark to a mark, and publishes what follows. An engine that has had only some of
// the stream's rows then takes the same later ones for late.
func (e *Engine) Align(m Mark) {
	if e.inputs[e.graph.Source(m.stream)].heard = m.heard; m.closed != unknown {
		e.Advance(m.stream, m.closed)
	}
}

// PushFrom is [Engine.Push] for those of some rows whose instants are not before one.
func (e *Engine) PushFrom(s *plan.Stream, rows *column.Batch, from int64) {
	var kept []int32
	for row := 0; row < rows.Len && from != unknown; row++ {
		if e.instantOf(s, rows, row) >= from {
			kept = append(kept, int32(row))
		}
	}
	if from == unknown || len(kept) == rows.Len {
		e.Push(s, rows)
		return
	}
	some := column.NewBatch(rows.Types()...)
	some.AppendRows(rows, kept)
	e.pass(s, rows.Len-some.Len)
	e.Push(s, some)
}

// Skip leaves some rows out if they all lie before an instant, and reports whether it has. It leaves none out until
// such a row has been put in order, so that the queries' first instant is before that too.
func (e *Engine) Skip(s *plan.Stream, rows *column.Batch, before int64) bool {
	if e.inputs[e.graph.Source(s)].first >= before {
		return false
	}
	for row := range rows.Len {
		if e.instantOf(s, rows, row) >= before {
			return false
		}
	}
	e.pass(s, rows.Len)
	return true
}

func (e *Engine) instantOf(s *plan.Stream, rows *column.Batch, row int) int64 {
	if s.Time == plan.NoTime {
		return e.arrival + int64(row+1)*StampGap
	}
	return rows.Columns[s.Time].Int(row)
}

// pass notes that rows have come which are left out.
func (e *Engine) pass(s *plan.Stream, rows int) {
	if rows > 0 {
		e.inputs[e.graph.Source(s)].heard = e.now
	}
	if s.Time == plan.NoTime {
		e.arrival += int64(rows) * StampGap
	}
}

// StaleBefore returns an instant before which no row can change a query's results once its streams have reached
// some marks. The query, whose plan is p, must read no materialized window.
func (e *Engine) StaleBefore(p *plan.Query, marks []Mark) int64 {
	r := e.byName[p.Name].recall(p)
	if r.lasting || r.countsRows() || p.Root.Alert != nil || p.Root.Throttle != nil {
		return unknown
	}
	closed := int64(window.Never)
	for _, m := range marks {
		closed = min(closed, m.closed)
	}
	return window.Earlier(closed, r.span)
}

// Close evaluates all that the engine has been given, as at the end of a replay if that includes any rows.
// It then takes no more input.
func (e *Engine) Close(hadRows bool) {
	if e.Tick(e.now + 1); hadRows {
		e.Finish()
	}
}

// Fail fails a query, or all of a template's instances.
func (e *Engine) Fail(name, reason string) {
	q := e.byName[name]
	for instance := range int32(q.Limit()) {
		if q.isRunning(instance) {
			q.explain(instance, reason)
			e.retire(q, instance, max(e.nextInstant(q), Dawn), Failed)
		}
	}
}

// HasWindow reports whether a materialized window has been added.
func (e *Engine) HasWindow(m *plan.Materialized) bool { return e.graph.Window(m) != nil }

// KeepOnly removes every materialized window, stream and table but some, unless it is being read.
func (e *Engine) KeepOnly(windows map[*plan.Materialized]bool, sources map[plan.Source]bool) {
	for _, m := range slices.Collect(e.graph.Windows()) {
		if !windows[m] {
			e.graph.RemoveWindow(m)
		}
	}
	for _, s := range slices.Clone(e.graph.Sources) {
		declared := plan.Source(s.Stream)
		if s.Table != nil {
			declared = s.Table
		}
		if !sources[declared] && e.graph.RemoveSource(declared) {
			delete(e.inputs, s)
		}
	}
}
