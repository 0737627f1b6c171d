package ruletest

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the expected reports")

// report returns a test file's problems, or else its tests' differences.
func report(t *testing.T, path string) string {
	t.Helper()
	tests, problems := Load(path)
	if problems.HasErrors() {
		return problems.String() + "\n"
	}
	var text string
	for _, test := range tests {
		difference, err := test.Run()
		if err != nil {
			t.Fatal(err)
		}
		if difference != "" {
			text += test.Name + "\n" + difference
		}
	}
	return text
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// TestReports compares the report on each file in testdata with the .txt beside it. With none, its tests must pass.
func TestReports(t *testing.T) {
	t.Chdir("testdata")
	paths, _ := filepath.Glob("*.yaml")
	for _, path := range paths {
		got, expected := report(t, path), strings.TrimSuffix(path, "yaml")+"txt"
		want, err := os.ReadFile(expected)
		if *update && err == nil {
			write(t, expected, got)
		} else if got != strings.ReplaceAll(string(want), "\r", "") {
			t.Errorf("%s:\n%swant\n%s", path, got, want)
		}
	}
}

func TestWhatIsPrintedCanBePasted(t *testing.T) {
	const file = `
rules:
  streams:
    s: {columns: {s: string, d: double, b: bool, t: timestamp, i: interval, j: json, a: "string[]"}}
  queries: [{name: q, sql: 'SELECT *, d / 3 AS "a third: d" FROM s'}]
tests:
  - name: t
    rows:
      - s: [{s: "null", d: 1e300, b: yes, t: -1.5s, i: 90m, j: {a: [1, "007"]}, a: ["x, y", null, "1", "\u007f"]}, {}]
      - {at: 1h0.25s, s: [{s: "a: b, #c\n\"", d: 0.1, t: 1999-01-01, i: -1ns, j: '"text"', a: []}, {s: "", t: 1500ns}, {s: "007"}, {s: é😀}]}
    expect: {q: [%s]}`
	path := filepath.Join(t.TempDir(), "t.yaml")
	write(t, path, fmt.Sprintf(file, ""))
	first := report(t, path)
	var printed []string
	for _, line := range regexp.MustCompile(`unexpected  (.*)`).FindAllStringSubmatch(first, -1) {
		printed = append(printed, line[1])
	}
	write(t, path, fmt.Sprintf(file, strings.Join(printed, ", ")))
	if second := report(t, path); len(printed) != 6 || second != "" {
		t.Errorf("after pasting\n%sthe report is\n%s", first, second)
	}
}

func TestAsManyArePairedAsCanBe(t *testing.T) {
	var most func(patterns []pattern, results []result, taken int) int
	most = func(patterns []pattern, results []result, taken int) int {
		if len(patterns) == 0 {
			return 0
		}
		best := most(patterns[1:], results, taken)
		for i := range results {
			if taken>>i&1 == 0 && patterns[0].matches(&results[i]) {
				best = max(best, 1+most(patterns[1:], results, taken|1<<i))
			}
		}
		return best
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		patterns, results := make([]pattern, random.IntN(7)), make([]result, random.IntN(7))
		for i := range patterns {
			patterns[i] = pattern{result: result{id: []string{"", "a", "b"}[random.IntN(3)], instant: random.Int64N(3)}, timed: random.IntN(2) == 0}
		}
		for i := range results {
			results[i] = result{id: []string{"a", "b"}[random.IntN(2)], instant: random.Int64N(3)}
		}
		missing, extra := unmatched(patterns, results)
		if want := most(patterns, results, 0); len(patterns)-len(missing) != want || len(results)-len(extra) != want {
			t.Fatalf("%v against %v leaves %v and %v, but %d can be paired", patterns, results, missing, extra, want)
		}
	}
}
