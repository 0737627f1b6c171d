package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/replay"
	"github.com/eddyq/eddyq/internal/spill"
	"github.com/eddyq/eddyq/internal/why"
)

// whyFlags ask what one query did at one instant, in place of the results.
type whyFlags struct {
	Why string   `placeholder:"QUERY" help:"Tell what this query did at the instant --at, and why, instead of printing results."`
	At  *instant `placeholder:"TIME" help:"The instant for --why."`
	ID  string   `name:"id" placeholder:"ID" help:"The instance for --why, if the query is a template."`
}

// check refuses the flags that do not go together.
func (f *whyFlags) check(c *runCommand) error {
	switch p := &c.Playback; {
	case f.Why == "" && (f.At != nil || f.ID != ""):
		return errors.New("--at and --id go with --why: add --why QUERY")
	case f.Why == "":
	case c.Deliver:
		return errors.New("--why gives no results to send: leave out --deliver")
	case f.At == nil:
		return errors.New("--why needs an instant: add --at TIME, such as the time of the row that you expected a result for")
	case len(c.Query) > 0 || p.Until != nil || p.Stats || p.Rejects != "":
		return errors.New("--why runs one query up to --at, and prints only its answer: leave out --query, --until, --stats and --rejects")
	case !slices.Contains([]format{"", "table", "json"}, p.Format):
		return fmt.Errorf("--why answers in text or as JSON, not as %s: write --format json, or leave it out", p.Format)
	}
	return nil
}

// tell plays the files through one query, and prints the answer.
func (f *whyFlags) tell(con *console, c *playback, rules *catalog.Catalog, inputs []string) (failure error) {
	q := rules.Query(f.Why)
	if q == nil {
		return usageError{fmt.Errorf("--why %q names no query: %s", f.Why, globHint(rules.Queries, f.Why))}
	}
	witness := &why.Witness{Query: q.Name, ID: f.ID, At: int64(*f.At)}
	space := spill.Temporary()
	defer func() { failure = errors.Join(failure, space.Close()) }()
	options := c.Tuning.options()
	options.Replay, options.Space, options.Deliver, options.Retire = true, space, witness.Deliver, witness.Retire
	options.Runs = func(name string) bool { return name == q.Name }
	m, err := machine.New(rules, options)
	if err != nil {
		return err
	}
	if err := witness.Watch(m); err != nil {
		return usageError{withWayOut(err)}
	}
	screen := newScreen(con)
	input, err := replay.Open(m, inputs, replay.Options{
		Workers: c.Tuning.workers(), Sort: c.Sort, Until: &witness.At, Stdin: con.stdin, Output: noOutput{}, Progress: screen.progress,
	})
	if err != nil {
		return usageError{err}
	}
	defer input.Close()
	ctx, stop := untilSignal()
	defer stop()
	err = input.Run(ctx)
	if screen.erase(); ctx.Err() != nil {
		return err
	} else if !isOnlyLate(err) {
		return dataError{err}
	}
	answer, err := witness.Answer()
	switch {
	case err != nil:
	case c.Format == "json":
		encoder := json.NewEncoder(con.stdout)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(answer)
	default:
		_, err = fmt.Fprint(con.stdout, answer)
	}
	return err
}

func withWayOut(err error) error {
	switch {
	case errors.Is(err, why.ErrNeedsID):
		return fmt.Errorf("%w: add --id ID", err)
	case errors.Is(err, why.ErrNoTemplate):
		return fmt.Errorf("%w: leave out --id", err)
	case errors.Is(err, why.ErrNoEventTime):
		return fmt.Errorf("%w: give it one, with time: COLUMN", err)
	}
	return err
}

// isOnlyLate reports whether a replay met nothing worse than late rows, which the answer speaks of where they matter.
func isOnlyLate(err error) bool {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return !slices.ContainsFunc(joined.Unwrap(), func(err error) bool { return !isOnlyLate(err) })
	}
	_, isLate := errors.AsType[*replay.LateError](err)
	return err == nil || isLate
}

// noOutput is for a replay that prints no results.
type noOutput struct{}

func (noOutput) Flush() error { return nil }
func (noOutput) Err() error   { return nil }
