package main

import (
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/bench"
)

// No machine is slow enough for these times to leave a cell out.
var tiny = effort{queries: 100, rows: 4000, pass: time.Hour, patience: time.Hour, driftQueries: 10, phaseRows: bench.RecoveryRows + bench.StepRows}

func TestReportWritesThePageAndItsCharts(t *testing.T) {
	dir, flips := t.TempDir(), bench.Flips(tiny.driftQueries)
	if err := run(tiny, bench.Workloads, flips[len(flips)-1:], dir, io.Discard); err != nil {
		t.Fatal(err)
	}
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil || strings.Contains(string(text), "NaN") || strings.Contains(string(text), "Inf") || strings.Contains(string(text), "%!") {
			t.Fatalf("%s: %v\n%s", name, err, text)
		}
		return string(text)
	}
	page := read(pageFile)
	for _, w := range bench.Workloads {
		if !strings.Contains(page, "| `"+w.Name+"` | 10 |") {
			t.Errorf("the table lacks %s:\n%s", w.Name, page)
		}
	}
	// Every workload has a line for eddyq, the closures and the index by hand.
	for name, want := range map[string]int{ratesFile: 3 * len(bench.Workloads), driftFile: 4} {
		var chart struct {
			Lines []struct{} `xml:"svg>polyline"`
		}
		if err := xml.Unmarshal([]byte(read(name)), &chart); err != nil || len(chart.Lines) < want || !strings.Contains(page, "("+name+")") {
			t.Errorf("%s has %d lines, want at least %d and a link to it: %v", name, len(chart.Lines), want, err)
		}
	}
}

func TestAWrongCountFailsTheReport(t *testing.T) {
	wrong := bench.Contender{Name: "wrong", Load: func(*bench.Trial, string) (bench.Counter, error) {
		return func() (int, error) { return 1_000_000, nil }, nil
	}}
	_, err := measure(tiny, bench.Workloads[0], []contender{{wrong, "Wrong", 1}}, io.Discard)
	if want := "alerts with 10 queries, by wrong: it counted 1000000 results"; err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestWinsFollowTheFigures(t *testing.T) {
	rates := func(rates ...float64) (cells []cell) {
		for _, rate := range rates {
			cells = append(cells, cell{rate: rate})
		}
		return cells
	}
	got := wins([]*sweep{{name: "w", queries: []int{10, 100, 1000}, cells: [][]cell{
		rates(100, 100, 0), rates(104, 50, 20), rates(0, 0, 0), rates(420, 150, 0), rates(900, 300, 300),
	}}})
	for _, want := range []string{
		"**Quamina**: faster than eddyq on these.\n  - `w`: alone at 1,000 queries, where eddyq is left out.\n",
		"**expr**: nowhere faster",
		"`w`: 4.2 times as fast at 10 queries; 1.5 times as fast at 100 queries.\n",
		"at 3.0 to 9.0 times",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestPlan(t *testing.T) {
	e := effort{rows: 1024, pass: time.Second, patience: 10 * time.Second}
	for name, c := range map[string]struct {
		past []cell
		rows int
		gap  gap
	}{
		"fast":           {[]cell{{rate: 5000}}, 1024, ""},
		"slowing":        {[]cell{{rate: 30_000}, {rate: 3000}}, 256, ""},
		"the fewest":     {[]cell{{rate: 1000}, {rate: 100}}, 32, ""},
		"too slow":       {[]cell{{rate: 100}, {rate: 10}}, 0, slowToMatch},
		"slow to load":   {[]cell{{rate: 5000, load: 2 * time.Second}}, 0, slowToLoad},
		"already missed": {[]cell{{rate: 5000}, {gap: slowToLoad}}, 0, slowToLoad},
	} {
		if rows, gap := (contender{passes: 1}).plan(e, 32, c.past); rows != c.rows || gap != c.gap {
			t.Errorf("%s: got %d rows and %q, want %d and %q", name, rows, gap, c.rows, c.gap)
		}
	}
}

func TestFigure(t *testing.T) {
	for x, want := range map[float64]string{0: "0", 0.000094: "0.000094", 0.0999: "0.10", 0.001: "0.0010", 1: "1.0", 9.96: "10", 53.4: "53", 1234: "1,200"} {
		if got := figure(x); got != want {
			t.Errorf("figure(%v) = %q, want %q", x, got, want)
		}
	}
}
