package window

import (
	"encoding/binary"
	"math"

	"github.com/eddyq/eddyq/internal/column"
)

// NoLimit is the Rows or Range of a window that has no such limit.
const NoLimit = -1

// A Spec says which window is meant.
type Spec struct {
	Key   []int // the columns that Rows and Reach apply by, and that a removal finds its row by
	Rows  int64
	Range int64

	Delay    int64
	Slide    int64 // 0 for a window that moves at every instant
	Periodic bool  // a row on a boundary belongs to the period that ends there

	OnField bool
	Field   int
	Reach   float64
	// Floor tells apart field windows that began at different rows, since what they hold depends on all that they have seen.
	Floor int64

	// Relation is set for a log with removals.
	Relation bool
	// Prompt makes a change that is given too late for its instant take effect at the next that is still open.
	Prompt bool
}

// Everything is the window that rows never leave.
var Everything = Spec{Rows: NoLimit, Range: NoLimit}

// Bounded reports whether rows can leave the window.
func (s Spec) Bounded() bool {
	return s.Relation || s.OnField || s.Rows != NoLimit || s.Range != NoLimit
}

// InQueues reports whether rows leave in order within each key, but not across keys.
func (s Spec) InQueues() bool {
	return s.Relation || s.Rows != NoLimit && (len(s.Key) > 0 || s.Range != NoLimit)
}

// InOrder reports whether rows leave in the order that they came.
func (s Spec) InOrder() bool { return !s.InQueues() && !s.OnField }

// Edge returns the latest timestamp that has entered by instant t.
func (s *Spec) Edge(t int64) int64 {
	switch {
	case s.Slide == 0:
		return Earlier(t, s.Delay)
	case s.Periodic:
		return Boundary(t, s.Slide)
	}
	return Earlier(Boundary(t, s.Slide), 1)
}

// Reached is the inverse of Edge: it returns the first instant whose edge is t or later.
func (s *Spec) Reached(t int64) int64 {
	switch {
	case s.Slide == 0:
		return Later(t, s.Delay)
	case s.Periodic && t != Never:
		t--
	}
	return NextBoundary(t, s.Slide)
}

// Gone returns the latest timestamp that RANGE has ended by instant t.
func (s *Spec) Gone(t int64) int64 {
	if s.Range == NoLimit {
		return math.MinInt64
	}
	return Earlier(s.Edge(t), s.Range)
}

// Expiry is the inverse of Gone: it returns the instant at which RANGE ends a row with timestamp t, or Never.
func (s *Spec) Expiry(t int64) int64 {
	if s.Range == NoLimit {
		return Never
	}
	return s.Reached(Later(t, s.Range))
}

// AppendKey appends bytes that are equal only for equal specs.
func (s Spec) AppendKey(key []byte) []byte {
	for _, flag := range []bool{s.Relation, s.Prompt, s.Periodic, s.OnField} {
		key = append(key, byte(column.BoolWord(flag)))
	}
	reach := int64(column.DoubleWord(s.Reach))
	for _, n := range []int64{s.Rows, s.Range, s.Delay, s.Slide, int64(s.Field), reach, s.Floor, int64(len(s.Key))} {
		key = binary.AppendVarint(key, n)
	}
	for _, c := range s.Key {
		key = binary.AppendVarint(key, int64(c))
	}
	return key
}
