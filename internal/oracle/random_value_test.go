package oracle

import (
	"math"
	"math/rand/v2"
	"time"
)

// A scale says how large a scenario is.
type scale struct {
	rows      int   // in all
	queries   int   // defined before the first row
	churn     int   // further changes to them
	keys      int   // values of the column k
	window    int   // the most rows or seconds in a window
	minWindow int   // the fewest, unless it is a small or an empty one
	items     []int // sizes of FROM to pick from
	instances int   // the most that are put at once
	rich      int   // the percentage of queries that go beyond filters, windows and joins
	run       int   // the most rows of one source in a row
	byKey     int   // the percentage of choices that keep to the column k, as a query for a cluster must
}

// someItems makes most joins small.
var someItems = []int{1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 5}

// isLong reports whether a scenario has so many rows that its joins must be narrow.
func (s scale) isLong() bool { return s.rows > 1000 }

// A generator draws the parts of one scenario. Its domains are tiny, so that values, keys and times collide.
type generator struct {
	*rand.Rand
	scale
}

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *generator) keepsToKey() bool { return g.byKey > 0 && g.IntN(100) < g.byKey }

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// skewed returns a number from 1 to n, whose logarithm is uniform.
func (g *generator) skewed(n int) int { return int(math.Pow(float64(n+1), g.Float64())) }

func (g *generator) key() value { return int64(g.IntN(g.keys)) }

// The rare numbers are where ints and doubles part company, or overflow.
func (g *generator) integer() value {
	if g.oneIn(20) {
		return pick[int64](g, 1<<53, 1<<53+1, math.MaxInt64, math.MinInt64, -1<<53-1)
	}
	return int64(g.IntN(6) - 2)
}

func (g *generator) double() value {
	if g.oneIn(20) {
		return pick[float64](g, 1<<53, 1<<63, -1<<63, math.MaxFloat64, -math.MaxFloat64, 5e-324)
	}
	if g.oneIn(10) {
		return pick(g, 0.1, 0.2, 0.3, 1e18, -1e18, 1e-300) // whose sums depend on their order, unless they are exact
	}
	return float64(g.IntN(9)-3) / 2
}

func (g *generator) number() value { return pick(g, g.key, g.key, g.integer, g.double)() }

// Some strings share their first eight or sixteen bytes, or differ only by a zero byte at the end.
func (g *generator) text() value {
	if g.oneIn(2) {
		return pick(g, "a", "ab", "b")
	}
	return pick(g, "", "AB", "abc", "a\x00", "a%", "é", "it's", "abcdefg", "abcdefgh", "abcdefghi", "abcdefghj",
		"abcdefghijklmnopqrstuvwxyz-b", "abcdefghijklmnopqrstuvwxyz-é", "É", "10.0.0.1", "10.1.0.1", "fe80::1")
}

func (g *generator) pattern() value {
	text := g.text().(string)
	return pick(g, text+"%", text+"%", "%"+text, "%"+text+"%", text, text+"_", "_"+text+"%", "a%"+text)
}

func (g *generator) regexp() value {
	return pick(g, "ab", "(?i)ab", "^ab?$", "cd.*-[bé]", "gh[ij]|it", "(?i)é$", `^\d+\.1`, "b|", ".")
}

func (g *generator) network() value {
	return pick(g, "10.0.0.0/8", "10.0.0.0/16", "10.1.0.1", "0.0.0.0/0", "fe80::/10", "::/0")
}

func (g *generator) flag() value { return g.oneIn(2) }

func (g *generator) duration() value { return time.Duration(g.IntN(4)) * time.Second }

// orNull makes a draw give NULL now and then.
func (g *generator) orNull(draw func() value, oneIn int) func() value {
	return func() value {
		if g.oneIn(oneIn) {
			return nil
		}
		return draw()
	}
}

func (g *generator) row(ts value) row {
	r := row{ts}
	for _, draw := range []func() value{g.key, g.integer, g.double, g.text, g.flag} {
		r = append(r, g.orNull(draw, 10)())
	}
	return r
}
