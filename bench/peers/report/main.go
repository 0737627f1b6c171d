// Report runs every workload with eddyq, its peers and the baselines on one core, checks that they agree, and writes
// comparison.md and its charts. It takes about five minutes, and wants an idle machine.
//
//	cd bench/peers && go run ./report
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/eddyq/eddyq/bench"
)

// The files that are written.
const (
	pageFile  = "comparison.md"
	ratesFile = "comparison-queries.svg"
	driftFile = "comparison-drift.svg"
)

// An effort says how much to measure.
type effort struct {
	queries, rows int           // the most of each
	pass          time.Duration // what a contender's rows are sized to take at most
	patience      time.Duration // the longest that it may be expected to take to load, or over the fewest rows
	driftQueries  int
	phaseRows     int
}

var (
	full  = effort{queries: 1_000_000, rows: 2_000_000, pass: 600 * time.Millisecond, patience: 10 * time.Second, driftQueries: 100_000, phaseRows: 250_000}
	quick = effort{queries: 1000, rows: 50_000, pass: 30 * time.Millisecond, patience: 5 * time.Second, driftQueries: 1000, phaseRows: 75_000}
)

func main() {
	log.SetFlags(0)
	isQuick := flag.Bool("quick", false, "make a trial run at small sizes, into a temporary folder unless -out is given")
	out := flag.String("out", "", "the `folder` to write to (default ../../docs)")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("report: unexpected argument %q; name the folder with -out", flag.Arg(0))
	}
	e, dir, err := full, *out, error(nil)
	if *isQuick {
		e = quick
	}
	if dir == "" && *isQuick {
		dir, err = os.MkdirTemp("", "eddyq-report-")
	} else if dir == "" {
		dir = filepath.Join("..", "..", "docs")
	}
	runtime.GOMAXPROCS(1)
	if err == nil {
		err = run(e, bench.Workloads, bench.Flips(e.driftQueries), dir, os.Stderr)
	}
	if err != nil {
		log.Fatal("report: ", err)
	}
	fmt.Println(filepath.Join(dir, pageFile))
}

// A report is all that was measured.
type report struct {
	effort
	sweeps []*sweep
	flips  []flip
}

type flip struct {
	name string
	*bench.Race
}

// run writes nothing unless every contender has agreed.
func run(e effort, workloads []bench.Workload, flips []bench.Flip, dir string, progress io.Writer) error {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("there is no folder %s; run this in bench/peers, or name one with -out", dir)
	}
	r := report{effort: e}
	for _, w := range workloads {
		s, err := measure(e, w, contenders, progress)
		if err != nil {
			return err
		}
		r.sweeps = append(r.sweeps, s)
	}
	var drift *bench.Race
	for _, f := range flips {
		fmt.Fprintln(progress, "the flip", f.Name)
		race, err := f.Race(e.phaseRows, 1, bench.Clock())
		if err != nil {
			return err
		}
		if r.flips = append(r.flips, flip{f.Name, race}); f.Name == "drift" {
			drift = race
		}
	}
	write := func(name, text string) error { return os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644) }
	return errors.Join(write(pageFile, r.page()), write(ratesFile, ratesChart(r.sweeps)), write(driftFile, driftChart(drift, e.driftQueries)))
}
