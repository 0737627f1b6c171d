package emit

import "github.com/eddyq/eddyq/internal/snap"

// A Span is the instants (After, To] that are being evaluated.
type Span struct {
	After, To int64
	Work      *Workspace
}

// An Operator keeps state between spans, apart for each owner.
type Operator interface {
	// Run takes what the blocks gave in a span, which may be nothing, and returns its output in time order.
	// That is in, or a buffer of its own which the caller resets.
	Run(in *Buffer, span Span) *Buffer
	// Close forgets an owner.
	Close(Owner)
	// Size estimates the bytes of its state, and Weigh shares that out among the owners, in any number of calls to add.
	Size() int
	Weigh(add func(Owner, int))
	// Count returns how many keys it keeps for an owner; or how many rows, if it keeps a window.
	Count(Owner) int
	// Transfer writes its state between two spans, or reads it into an operator that has not run.
	Transfer(*snap.Coder)
}

// A Scheduler is an operator that can have output at instants when it has no input.
type Scheduler interface {
	// Reach returns an instant past after, up to which it has about n things to do at most.
	Reach(after int64, n int) int64
}
