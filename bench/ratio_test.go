package bench

import (
	"math"
	"runtime"
	"testing"
	"time"
)

// A side is one of two things whose costs are compared.
type side struct {
	contender Contender
	trial     func(queries, rows int) *Trial
}

func perRow(p prepared) int    { return p.Rows }
func perResult(p prepared) int { return p.results }

// ratio times two sides in turn, with parsing, and reports the second's cost for each unit over the first's.
// Noise only adds time, so each counts at its fastest pass.
func ratio(b *testing.B, queries int, units func(prepared) int, sides ...side) {
	const passes = 3
	var trials []prepared
	for _, s := range sides {
		trials = append(trials, prepare(b, s.trial(queries, s.contender.rows(queries, *rows))))
	}
	costs := [2]float64{math.Inf(1), math.Inf(1)}
	for b.Loop() {
		for turn := range 2 * passes {
			i, p := turn%2, trials[turn%2]
			counter := p.load(b, sides[i].contender)
			runtime.GC()
			start := time.Now()
			p.count(b, counter)
			costs[i] = min(costs[i], float64(time.Since(start))/float64(units(p)))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(costs[0], "base-ns")
	b.ReportMetric(costs[1], "ns")
	b.ReportMetric(costs[1]/costs[0], "x-base")
	b.ReportMetric(float64(trials[0].results)/float64(trials[0].Rows), "base-results/row")
	b.ReportMetric(float64(trials[1].results)/float64(trials[1].Rows), "results/row")
}

// BenchmarkSkew compares the cost of a result under skew with that on even data.
func BenchmarkSkew(b *testing.B) {
	const queries = 100_000
	b.Run("zipf", func(b *testing.B) {
		ratio(b, queries, perResult, side{Command, newAlerts}, side{Command, newZipfAlerts})
	})
	// Many results hide the cost of finding them, so here the levels are raised until there are as few as without skew.
	b.Run("zipf-rare", func(b *testing.B) {
		rare := func(queries, rows int) *Trial { return alertsOn(zipfSymbol, prices/100/zipfCrowding, queries, rows) }
		ratio(b, queries, perResult, side{Command, newAlerts}, side{Command, rare})
	})
	b.Run("wide", func(b *testing.B) {
		ratio(b, queries, perResult, side{Command, newRanges}, side{Command, newWideRanges})
	})
}

// BenchmarkCrossing compares the cost of a row to a million crossings with that to a million alerts.
func BenchmarkCrossing(b *testing.B) {
	ratio(b, 1_000_000, perRow, side{Command, newAlerts}, side{Command, newCrossing})
}

// BenchmarkDrift compares the cost of a row of drift under the static policy with that under the adaptive one.
func BenchmarkDrift(b *testing.B) {
	ratio(b, 100_000, perRow, side{Command, newDrift}, side{Static, newDrift})
}
