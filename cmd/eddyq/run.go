package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/pprof"
)

type runCommand struct {
	Rules  string   `arg:"" help:"The rule file: YAML, or statements in a .sql file."`
	Inputs []string `arg:"" name:"[name=]file" optional:"" sep:"none" help:"The rows of the stream or table NAME, as CSV or NDJSON, plain or compressed. - is standard input."`

	Query      []string `short:"q" placeholder:"GLOB" help:"Run only the queries whose names match."`
	Deliver    bool     `help:"Send the results to their sinks too. With no files, read the sources until interrupted."`
	CPUProfile string   `name:"cpuprofile" hidden:"" help:"Write a CPU profile to this file."`

	Playback playback `embed:""`
	Why      whyFlags `embed:""`
}

// Help implements [kong.HelpProvider].
func (*runCommand) Help() string {
	return `Files with event times are merged by time, and others are read in the order given. A FILE with no NAME
belongs to the only stream, or has _stream in each row.

Examples:

	eddyq run rules.yaml trades.csv
	eddyq run rules.yaml trades='2026-03-*.csv.gz' accounts=accounts.csv --format count
	eddyq run rules.yaml trades.csv --query 'big_*' --format csv > big.csv
	eddyq run rules.yaml trades.csv --why big_trade --at 2026-03-04T09:30:07Z
	tail -f events.ndjson | eddyq run rules.yaml -`
}

func (c *runCommand) Run(con *console) error {
	if err := c.Why.check(c); err != nil {
		return usageError{err}
	}
	paceCollector()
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
	if c.Why.Why != "" {
		return c.Why.tell(con, &c.Playback, rules, c.Inputs)
	}
	runs, err := selectQueries(rules.Queries, c.Query)
	if err != nil {
		return usageError{err}
	}
	work := job{rules: rules, ruleFile: c.Rules, runs: runs, inputs: c.Inputs}
	if c.Deliver {
		return c.Playback.deliver(con, work)
	}
	return c.Playback.play(con, work)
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
