package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/eddyq/eddyq/bench"
	"github.com/eddyq/eddyq/bench/peers"
)

// A contender is a column of the table, and a line of the chart.
type contender struct {
	bench.Contender
	title string
	// passes multiplies the time that it is given. Only a short input would make eddyq's drift change more often,
	// or its first reviews of anchors count for more, while the others run at one pace from the first row.
	passes int
}

// eddyq comes first, and the index by hand last. Those between are the peers.
var contenders = []contender{
	{bench.Command, "eddyq", 5}, {peers.Quamina, "Quamina", 1}, {peers.Expr, "expr", 1}, {bench.Closures, "Closures", 1}, {bench.ByHand, "By hand", 5},
}

// limits are those of the workloads that have any of their own.
var limits = map[string]struct{ mostQueries, fewestRows, mostRows int }{
	"detections": {mostQueries: 100_000},
	"joins":      {fewestRows: 4000}, // as the windows are full only after 1,000
	// A row costs less until the windows have filled, which takes 600,000, so all get the same rows. With more queries
	// that takes minutes.
	"averages": {mostQueries: 100, fewestRows: 1_000_000, mostRows: 1_000_000},
}

const (
	usualFewestRows = 32
	pilotRows       = 4000   // by which the first size's rows are judged
	decodedRows     = 20_000 // for each measurement of decode
)

// A gap is why a cell has no figure. It prints as in the table.
type gap string

const (
	cannotRun   gap = ""
	slowToLoad  gap = "slow load"
	slowToMatch gap = "too slow"
)

// A cell is one contender at one size.
type cell struct {
	rate    float64 // rows a second, or 0 for a gap
	gap     gap
	load    time.Duration
	rows    int
	results int
}

// A sweep is one workload at every size.
type sweep struct {
	name    string
	queries []int
	cells   [][]cell // by contender, and then by size
	decode  float64  // rows a second
}

// measure times each contender at 10, 100, 1,000 and more queries.
func measure(e effort, w bench.Workload, contenders []contender, progress io.Writer) (*sweep, error) {
	dir, err := os.MkdirTemp("", "eddyq-trial-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	s := &sweep{name: w.Name, cells: make([][]cell, len(contenders))}
	e.rows = min(e.rows, cmp.Or(limits[w.Name].mostRows, e.rows))
	sample := w.New(1, min(decodedRows, e.rows))
	var decodes []float64
	for queries := 10; queries <= min(e.queries, cmp.Or(limits[w.Name].mostQueries, e.queries)); queries *= 10 {
		s.queries = append(s.queries, queries)
		trials := trials{Workload: w, queries: queries, dir: dir, made: map[int]*trial{}}
		for i, c := range contenders {
			next, err := trials.next(e, c, s.cells[i])
			if err != nil {
				return nil, fmt.Errorf("%s with %d queries, by %s: %w", w.Name, queries, c.Name, err)
			}
			if s.cells[i] = append(s.cells[i], next); next.rate > 0 {
				fmt.Fprintf(progress, "%-12s %8d %-9s %8d rows %10.0f rows/s, loaded in %.2f s\n", w.Name, queries, c.Name, next.rows, next.rate, next.load.Seconds())
			}
		}
		clear(trials.made)
		runtime.GC() // so that decode pays for nobody's garbage
		took, err := sample.Decode()
		if err != nil {
			return nil, err
		}
		decodes = append(decodes, float64(sample.Rows)/took.Seconds())
	}
	slices.Sort(decodes)
	s.decode = decodes[len(decodes)/2]
	return s, nil
}

// plan returns the rows for a contender's next size, from its cells at the sizes so far, or else why it gets none.
// Rows come in halvings of the most, so that contenders often share a trial.
func (c contender) plan(e effort, fewest int, past []cell) (int, gap) {
	last, pass := past[len(past)-1], time.Duration(c.passes)*e.pass
	if last.rate == 0 {
		return 0, last.gap
	}
	// Ten times the queries take ten times as long to load, and slow a row as much as the last step did.
	// A loop over all the queries is known to slow from the first step.
	rate := last.rate
	if len(past) == 1 && c.Visits > 0 {
		rate /= 10
	} else if len(past) > 1 {
		rate *= min(last.rate/past[len(past)-2].rate, 1)
	}
	switch {
	case 10*last.load > e.patience:
		return 0, slowToLoad
	case float64(fewest) > rate*e.patience.Seconds():
		return 0, slowToMatch
	}
	rows := e.rows
	for float64(rows) > rate*pass.Seconds() {
		rows /= 2
	}
	return max(rows, fewest), ""
}

// trials are those of one workload with one number of queries.
type trials struct {
	bench.Workload
	queries int
	dir     string
	made    map[int]*trial // by rows
}

type trial struct {
	*bench.Trial
	results int // by hand
}

// next measures a contender, given its cells at the smaller sizes.
func (ts *trials) next(e effort, c contender, past []cell) (cell, error) {
	if len(past) == 0 {
		pilot, err := ts.time(c, min(pilotRows, e.rows))
		if err != nil {
			return cell{}, err
		}
		pilot.load = 0 // which tells nothing of a larger size
		past = []cell{pilot}
	}
	rows, why := c.plan(e, min(cmp.Or(limits[ts.Name].fewestRows, usualFewestRows), e.rows), past)
	if rows == 0 {
		return cell{gap: why}, nil
	}
	return ts.time(c, rows)
}

func (ts *trials) get(rows int) (*trial, error) {
	if t := ts.made[rows]; t != nil {
		return t, nil
	}
	t := &trial{Trial: ts.New(ts.queries, rows)}
	var err error
	t.results, err = t.ByHand()()
	ts.made[rows] = t
	return t, err
}

// time loads a contender and gives it so many rows, of which it must count as many results as the index by hand.
func (ts *trials) time(c contender, rows int) (cell, error) {
	t, err := ts.get(rows)
	if err == nil && c.Name == bench.Command.Name { // the others read no files
		err = t.Save(ts.dir)
	}
	if err != nil {
		return cell{}, err
	}
	runtime.GC()
	start := time.Now()
	counter, err := c.Load(t.Trial, ts.dir)
	load := time.Since(start)
	if errors.Is(err, errors.ErrUnsupported) {
		return cell{gap: cannotRun}, nil
	} else if err != nil {
		return cell{}, err
	}
	runtime.GC() // so that the pass pays only for its own garbage
	start = time.Now()
	results, err := counter()
	took := time.Since(start)
	if err == nil && results != t.results {
		err = fmt.Errorf("it counted %d results in %d rows, and the index by hand %d", results, rows, t.results)
	}
	return cell{rate: float64(rows) / took.Seconds(), load: load, rows: rows, results: results}, err
}
