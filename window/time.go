package window

import (
	"math"
	"sort"
)

const (
	// Dawn is before every row of a stream. The rows of an untimed table are there already.
	Dawn = math.MinInt64 + 2
	// Never is after every instant.
	Never = math.MaxInt64
)

// Clamp keeps a timestamp strictly between Dawn and Never, with room to name its neighbours.
func Clamp(t int64) int64 { return min(max(t, Dawn+2), Never-2) }

// Later returns t + d for d ≥ 0, or Never if that is too late to represent.
func Later(t, d int64) int64 {
	if t > Never-d {
		return Never
	}
	return t + d
}

// Earlier returns t − d for d ≥ 0, or the earliest time there is.
func Earlier(t, d int64) int64 {
	if t < math.MinInt64+d {
		return math.MinInt64
	}
	return t - d
}

// Boundary returns the latest multiple of slide that is at most t.
func Boundary(t, slide int64) int64 {
	past := t % slide
	if past < 0 {
		past += slide
	}
	return Earlier(t, past)
}

// NextBoundary returns the first multiple of slide that is after t, or Never.
func NextBoundary(t, slide int64) int64 {
	past := t % slide
	if past < 0 {
		return t - past
	}
	return Later(t, slide-past)
}

// A finger searches an ascending list. Tuples come nearly in time order, so it looks beside its last answer first.
type finger int

// count returns the number of instants that are at most t.
func (f *finger) count(instants []int64, t int64) int {
	at := min(int(*f), len(instants))
	if at == 0 || instants[at-1] <= t {
		for end := min(at+8, len(instants)); at < end && instants[at] <= t; {
			at++
		}
		if at == len(instants) || instants[at] > t {
			*f = finger(at)
			return at
		}
	}
	at = sort.Search(len(instants), func(i int) bool { return instants[i] > t })
	*f = finger(at)
	return at
}
