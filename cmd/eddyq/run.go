package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/pprof"
	"syscall"
	"time"

	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/output"
	"github.com/eddyq/eddyq/internal/replay"
)

type runCommand struct {
	Rules  string   `arg:"" help:"The rule file: YAML, or statements in a .sql file."`
	Inputs []string `arg:"" name:"[name=]file" optional:"" sep:"none" help:"The rows of the stream or table NAME, as CSV or NDJSON, plain or compressed. - is standard input."`

	Format     format   `short:"f" placeholder:"FORMAT" help:"json, csv, table or count (default: table on a terminal, else json)."`
	Query      []string `short:"q" placeholder:"GLOB" help:"Run only the queries whose names match."`
	Until      *instant `placeholder:"TIME" help:"Run every query to this instant, instead of to the end of the input."`
	Sort       bool     `help:"Put the rows in time order first, in memory, so that none is late."`
	Stats      bool     `help:"Print a summary of the routing on standard error."`
	CPUProfile string   `name:"cpuprofile" hidden:"" help:"Write a CPU profile to this file."`

	Tuning tuning `embed:""`
}

// Help implements [kong.HelpProvider].
func (*runCommand) Help() string {
	return `Files with event times are merged by time, and others are read in the order given. A FILE with no NAME
belongs to the only stream, or has _stream in each row.

Examples:

	eddyq run rules.yaml trades.csv
	eddyq run rules.yaml trades='2026-03-*.csv.gz' accounts=accounts.csv --format count
	eddyq run rules.yaml trades.csv --query 'big_*' --format csv > big.csv
	tail -f events.ndjson | eddyq run rules.yaml -`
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

func (c *runCommand) Run(con *console) error {
	if c.CPUProfile != "" {
		stop, err := profile(c.CPUProfile)
		if err != nil {
			return usageError{fmt.Errorf("--cpuprofile: %w", err)}
		}
		defer stop()
	}
	rules, err := loadRules(con, c.Rules)
	if err != nil {
		return err
	}
	var out output.Writer // laid out for the machine's queries, which give no result before the replay
	options := c.Tuning.options()
	options.Replay, options.Deliver = true, func(results *engine.Results) { out.Write(results) }
	failed := &failures{rules: rules}
	options.Retire = failed.note
	if options.Runs, err = selectQueries(rules.Queries, c.Query); err != nil {
		return usageError{err}
	}
	m, err := machine.New(rules, options)
	if err != nil {
		return err
	}
	screen := newScreen(con)
	out = screen.writer(c.Format, m)
	input, err := replay.Open(m, c.Inputs, replay.Options{
		Workers: c.Tuning.workers(), Sort: c.Sort, Until: (*int64)(c.Until), Stdin: con.stdin,
		Output: out, Progress: screen.progress,
	})
	if err != nil {
		return usageError{err}
	}
	defer input.Close()
	warn(con, input.Warnings())

	ctx, stop := untilSignal()
	defer stop()
	signal.Ignore(syscall.SIGPIPE) // a closed pipe is then an error of the write
	runErr := input.Run(ctx)
	screen.erase()
	if err := out.Close(); isClosedPipe(err) {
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
func (c *runCommand) conclude(con *console, m *machine.Machine, firstRejected *codec.Error, took time.Duration) error {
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

func profile(path string) (stop func(), err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if err := pprof.StartCPUProfile(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() {
		pprof.StopCPUProfile()
		_ = file.Close() // a profile that was cut short shows when it is read
	}, nil
}
