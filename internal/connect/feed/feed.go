// Package feed reads a source into a machine: it decodes the messages, merges their partitions by time,
// and logs each partition's mark with its rows.
//
// The source's goroutine decodes each batch into a parcel, and queues that. A writer takes all that the merger lets go,
// and offers it as one record. So a record is as large as what came while the one before was being synced.
//
// In a cluster each machine has a feed of its own over the whole source, and its writer sifts out the others' rows.
// Here a partition is always one of the source's.
package feed

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/queries/connectors"
)

// Options configure a Feed.
type Options struct {
	Machine  *machine.Machine
	Name     string // of the stream or table, whose declaration may change while the feed runs
	Settings *connectors.Source
	Source   connect.Source
	Monitor  *connect.Monitor
	Seat     connect.Seat
}

// A Feed reads one source.
type Feed struct {
	options        Options
	messages, gaps atomic.Uint64
	latest         atomic.Pointer[reading]
}

// Stats describe a feed. The counts are since it started.
type Stats struct {
	Messages, Gaps uint64 // a message counts once its rows are logged
	Lag            int64  // what has not been logged yet: messages, or a file's bytes
	Partitions     int
}

// New returns a feed that has not connected.
func New(o Options) *Feed { return &Feed{options: o} }

// Run reads until ctx ends, and connects again after each failure. It logs what is ready before it returns.
// It also ends once the machine has lost its log.
func (f *Feed) Run(ctx context.Context) {
	for stuck := false; f.options.Seat.Await(ctx); {
		err := f.read(ctx, stuck)
		if errors.Is(err, machine.ErrLogLost) {
			return
		}
		if ctx.Err() != nil || errors.Is(err, machine.ErrStale) || errors.Is(err, connect.ErrNotHeld) {
			continue
		}
		state := connect.Retrying
		stuck = errors.Is(err, connect.ErrGap) || errors.Is(err, errUnreadable)
		if errors.Is(err, connect.ErrGap) {
			if state = connect.Stopped; f.options.Monitor.Health().State != state {
				f.gaps.Add(1)
			}
		}
		connect.Wait(ctx, f.options.Monitor.Fail(state, err))
	}
}

// read calls the source once, from the marks that are logged. Whatever it has not logged by the end is forgotten.
func (f *Feed) read(ctx context.Context, stuck bool) error {
	target := f.options.Machine.Target(f.options.Name)
	if target.Source == nil {
		return fmt.Errorf("there is no stream or table named %q", f.options.Name)
	}
	if !Reads(f.options.Seat.Share, target.Source) { // it has just lost its key
		connect.Wait(ctx, longestPause)
		return machine.ErrStale
	}
	r, err := newReading(f, target, stuck)
	if err != nil {
		return err
	}
	return r.run(ctx)
}

// Stats may be called on any goroutine.
func (f *Feed) Stats() Stats {
	s := Stats{Messages: f.messages.Load(), Gaps: f.gaps.Load()}
	if r := f.latest.Load(); r != nil {
		s.Lag, s.Partitions = r.lag()
	}
	return s
}
