package emit

import (
	"iter"

	"github.com/eddyq/eddyq/internal/keys"
	"github.com/eddyq/eddyq/internal/rowset"
	"github.com/eddyq/eddyq/window"
)

// A fork is an operator with a copy of some of another's keys. It can be run to learn what the other would do.

// Borrow gives k those keys of a buffer's results that another table has, and yields their numbers there and here.
func (k *Keys) Borrow(from *Keys, b *Buffer) iter.Seq2[int32, int32] {
	return func(yield func(theirs, ours int32) bool) {
		for _, theirs := range from.find(b) {
			if theirs == keys.None {
				continue
			}
			if ours, isNew := k.copy(from, theirs); isNew && !yield(theirs, ours) {
				return
			}
		}
	}
}

// find returns the key of each of a buffer's results, or [keys.None].
func (k *Keys) find(b *Buffer) []int32 {
	k.gather(b)
	return k.table.Find(k.key, len(b.List), nil)
}

func (k *Keys) copy(from *Keys, theirs int32) (ours int32, isNew bool) {
	ours = k.table.InternRow(from.table.Keys().Columns, int(theirs))
	return ours, k.link(ours)
}

// Fork returns a throttle that is as quiet as t for the keys in a buffer.
func (t *Throttle) Fork(in *Buffer) *Throttle {
	fork := &Throttle{keys: NewKeys(in.Rows.Types(), t.keys.columns), once: t.once}
	for theirs, ours := range fork.keys.Borrow(t.keys, in) {
		fork.quiet = Extend(fork.quiet, int(ours)+1)
		fork.quiet[ours] = t.quiet[theirs]
	}
	return fork
}

// QuietUntil returns, for each of a buffer's results, the instant before which its key is dropped.
func (t *Throttle) QuietUntil(b *Buffer) []int64 {
	until := make([]int64, len(b.List))
	for i, id := range t.keys.find(b) {
		if until[i] = window.Dawn; id != keys.None {
			until[i] = t.quiet[id]
		}
	}
	return until
}

// Fork returns an alert that has a's keys that are in a buffer, and those of an owner that are due by an instant.
// It gives up, and returns nil, rather than copy more than so many rows.
func (a *Alert) Fork(in *Buffer, owner Owner, by int64, most int) *Alert {
	fork := NewAlert(in.Rows.Types(), a.keys.columns)
	take := func(theirs, ours int32) {
		s := a.states[theirs]
		if most -= s.rows; most < 0 {
			return
		}
		for row := a.rows.First(theirs); row != rowset.None; row = a.rows.Next(theirs, row) {
			fork.rows.Insert(ours, a.rows.Rows().Columns, int(row))
		}
		switch s.phase {
		case firing:
			s.fired = fork.fired.Add(a.fired.Columns, int(s.fired))
		case pending:
			fork.deadlines.Push(s.deadline, ours)
		}
		fork.states = Extend(fork.states, int(ours)+1)
		fork.states[ours] = s
	}
	for theirs, ours := range fork.keys.Borrow(a.keys, in) {
		take(theirs, ours)
	}
	if a.deadlines.Len() > 0 && a.deadlines.Least() <= by {
		for theirs := range a.keys.Of(owner) {
			if s := &a.states[theirs]; s.phase != pending || s.deadline > by || most < 0 {
				continue
			}
			if ours, isNew := fork.keys.copy(a.keys, theirs); isNew {
				take(theirs, ours)
			}
		}
	}
	if most < 0 {
		return nil
	}
	return fork
}

// EachOf is [Alert.Each] for one owner, for as long as visit returns true.
func (a *Alert) EachOf(owner Owner, visit func(AlertState) bool) {
	for id := range a.keys.Of(owner) {
		if a.states[id].phase != absent && !visit(a.state(id)) {
			return
		}
	}
}
