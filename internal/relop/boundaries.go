package relop

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/window"
)

// Boundaries is [plan.Boundaries]. All lanes share its ticks, so a tick probes the relation once for all of them.
// While the relation is empty it does nothing, however many boundaries pass.
type Boundaries struct {
	slides  []int64
	rows    map[emit.Owner]int
	total   int
	started bool
	out     emit.Buffer
}

// NewBoundaries returns the operator for some lengths of slide.
func NewBoundaries(slides []int64) *Boundaries {
	return &Boundaries{slides: slides, rows: map[emit.Owner]int{}, out: emit.Buffer{Rows: column.NewBatch()}}
}

// Has reports whether an instant is a boundary.
func (b *Boundaries) Has(instant int64) bool {
	return slices.ContainsFunc(b.slides, func(slide int64) bool { return instant%slide == 0 })
}

// Reach implements [emit.Scheduler].
func (b *Boundaries) Reach(after int64, n int) int64 {
	if b.total == 0 {
		return window.Never
	}
	// Counted from a boundary, it does not depend on where the last span happened to end.
	return b.Stride(window.Boundary(after, slices.Min(b.slides)), n)
}

// Stride returns an instant up to which, from after, there are about n boundaries.
func (b *Boundaries) Stride(after int64, n int) int64 {
	shortest := slices.Min(b.slides)
	return window.Later(after, min(shortest, window.Never/int64(n))*int64(n))
}

// Run implements [emit.Operator].
func (b *Boundaries) Run(in *emit.Buffer, span emit.Span) *emit.Buffer {
	span.Work.SortByInstant(in)
	done := span.After
	if !b.started {
		// The first instant is no boundary.
		b.started, done = true, done+1
	}
	for _, r := range in.List {
		done = b.tick(done, r.Instant-1)
		b.rows[r.Owner()] += int(signOf(r.Removed))
		b.total += int(signOf(r.Removed))
	}
	b.tick(done, span.To)
	return &b.out
}

// tick gives the boundaries in (after, to], and returns how far that has come.
func (b *Boundaries) tick(after, to int64) int64 {
	for at := after; b.total > 0 && at < to; {
		next := int64(window.Never)
		for _, slide := range b.slides {
			next = min(next, window.NextBoundary(at, slide))
		}
		if at = next; at <= to {
			b.out.Rows.Len++
			b.out.Add(0, at, false)
		}
	}
	return max(after, to)
}

// Close implements [emit.Operator].
func (b *Boundaries) Close(lane emit.Owner) {
	b.total -= b.rows[lane]
	delete(b.rows, lane)
}
