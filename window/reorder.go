package window

import (
	"math"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/heap"
)

// A Reorder puts the rows of an event-time stream in order, up to its watermark.
type Reorder struct {
	lateness int64
	greatest int64 // of the timestamps that are not ahead of the wall clock

	waiting *column.Pool
	queue   heap.Min[int32]    // the waiting rows, by timestamp and then arrival
	future  heap.Min[struct{}] // the timestamps that the wall clock has yet to reach

	ready Events
	late  []int32
}

// Lateness describes the late rows of a batch.
type Lateness struct {
	Rows     []int32 // valid until the next Push
	Needed   int64   // the lateness that would have admitted them all
	Earliest int64   // the least timestamp of a row that is not late, or Never
}

// A Receiver takes rows that have been put in order.
type Receiver func(rows column.Selection, instants []int64)

// NewReorder returns the state of a stream that has had no rows.
func NewReorder(lateness int64, types []column.Type) *Reorder {
	return &Reorder{lateness: lateness, greatest: math.MinInt64, waiting: column.NewPool(types...)}
}

// Watermark returns the watermark, if there is one yet. Rows may still come at that instant.
func (r *Reorder) Watermark() (int64, bool) {
	return max(Earlier(r.greatest, r.lateness), Dawn+1), r.greatest != math.MinInt64
}

// Waiting returns the number of rows that are ahead of the watermark.
func (r *Reorder) Waiting() int { return r.queue.Len() }

// Clone returns a copy of r.
func (r *Reorder) Clone() *Reorder {
	clone := NewReorder(r.lateness, r.waiting.Types())
	clone.greatest, clone.future = r.greatest, r.future.Clone()
	for queue := r.queue.Clone(); queue.Len() > 0; {
		t, row := queue.Pop()
		clone.queue.Push(t, clone.waiting.Add(r.waiting.Columns, int(row)))
	}
	return clone
}

// Peek passes on the waiting rows up to an instant, in order, and leaves them waiting.
func (r *Reorder) Peek(to int64, receive Receiver) {
	var due Events
	for queue := r.queue.Clone(); queue.Len() > 0 && queue.Least() <= to; {
		t, row := queue.Pop()
		due.Add(int(row), t)
	}
	if len(due.Rows) > 0 {
		receive(due.Selection(&r.waiting.Batch), due.Instants)
	}
}

// IsLevelWith reports whether two states have the same watermark, and as many rows that wait.
func (r *Reorder) IsLevelWith(other *Reorder) bool {
	return r.greatest == other.greatest && r.Waiting() == other.Waiting() && r.future.Len() == other.future.Len()
}

// Push takes rows in arrival order, and passes on those that the watermark reaches.
// Whether a row is late depends on the rows before it, and not on how they were batched.
func (r *Reorder) Push(rows *column.Batch, instants []int64, now int64, receive Receiver) Lateness {
	late := Lateness{Rows: r.late[:0], Earliest: Never}
	r.ready.Reset()
	for row, t := range instants {
		if t < Earlier(r.greatest, r.lateness) {
			late.Rows = append(late.Rows, int32(row))
			late.Needed = max(late.Needed, int64(min(uint64(r.greatest-t), Never)))
			continue
		}
		late.Earliest = min(late.Earliest, t)
		if t > now {
			r.future.Push(t, struct{}{})
		} else {
			r.greatest = max(r.greatest, t)
		}
		if r.lateness == 0 && t <= now {
			// Any waiting row is ahead of the wall clock, so this one goes first.
			r.ready.Add(row, t)
		} else {
			r.queue.Push(t, r.waiting.Add(rows.Columns, row))
		}
	}
	if len(r.ready.Rows) > 0 {
		receive(r.ready.Selection(rows), r.ready.Instants)
	}
	r.Tick(now, receive)
	r.late = late.Rows
	return late
}

// Hold takes a row that is not late, and leaves it to wait for [Reorder.Raise].
func (r *Reorder) Hold(rows *column.Batch, row int, instant int64) {
	r.queue.Push(instant, r.waiting.Add(rows.Columns, row))
}

// Tick lets the rows that the wall clock has reached raise the watermark. Call it whenever that clock moves.
func (r *Reorder) Tick(now int64, receive Receiver) {
	for r.future.Len() > 0 && r.future.Least() <= now {
		t, _ := r.future.Pop()
		r.greatest = max(r.greatest, t)
	}
	r.release(Earlier(r.greatest, r.lateness), receive)
}

// Raise moves the watermark up to an instant, whatever the rows say.
func (r *Reorder) Raise(watermark int64, receive Receiver) {
	r.greatest = max(r.greatest, Later(watermark, r.lateness))
	r.release(Earlier(r.greatest, r.lateness), receive)
}

// Flush passes on every waiting row, at the end of the stream.
func (r *Reorder) Flush(receive Receiver) { r.release(Never, receive) }

func (r *Reorder) release(to int64, receive Receiver) {
	r.ready.Reset()
	for r.queue.Len() > 0 && r.queue.Least() <= to {
		t, row := r.queue.Pop()
		r.ready.Add(int(row), t)
	}
	if len(r.ready.Rows) > 0 {
		receive(r.ready.Selection(&r.waiting.Batch), r.ready.Instants)
	}
	for _, row := range r.ready.Rows {
		r.waiting.Free(row)
	}
}
