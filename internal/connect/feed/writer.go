package feed

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/machine"
	shares "github.com/eddyq/eddyq/internal/partition"
)

// These bound the pauses while the machine takes no rows.
const firstPause, longestPause = 2 * time.Millisecond, 250 * time.Millisecond

// A writer offers a reading's rows to the machine, a record at a time.
type writer struct {
	*reading
	load           load
	joined, merged *column.Batch
	next           []int32 // by place: the row of joined
	input          machine.Input
	bad            machine.BadRows

	// For a cluster.
	sieve   *sieve
	arrears arrears
	isNew   bool // whether the record has a mark with a new name or epoch
}

func newWriter(r *reading) *writer {
	types := r.target.Source.Schema.Types()
	return &writer{
		reading: r, joined: column.NewBatch(types...), merged: column.NewBatch(types...), sieve: newSieve(r.options.Seat.Share, r.target.Source),
	}
}

// run writes until ctx has ended and nothing more is ready.
func (w *writer) run(ctx context.Context) error {
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for {
		ended := ctx.Err() != nil
		w.take()
		var expiry <-chan time.Time
		if w.load.pause > 0 {
			timer.Reset(max(w.load.pause, time.Millisecond))
			expiry = timer.C
		}
		if err := w.write(ctx, ended); err != nil {
			return err
		}
		if w.load.isFull() {
			continue
		} else if ended {
			return nil
		}
		var due <-chan time.Time
		if len(w.arrears.marks) > 0 {
			due = time.After(time.Until(w.arrears.due))
		}
		select {
		case <-due:
		case <-w.work:
		case <-expiry:
		case <-ctx.Done():
		}
	}
}

func (w *writer) take() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.merger.take(&w.load, time.Now()); !w.load.isFull() {
		w.unseen = 0
		signal(w.room)
	}
}

func (w *writer) write(ctx context.Context, isLast bool) error {
	if w.assemble(); !isLast && w.canWait() {
		w.arrears.add(w.input.Marks)
	} else if w.input.Marks = w.arrears.take(w.input.Marks); w.input.Rows != nil || len(w.input.Marks)+w.bad.Count > 0 {
		if err := w.offer(ctx); err != nil {
			return err
		}
	}
	var lag int64
	for _, p := range w.load.pieces {
		if p.to < p.rows.Len {
			continue
		}
		if lag += p.lag; len(p.offsets) > 0 {
			w.messages.Add(uint64(len(p.offsets)))
			w.options.Monitor.Progress()
		}
		if p.logged != nil {
			p.logged()
		}
		w.decoder.recycle(p.parcel)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.unlogged, w.owed = w.unlogged-lag, w.owed+lag; len(w.arrears.marks) == 0 {
		w.owed = 0
	}
	if w.sieve != nil && w.joined.Len > 0 {
		if w.sifted.seen, w.sifted.latest = time.Now(), w.sieve.latest; w.input.Rows != nil {
			w.sifted.kept = w.sifted.seen
		}
	}
	return nil
}

// canWait reports whether the record only moves marks past others' rows. Its messages then pass for logged, and may be
// acknowledged, so a node that is unsure of its partition lets the log decide.
func (w *writer) canWait() bool {
	return w.sieve != nil && w.input.Rows == nil && w.bad.Count == 0 && !w.isNew && !w.arrears.isDue() && w.options.Seat.Check() == nil
}

// assemble turns the load into a record.
func (w *writer) assemble() {
	in, pieces := &w.input, w.load.pieces
	*in = machine.Input{Source: w.target.Source, Deletes: in.Deletes[:0], Marks: in.Marks[:0]}
	w.bad, w.next, w.isNew = machine.BadRows{Last: w.bad.Last[:0]}, w.next[:0], false
	w.joined.Reset()
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Compare(a.place, b.place) })
	for _, p := range pieces {
		for len(w.next) <= int(p.place) {
			w.next = append(w.next, int32(w.joined.Len))
		}
		if p.from == p.to && p.to < p.rows.Len { // its first row still waits
			continue
		}
		w.joined.AppendRange(p.rows, p.from, p.to)
		if len(p.deletes) > 0 {
			in.Deletes = append(in.Deletes, p.deletes[p.from:p.to]...)
		}
		if in.Arrived.IsZero() || p.read.Before(in.Arrived) {
			in.Arrived = p.read
		}
		w.account(p)
	}
	w.bad.Last = w.bad.Last[max(len(w.bad.Last)-machine.RejectedKept, 0):]
	if w.joined.Len > 0 {
		if in.Rows = w.inOrder(); w.sieve != nil {
			in.Rows = w.sieve.sift(in.Rows)
		}
	}
}

// account adds a piece's mark and its bad rows to the record.
func (w *writer) account(p piece) {
	at, rows, faults := p.cut(p.to)
	if p.isMarked() {
		if old, known := w.marks[at.Partition]; !known || old.Epoch != at.Epoch {
			w.isNew = true
		}
		w.input.Marks = w.marks.move(w.input.Marks, at, rows)
	}
	if w.options.Seat.Index != shares.Home { // every machine of a cluster meets the same bad rows
		return
	}
	for _, f := range faults {
		w.bad.Count, w.bad.Last = w.bad.Count+f.rows, append(w.bad.Last, f.first)
	}
}

// inOrder returns the joined rows as the merger took them.
func (w *writer) inOrder() *column.Batch {
	if w.load.places < 2 {
		return w.joined
	}
	order := w.load.order
	for i, place := range order {
		order[i] = w.next[place]
		w.next[place]++
	}
	for i := range w.merged.Columns {
		w.merged.Columns[i].Gather(&w.joined.Columns[i], order)
	}
	w.merged.Len = len(order)
	return w.merged
}

// offer tries until the record is logged, its declaration has gone, or ctx ends.
func (w *writer) offer(ctx context.Context) error {
	monitor := w.options.Monitor
	for pause, failed := firstPause, false; ; pause = min(2*pause, longestPause) {
		if w.isStale() {
			return machine.ErrStale
		}
		_, err := w.options.Machine.Offer(w.input, w.bad)
		switch {
		case err == nil && failed:
			monitor.Succeed()
			return nil
		case errors.Is(err, machine.ErrSinkFull):
			monitor.Note(err)
		case errors.Is(err, machine.ErrNotLogged) && !errors.Is(err, machine.ErrLogLost):
			failed = true
			monitor.Fail(connect.Retrying, err)
		default:
			return err
		}
		if !connect.Wait(ctx, pause) {
			return err
		}
	}
}

// isStale also sees what the machine lets pass: a change in how rows are parsed, or spread.
func (w *writer) isStale() bool {
	now, was := w.options.Machine.Target(w.options.Name), w.target
	return now.Source == nil || now.Serial != was.Serial || limitsOf(now) != limitsOf(was) ||
		now.Source != was.Source && !reflect.DeepEqual(now.Source.Schema, was.Source.Schema) ||
		w.options.Seat.InCluster() && !SpreadAlike(now.Source, was.Source)
}
