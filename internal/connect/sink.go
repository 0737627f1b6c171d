package connect

import (
	"context"
	"time"
)

// A Sink delivers results to an outside system. One goroutine calls it. It connects when it first needs to,
// and again after a failure, reading its secrets afresh. It checks its [Seat] just before each thing that it sends.
type Sink interface {
	// Send delivers results in order, and returns how many the receiver has taken for good. It returns soon after ctx ends.
	// If it takes fewer than all, the error says why not the next. The rest are then sent again, at once if there is no
	// error, and otherwise after a pause, unless that is a [*Refusal].
	Send(ctx context.Context, results []Result) (taken int, err error)
	// Close lets go of its connections.
	Close()
}

// A Tender is a sink with work of its own.
type Tender interface {
	// Tend is called at the start and then after each pause that it asks for, between batches, while sending works.
	// After an error it is called again sooner.
	Tend(ctx context.Context) (pause time.Duration, err error)
}

// A Refusal says that the receiver will never take a result, which is therefore set aside.
// A fault that a change of settings would cure, such as a wrong password, is no refusal.
type Refusal struct {
	Err error
	// Vague says that any of the results that were not taken may be the one. Smaller batches then find it.
	Vague bool
}

func (r *Refusal) Error() string { return r.Err.Error() }
func (r *Refusal) Unwrap() error { return r.Err }

// A Delay is a failure after which the receiver has asked for a pause.
type Delay struct {
	Err   error
	Pause time.Duration
}

func (d *Delay) Error() string { return d.Err.Error() }
func (d *Delay) Unwrap() error { return d.Err }
