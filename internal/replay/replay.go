// Package replay plays files into a machine, as the run command does.
//
// A file is read a block at a time. Rows with no time (those of untimed tables and of arrival-time streams) go to
// the machine at once, in the order of their files. Rows with a time wait in a lane, one for each file and source,
// until the merge in merge.go gives them. What the machine is given, and in what order, depends only on the files.
package replay

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"time"

	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/machine"
)

// Times before and after all others.
const (
	never   = math.MinInt64
	forever = math.MaxInt64
)

// Options say how to read.
type Options struct {
	Workers int       // goroutines that parse. With fewer than 2, the caller's does
	Sort    bool      // whether to put each file's rows in time order first, in memory
	Until   *int64    // the last instant; nil for the end of the input
	Stdin   io.Reader // the file named "-"

	// Previews are those of files among the arguments. A pipe goes on from its preview.
	Previews []*Preview

	// Output is where the machine's results go. It is flushed whenever the input has nothing ready,
	// and its first error ends the replay.
	Output interface {
		Flush() error
		Err() error
	}
	// Progress, unless nil, is called after each block, and while the input has nothing ready.
	Progress func(Progress)
}

// Progress tells how far a replay has come.
type Progress struct {
	Rows       uint64
	Read, Size int64 // in bytes, as stored. Size is 0 if some file is not a regular one
}

// A Replay is one pass over some files.
type Replay struct {
	machine *machine.Machine
	options Options
	sources []*source // the tables, then the streams
	files   []*file   // those not yet read to their end, in the order that breaks ties
	pool    *pool
	ticker  *time.Ticker // nil until a live file is read

	start    int64 // the wall clock when the run began
	earliest int64 // of the rows given, late ones aside
	begun    bool
	reached  int64

	fault error // the bad row that ends the input
	stop  int64 // the greatest time before it in its file

	progress    Progress
	firstReject *codec.Error
	rejects     io.Writer // nil unless bad rows are listed
}

// Run plays the files into the machine, which must be new and have [machine.Options.Replay].
//
// A bad row ends all input at its time, and is returned as a [*codec.Error] after the results of what came before.
// Late rows that a query left out are returned as a [*LateError] for each source. The errors are joined.
func (r *Replay) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r.pool = newPool(ctx, r.options.Workers)
	for _, f := range r.files {
		if f.live {
			f.reader.readAhead(ctx, r.pool) // a writer may open its pipes in any order
		}
	}
	r.start = r.machine.Tick()
	if r.options.Until != nil {
		r.machine.StopAt(*r.options.Until)
	}
	if err := r.loadUntimedTables(ctx); err != nil {
		return err
	}
	if !r.machine.NeedsFirstInstant() {
		r.begin(engine.Dawn)
	}
	if err := r.survey(ctx); err != nil {
		return err
	}
	// The stamps of arrival-time rows say nothing of how far a timed table must have come.
	if slices.ContainsFunc(r.files, (*file).hasUntimed) {
		if err := r.play(ctx, (*file).isTable); err != nil {
			return err
		}
	}
	if err := r.play(ctx, func(*file) bool { return true }); err != nil {
		return err
	}
	return r.finish()
}

func (r *Replay) loadUntimedTables(ctx context.Context) error {
	for _, f := range slices.Clone(r.files) {
		for f.isTable() && f.hasUntimed() {
			if err := errors.Join(r.read(ctx, f), r.fault); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Replay) finish() error {
	r.Close()
	r.level(r.stop)
	// What follows a bad row is unknown, not silent, so no clock may run on over it.
	if until := r.options.Until; r.fault != nil && until != nil {
		r.machine.StopAt(min(r.stop, *until))
	} else if slices.ContainsFunc(r.sources, func(s *source) bool { return s.given > r.stop }) {
		r.machine.StopAt(r.stop)
	}
	r.machine.Finish()
	var errs []error
	for _, s := range r.sources {
		if s.late.missed {
			errs = append(errs, &s.late)
		}
	}
	return errors.Join(append(errs, r.fault)...)
}

// FirstRejected returns the first bad row that was skipped, or nil.
func (r *Replay) FirstRejected() *codec.Error { return r.firstReject }

// Close closes the files.
func (r *Replay) Close() {
	for _, f := range r.files {
		f.close()
	}
	r.files = nil
	if r.ticker != nil {
		r.ticker.Stop()
	}
}
