package bench

import (
	"slices"
	"testing"
)

func race(tb testing.TB, f Flip, phaseRows int, seed uint64, clock func() int64) *Race {
	r, err := f.Race(phaseRows, seed, clock)
	if err != nil {
		tb.Fatal(err)
	}
	return r
}

// BenchmarkFlip reports how near each policy comes to the best route, and how soon. Of several races it takes
// the median time and the longest recovery.
func BenchmarkFlip(b *testing.B) {
	for _, f := range Flips(100_000) {
		b.Run(f.Name, func(b *testing.B) {
			ratios, recovery := map[string][]float64{}, map[string]int{}
			for seed := uint64(0); b.Loop(); seed++ {
				r := race(b, f, 250_000, seed, Clock())
				for name, track := range map[string]Track{"adaptive": r.Adaptive, "lottery": r.Lottery, "static": r.Static} {
					ratios[name], recovery[name] = append(ratios[name], r.WorstOverBest(track)), max(recovery[name], r.Recovery(track))
				}
			}
			b.ReportMetric(0, "ns/op")
			for name := range ratios {
				b.ReportMetric(median(ratios[name]), name+"-x-best")
				b.ReportMetric(float64(recovery[name]), name+"-recovery-rows")
			}
		})
	}
}

// BenchmarkSteady compares the adaptive policy with the best fixed route, on data that never changes.
func BenchmarkSteady(b *testing.B) {
	for _, f := range Flips(100_000) {
		b.Run(f.Name, func(b *testing.B) {
			var ratios []float64
			for seed := uint64(0); b.Loop(); seed++ {
				r := race(b, f.Steady(), 1_000_000, seed, Clock())
				ratios = append(ratios, r.OverBest(r.Adaptive, 0))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ratios), "x-best")
		})
	}
	static := Static
	static.Visits = 0
	b.Run("alerts", func(b *testing.B) { ratio(b, 100_000, perRow, side{static, newAlerts}, side{Command, newAlerts}) })
	b.Run("ranges", func(b *testing.B) { ratio(b, 100_000, perRow, side{static, newRanges}, side{Command, newRanges}) })
	b.Run("joins", func(b *testing.B) { ratio(b, 1000, perRow, side{static, newJoins}, side{Command, newJoins}) })
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
