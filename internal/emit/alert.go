package emit

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/heap"
	"github.com/eddyq/eddyq/internal/rowset"
	"github.com/eddyq/eddyq/window"
)

// An Alert turns a relation into the keys that have been in it long enough. It takes netted changes,
// with the time that a key must last as their last column.
type Alert struct {
	keys      *Keys
	states    []alertState
	rows      *rowset.Set  // the relation, by key
	fired     *column.Pool // the rows that keys fired with
	deadlines heap.Min[int32]

	emptied []int32
	out     Buffer
}

type alertState struct {
	rows     int
	since    int64
	deadline int64 // when it fires, if pending
	fired    int32
	phase    phase
}

type phase uint8

const (
	absent phase = iota
	pending
	firing
)

// NewAlert returns an alert by some columns of rows with the given types.
func NewAlert(types []column.Type, by []int) *Alert {
	order := func(rows *column.Batch, a, b int) int { return column.CompareRows(rows, a, rows, b) }
	return &Alert{
		keys: NewKeys(types, by), rows: rowset.New(types, order), fired: column.NewPool(types...),
		out: Buffer{Rows: column.NewBatch(types...)},
	}
}

// Reach implements [Scheduler].
func (a *Alert) Reach(_ int64, n int) int64 {
	// Without new input each key fires once at most, so only the next deadline is worth telling.
	if n > 1 || a.deadlines.Len() == 0 {
		return window.Never
	}
	return a.deadlines.Least()
}

// Run implements [Operator].
func (a *Alert) Run(in *Buffer, span Span) *Buffer {
	ids, _ := a.keys.Intern(in)
	a.states = Extend(a.states, a.keys.Limit())
	for from := 0; from < len(in.List); {
		instant, to := in.List[from].Instant, from+SameInstant(in.List[from:])
		a.fire(instant - 1)
		for i := from; i < to; i++ {
			a.apply(in, in.List[i], ids[i])
		}
		// A key that leaves and comes back within an instant has had no break.
		for _, id := range ids[from:to] {
			a.judge(id, instant)
		}
		from = to
	}
	a.fire(span.To)
	for _, id := range a.emptied {
		if a.keys.Has(id) && a.states[id].phase == absent {
			a.keys.Delete(id)
		}
	}
	a.emptied = a.emptied[:0]
	span.Work.Net(&a.out, Both)
	return &a.out
}

func (a *Alert) apply(in *Buffer, r Result, id int32) {
	s := &a.states[id]
	if r.Removed {
		a.rows.Delete(id, a.rows.Find(id, in.Rows.Columns, int(r.Row)))
		s.rows--
		return
	}
	a.rows.Insert(id, in.Rows.Columns, int(r.Row))
	if s.rows++; s.phase == absent {
		s.phase, s.since, s.deadline = pending, r.Instant, window.Later(r.Instant, period(in, r))
		a.deadlines.Push(s.deadline, id)
	}
}

// judge resolves a key that has left.
func (a *Alert) judge(id int32, instant int64) {
	s := &a.states[id]
	if s.rows > 0 {
		return
	}
	if s.phase == firing {
		a.out.Rows.AppendRow(&a.fired.Batch, int(s.fired))
		a.out.Add(a.keys.Owner(id), instant, true)
		a.fired.Free(s.fired)
	}
	s.phase, a.emptied = absent, append(a.emptied, id)
}

// fire fires the keys whose time has come by an instant. A deadline stays queued when its key leaves.
func (a *Alert) fire(by int64) {
	for a.deadlines.Len() > 0 && a.deadlines.Least() <= by {
		deadline, id := a.deadlines.Pop()
		if s := &a.states[id]; s.phase == pending && s.deadline == deadline {
			least := int(a.rows.First(id))
			s.phase, s.fired = firing, a.fired.Add(a.rows.Rows().Columns, least)
			a.out.Rows.AppendRow(a.rows.Rows(), least)
			a.out.Add(a.keys.Owner(id), deadline, false)
		}
	}
}

// Close implements [Operator].
func (a *Alert) Close(owner Owner) {
	for id := range a.keys.Of(owner) {
		if a.rows.Clear(id); a.states[id].phase == firing {
			a.fired.Free(a.states[id].fired)
		}
		a.states[id] = alertState{}
		a.keys.Delete(id)
	}
}

// Size implements [Operator].
func (a *Alert) Size() int { return a.keys.Size(48) + a.rows.Size() }

// Weigh implements [Operator].
func (a *Alert) Weigh(add func(Owner, int)) {
	a.keys.Weigh(a.Size(), func(id int32) int { return a.states[id].rows }, add)
}

// Count implements [Operator].
func (a *Alert) Count(owner Owner) int { return a.keys.Count(owner) }

// An AlertState is a key that is pending or firing.
type AlertState struct {
	Owner      Owner
	Firing     bool
	Since, Due int64
	Rows       *column.Batch
	Row        int // the row that it fired with, or its least
}

// Each calls visit for every key that is pending or firing.
func (a *Alert) Each(visit func(AlertState)) {
	for id, s := range a.states {
		if s.phase != absent {
			visit(a.state(int32(id)))
		}
	}
}

func (a *Alert) state(id int32) AlertState {
	s := &a.states[id]
	state := AlertState{a.keys.Owner(id), s.phase == firing, s.since, s.deadline, &a.fired.Batch, int(s.fired)}
	if !state.Firing {
		state.Rows, state.Row = a.rows.Rows(), int(a.rows.First(id))
	}
	return state
}
