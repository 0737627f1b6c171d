package bench

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/eddyq/eddyq"
	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/output"
	"github.com/eddyq/eddyq/internal/replay"
)

// A Contender is one way to run a trial.
type Contender struct {
	Name string
	// Load takes in the queries, which is timed apart. dir holds the trial as files: rules.yaml, params.csv, and
	// STREAM.ndjson for each input. For a workload that it cannot run, Load returns [errors.ErrUnsupported].
	Load func(t *Trial, dir string) (Counter, error)
	// Visits, for one that tries every query on every row, bounds rows × queries so that it ends. 0 is no bound.
	Visits int
}

// The contenders that need no other module. The time of each includes parsing.
var (
	// Command is what `eddyq run --workers 1 --format count` does: it reads the files and counts the results.
	Command = Contender{Name: "eddyq", Load: underPolicy(eddy.Adaptive)}
	// Static is the same with `--policy static`. It is for drift, where it tests most queries on most rows.
	Static = Contender{Name: "static", Visits: 2_000_000_000, Load: underPolicy(eddy.Static)}
	// Library is the Go API: [eddyq.Engine.Load], with a handler that is called for each result.
	Library = Contender{Name: "library", Load: loadLibrary}
	// Closures tries one Go closure for each query, after a parser that checks nothing.
	Closures = Contender{Name: "closures", Visits: 200_000_000, Load: func(t *Trial, _ string) (Counter, error) { return t.Closures(), nil }}
	// ByHand is the ceiling: the same parser, and an index that knows the workload. It counts, and makes no results.
	ByHand = Contender{Name: "hand", Load: func(t *Trial, _ string) (Counter, error) { return t.ByHand(), nil }}
)

// rows returns how many of so many rows the contender can take with so many queries.
func (c Contender) rows(queries, rows int) int {
	if c.Visits == 0 {
		return rows
	}
	return min(max(c.Visits/queries, fewestRows), rows)
}

// Save writes the files that a contender loads.
func (t *Trial) Save(dir string) error {
	write := func(name string, text []byte) error { return os.WriteFile(filepath.Join(dir, name), text, 0o600) }
	err := errors.Join(write("rules.yaml", []byte(t.Rules)), write("params.csv", []byte(t.Params)))
	for _, in := range t.Inputs {
		err = errors.Join(err, write(in.Stream+".ndjson", in.Text))
	}
	return err
}

func underPolicy(policy eddy.Policy) func(*Trial, string) (Counter, error) {
	return func(t *Trial, dir string) (Counter, error) { return loadCommand(t, dir, policy) }
}

func loadCommand(t *Trial, dir string, policy eddy.Policy) (Counter, error) {
	rules, problems := catalog.Load(filepath.Join(dir, "rules.yaml"))
	if rules == nil {
		return nil, problems
	}
	var names []output.Query
	for _, q := range rules.Queries {
		names = append(names, output.Query{Name: q.Name})
	}
	counts := output.NewCount(io.Discard, names)
	m, err := machine.New(rules, machine.Options{Policy: policy, Replay: true, Deliver: counts.Write})
	if err != nil {
		return nil, err
	}
	m.Tick() // which builds the indexes
	var args []string
	for _, in := range t.Inputs {
		args = append(args, in.Stream+"="+filepath.Join(dir, in.Stream+".ndjson"))
	}
	return func() (int, error) {
		files, err := replay.Open(m, args, replay.Options{Workers: 1, Output: counts})
		if err != nil {
			return 0, err
		}
		defer files.Close()
		err = files.Run(context.Background())
		return int(m.Stats().Results), err
	}, nil
}

func loadLibrary(t *Trial, dir string) (Counter, error) {
	engine, err := eddyq.Open(eddyq.Options{Recorded: true})
	if err != nil {
		return nil, err
	}
	count := 0
	_, err = engine.SubscribeAll(func(eddyq.Result) { count++ })
	if err := errors.Join(err, engine.DefineFile(filepath.Join(dir, "rules.yaml")), engine.Tick()); err != nil {
		return nil, err
	}
	turns := t.turns()
	return func() (int, error) {
		defer engine.Close()
		for _, in := range turns {
			if _, err := engine.Load(in.Stream, bytes.NewReader(in.Text)); err != nil {
				return 0, err
			}
		}
		err := engine.Finish()
		return count, err
	}, nil
}

// turns cuts the inputs into pieces that alternate, so that no stream runs far ahead of the others.
func (t *Trial) turns() (turns []Input) {
	const rowsPerTurn = 4096
	left := slices.Clone(t.Inputs)
	for slices.ContainsFunc(left, func(in Input) bool { return len(in.Text) > 0 }) {
		for i, in := range left {
			in.Text, left[i].Text = cutLines(in.Text, rowsPerTurn)
			turns = append(turns, in)
		}
	}
	return turns
}
