package main

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/eddyq/eddyq/bench"
)

// margin is how much faster than eddyq a peer must be for that to be more than noise.
const margin = 1.05

func (r *report) page() string {
	var p strings.Builder
	fmt.Fprintf(&p, `# Beside other libraries

<!-- Written by bench/peers/report. Change that, and not this page. -->

Rates are in units of **decode**: the rate at which %s decodes the same rows into a struct, timed in the same run.
Every contender runs on one core, from NDJSON bytes to counted results. [bench/README.md](../bench/README.md) describes the
workloads, and the form that each contender is given.

![The rate of each contender against the number of queries, for each workload](%s)

## Where a peer wins

`, "`encoding/json`", ratesFile)
	p.WriteString(wins(r.sweeps))
	p.WriteString("\n## Rates\n\n")
	r.writeRates(&p)
	p.WriteString("\n## Adaptation\n\n")
	r.writeFlips(&p)
	p.WriteString("\n## Method\n\n")
	r.writeMethod(&p)
	return p.String()
}

// wins lists every size at which a peer is faster than eddyq, or runs where eddyq was not tried.
func wins(sweeps []*sweep) string {
	var text strings.Builder
	for peer := 1; peer < len(contenders)-1; peer++ {
		var lines []string
		for _, s := range sweeps {
			var sizes []string
			for i, queries := range s.queries {
				switch ours, theirs := s.cells[0][i].rate, s.cells[peer][i].rate; {
				case theirs > 0 && ours == 0:
					sizes = append(sizes, fmt.Sprintf("alone at %s queries, where eddyq is left out", commas(queries)))
				case theirs > margin*ours:
					sizes = append(sizes, fmt.Sprintf("%s times as fast at %s queries", figure(theirs/ours), commas(queries)))
				}
			}
			if len(sizes) > 0 {
				lines = append(lines, fmt.Sprintf("  - `%s`: %s.\n", s.name, strings.Join(sizes, "; ")))
			}
		}
		if title := contenders[peer].title; len(lines) == 0 {
			fmt.Fprintf(&text, "- **%s**: nowhere faster than eddyq.\n", title)
		} else {
			fmt.Fprintf(&text, "- **%s**: faster than eddyq on these.\n%s", title, strings.Join(lines, ""))
		}
	}
	var ratios []float64
	for _, s := range sweeps {
		for i, ours := range s.cells[0] {
			if hand := s.cells[len(contenders)-1][i]; ours.rate > 0 && hand.rate > 0 {
				ratios = append(ratios, hand.rate/ours.rate)
			}
		}
	}
	slices.Sort(ratios)
	fmt.Fprintf(&text, `
A difference under %.0f%% counts as a tie. eddyq checks every value and makes every result, while the others only count. Closures,
expr and the index by hand read rows with a parser that knows where each field lies and checks nothing. Quamina tests only the
equalities, and the index by hand does the rest for it. That index is the ceiling, at %s to %s times eddyq's rate, with a median of %s.
`, 100*(margin-1), figure(ratios[0]), figure(ratios[len(ratios)-1]), figure(ratios[len(ratios)/2]))
	return text.String()
}

func (r *report) writeRates(p *strings.Builder) {
	p.WriteString("| Workload | Queries |")
	for _, c := range contenders {
		fmt.Fprintf(p, " %s |", c.title)
	}
	p.WriteString(" Results a row | eddyq's rows | eddyq's load |\n|---|" + strings.Repeat("--:|", len(contenders)+4) + "\n")
	for _, s := range r.sweeps {
		name := "`" + s.name + "`"
		for i, queries := range s.queries {
			fmt.Fprintf(p, "| %s | %s |", name, commas(queries))
			for _, cells := range s.cells {
				if c := cells[i]; c.rate == 0 {
					fmt.Fprintf(p, " %s |", c.gap)
				} else {
					fmt.Fprintf(p, " %s |", figure(c.rate/s.decode))
				}
			}
			if ours := s.cells[0][i]; ours.rate == 0 {
				p.WriteString(" | | |\n")
			} else {
				fmt.Fprintf(p, " %s | %s | %.2f s |\n", figure(float64(ours.results)/float64(ours.rows)), commas(ours.rows), ours.load.Seconds())
			}
			name = ""
		}
	}
	fmt.Fprintf(p, `
An empty cell is a workload that the contender cannot run. The other gaps were not tried, going by the size before: "%s" would
take over %v to load, and "%s" as long for the fewest rows that say anything.
`, slowToLoad, r.patience, slowToMatch)
}

func (r *report) writeFlips(p *strings.Builder) {
	fmt.Fprintf(p, `The data [flips](../bench/README.md#adaptation) every %s rows, and the rows are not parsed. The best route is %s over the
query as written in each phase's best order. `+"`adaptive`"+` can beat it, since it also shapes an anchor by what it has sampled.

![The rate of each policy through a drift](%s)

Each cell has a policy's time over the best route's, from %s rows after a flip and in its worst phase. After that come the most
rows that it took to stay within %v times the best route's count of predicates and probes, in steps of %s.

`, commas(r.phaseRows), "`static`", driftFile, commas(bench.RecoveryRows), bench.NearBest, commas(bench.StepRows))
	p.WriteString("| Flip | `adaptive` | `lottery` | `static` |\n|---|---|---|---|\n")
	for _, f := range r.flips {
		fmt.Fprintf(p, "| `%s` |", f.name)
		for _, track := range []bench.Track{f.Adaptive, f.Lottery, f.Static} {
			recovery := "never"
			if rows := f.Recovery(track); rows < r.phaseRows {
				recovery = commas(rows) + " rows"
			}
			fmt.Fprintf(p, " %s; %s |", figure(f.WorstOverBest(track)), recovery)
		}
		p.WriteString("\n")
	}
}

func (r *report) writeMethod(p *strings.Builder) {
	var decodes []string
	for _, s := range r.sweeps {
		decodes = append(decodes, fmt.Sprintf("`%s` %s", s.name, figure(s.decode/1e6)))
	}
	fmt.Fprintf(p, "```sh\ncd bench/peers && go run ./report\n```\n"+`
- The machine: %s, %s/%s, with one of its %d cores in use.
- The versions: %s.
- Each figure is one pass over at most %s rows, after the queries are loaded. The rows are halved until the pass should take
  under %v, or %v for eddyq and the index by hand. Every pass counted as many results as that index does in the same rows.
- Decode, in millions of rows a second: %s.
`, processor(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), versions(), commas(r.rows), r.pass, time.Duration(contenders[0].passes)*r.pass, strings.Join(decodes, ", "))
}

func processor() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // which only Linux has
	for line := range strings.Lines(string(info)) {
		if key, name, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			return strings.TrimSpace(name)
		}
	}
	return "a processor of unknown model"
}

func versions() string {
	list := []string{runtime.Version()}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if strings.HasSuffix(module.Path, "/quamina") || strings.HasSuffix(module.Path, "/expr") {
				list = append(list, "`"+module.Path+" "+module.Version+"`")
			}
		}
	}
	return strings.Join(list, ", ")
}

// figure gives two significant digits, which is all that one pass is good for.
func figure(x float64) string {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 1, 64), 64)
	if x == 0 || x >= 10 {
		return commas(int(x))
	}
	return strconv.FormatFloat(x, 'f', 1-int(math.Floor(math.Log10(x)+1e-9)), 64)
}

func commas(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", commas(n/1000), n%1000)
}
