package main

import (
	"errors"
	"fmt"
	"os/signal"
	"syscall"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/output"
	"github.com/eddyq/eddyq/internal/replay"
	"github.com/eddyq/eddyq/internal/spill"
)

// playback holds the flags of the commands that play files through queries. A command embeds it.
type playback struct {
	Format  format   `short:"f" placeholder:"FORMAT" help:"json, csv, table or count (default: table on a terminal, else json)."`
	Until   *instant `placeholder:"TIME" help:"Run every query to this instant, instead of to the end of the input."`
	Sort    bool     `help:"Put the rows in time order first, in memory, so that none is late."`
	Rejects string   `placeholder:"FILE" help:"Write the bad rows to this file as NDJSON, each with its place and its reason."`
	Stats   bool     `help:"Print a summary of the routing on standard error."`

	Tuning tuning `embed:""`
}

// A job is what to play.
type job struct {
	rules    *catalog.Catalog
	ruleFile string                  // empty if there is none
	runs     func(query string) bool // nil for all
	inputs   []string                // as [replay.Open] takes them
	previews []*replay.Preview
	delivery *delivery                                        // nil to ignore the sinks
	reword   func(warnings catalog.Problems) catalog.Problems // nil to leave them as they are
}

// An instant is a timestamp on the command line.
type instant int64

// UnmarshalText implements [encoding.TextUnmarshaler].
func (t *instant) UnmarshalText(text []byte) error {
	nanos, err := literal.ParseTimestamp(text, nil)
	if err != nil {
		return fmt.Errorf("expected a time such as 2026-03-04T05:06:07Z, or Unix seconds, but got %q", text)
	}
	*t = instant(nanos)
	return nil
}

func (c *playback) play(con *console, job job) (failure error) {
	var out output.Writer // laid out for the machine's queries, which give no result before the replay
	options := c.Tuning.options()
	options.Replay, options.Deliver = true, func(results *engine.Results) { out.Write(results) }
	failed := &failures{rules: job.rules}
	options.Retire = failed.note
	space := spill.Temporary()
	defer func() { failure = errors.Join(failure, space.Close()) }()
	options.Runs, options.Space = job.runs, space
	if job.delivery != nil {
		options.Queues = job.delivery.store
	}
	m, err := machine.New(job.rules, options)
	if err != nil {
		return err
	}
	screen := newScreen(con)
	out = screen.writer(c.Format, m)
	progress := screen.progress
	input, err := replay.Open(m, job.inputs, replay.Options{
		Workers: c.Tuning.workers(), Sort: c.Sort, Until: (*int64)(c.Until), Stdin: con.stdin,
		Output: out, Progress: func(p replay.Progress) { progress(p) }, Previews: job.previews,
	})
	if err != nil {
		return usageError{err}
	}
	defer input.Close()
	if c.Rejects != "" {
		file, err := createRejects(c.Rejects, job.ruleFile, input)
		if err != nil {
			return usageError{fmt.Errorf("--rejects: %w", err)}
		}
		defer func() { failure = errors.Join(failure, file.Close()) }()
		input.ListRejects(file)
	}
	warnings := input.Warnings()
	if job.reword != nil {
		warnings = job.reword(warnings)
	}
	warn(con, warnings)

	ctx, stop := untilSignal()
	defer stop()
	if d := job.delivery; d != nil {
		if err := d.startForFiles(m, input); err != nil {
			return usageError{err}
		}
		defer func() { failure = d.finish(ctx, failure) }()
		progress = func(p replay.Progress) {
			screen.progress(p)
			_ = d.hub.Await(ctx, mostAhead) // the replay sees an interrupt too
		}
	}
	signal.Ignore(syscall.SIGPIPE) // a closed pipe is then an error of the write
	runErr := input.Run(ctx)
	screen.erase()
	if err := out.Close(); isClosedPipe(err) && job.delivery == nil { // the sinks would miss the rest
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot write the results: %w", err)
	}
	if err := errors.Join(c.conclude(con, m, input.FirstRejected(), time.Since(screen.start)), failed.report(con)); err != nil {
		return errors.Join(err, runErr)
	}
	if runErr != nil && ctx.Err() == nil {
		return dataError{runErr}
	}
	return runErr
}

// conclude tells what a run has to tell besides its results.
func (c *playback) conclude(con *console, m *machine.Machine, firstRejected *codec.Error, took time.Duration) error {
	counters := m.Stats()
	if c.Stats {
		if err := output.WriteSummary(con.stderr, &counters.Snapshot, counters.Rejected, took); err != nil {
			return err
		}
	}
	if firstRejected != nil {
		var rejected uint64
		for _, n := range counters.Rejected {
			rejected += n
		}
		con.tell(firstRejected)
		con.tell(rejected, "rows rejected")
	}
	return nil
}
