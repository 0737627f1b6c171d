package bench

import (
	"fmt"
	"math"
)

// Averages are the queries of the workload "averages". Each has a window of its own length, and wants the symbols
// whose average price in it rises above a level.
type Averages []Average

// An Average is a window's length in milliseconds, which is also its length in rows, and a level.
type Average struct {
	Millis int
	Level  float64
}

func newAverages(queries, rows int) *Trial {
	const shortest, longest, spread = 10_000, 600_000, 289.0 // a price's standard deviation
	averages := make(Averages, queries)
	for i := range averages {
		millis := shortest + (longest-shortest)*i/queries
		// Four standard errors above the mean, and at no fraction that an average of cents could equal.
		averages[i] = Average{millis, math.Round(500+4*spread/math.Sqrt(float64(millis)/symbols)) + 1/(100*math.Pi)}
	}
	params := paramFile("span,level", averages, func(a Average) string { return fmt.Sprintf("%dms,%v", a.Millis, a.Level) })
	t := newMarket("SELECT ISTREAM(sym) FROM trades [RANGE :span] GROUP BY sym HAVING avg(price) > :level", params, rows, "trades")
	t.Queries = averages
	t.Closures = func() Counter {
		var seen []sale
		watches := make([]func([]sale) int, len(averages))
		for i, a := range averages {
			watches[i] = (&watch{Average: a}).step
		}
		return EachTick(t, func(tick *Tick) (count int) {
			seen = append(seen, sale{int32(tick.Symbol), int32(tick.Cents)})
			for _, step := range watches {
				count += step(seen)
			}
			return count
		})
	}
	t.ByHand = func() Counter { return func() (int, error) { return countRises(t, averages), nil } }
	return t
}

type sale struct{ symbol, cents int32 }

// A watch is one query's sums, in whole cents.
type watch struct {
	Average
	groups [symbols]struct {
		cents, rows int32
		above       bool
	}
}

// step takes in the last of the sales so far, lets the oldest go, and returns the number of symbols that have risen.
func (w *watch) step(sales []sale) int {
	in := sales[len(sales)-1]
	w.groups[in.symbol].cents += in.cents
	w.groups[in.symbol].rows++
	if len(sales) <= w.Millis {
		return w.judge(in.symbol)
	}
	out := sales[len(sales)-1-w.Millis]
	w.groups[out.symbol].cents -= out.cents
	w.groups[out.symbol].rows--
	return w.judge(in.symbol) + w.judge(out.symbol)
}

func (w *watch) judge(symbol int32) int {
	g := &w.groups[symbol]
	was := g.above
	if g.above = float64(g.cents) > 100*w.Level*float64(g.rows); g.above && !was {
		return 1
	}
	return 0
}

// countRises runs one query at a time over all the rows, so that its sums stay in the cache. No live system could.
func countRises(t *Trial, averages Averages) (count int) {
	sales := make([]sale, 0, t.Rows)
	var tick Tick
	for text := t.Inputs[0].Text; len(text) > 0; {
		text = tick.Scan(text)
		sales = append(sales, sale{int32(tick.Symbol), int32(tick.Cents)})
	}
	for _, a := range averages {
		w := &watch{Average: a}
		for n := range sales {
			count += w.step(sales[:n+1])
		}
	}
	return count
}
