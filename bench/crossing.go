package bench

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Crossings are the queries of the workload "crossing". Each fires once, when its symbol's price rises to its level
// from below. The levels are within 5% of the opening price, and a trade moves the price by up to 0.05%, so about a
// fifth of them fire in 2,000,000 rows.
type Crossings []Alert

const crossingSQL = `WITH priced AS (SELECT sym, price FROM trades WHERE price IS NOT NULL)
SELECT sym, price FROM priced
WHERE sym = :sym AND previous(price BY sym WITHIN 7d) < :level AND price >= :level`

// openingPrice is from 100.00 to 899.20.
func openingPrice(s Symbol) Cents { return Cents(10_000 + 80*s) }

// within draws a change of up to one part in so many of a symbol's opening price, either way.
func within(parts int, s Symbol, draws *rand.Rand) Cents {
	most := int(openingPrice(s)) / parts
	return Cents(draws.IntN(2*most+1) - most)
}

func newCrossing(queries, rows int) *Trial {
	alerts, draws := make(Alerts, queries), queryDraws()
	for i := range alerts {
		s := evenSymbol(draws)
		alerts[i] = Alert{s, openingPrice(s) + within(20, s, draws)}
	}
	var moved [symbols]Cents
	walk := market(func(draws *rand.Rand) (Symbol, Cents) {
		s := evenSymbol(draws)
		moved[s] += within(2000, s, draws)
		return s, max(openingPrice(s)+moved[s], 1)
	})
	t := walk.trial(template(crossingSQL)+", once: true", alerts.params(), rows, "trades")
	t.Queries = Crossings(alerts)
	t.Closures = func() Counter {
		conditions := make([]func(*Tick, float64) bool, len(alerts))
		for i, a := range alerts {
			sym, level := a.Symbol, a.Level.Float()
			conditions[i] = func(t *Tick, previous float64) bool { return t.Symbol == sym && previous < level && t.Price >= level }
		}
		return EachMove(t, func(t *Tick, previous float64) int {
			before := len(conditions)
			conditions = slices.DeleteFunc(conditions, func(holds func(*Tick, float64) bool) bool { return holds(t, previous) })
			return before - len(conditions)
		})
	}
	t.ByHand = func() Counter {
		ladders := Crossings(alerts).Ladders()
		return EachTick(t, func(t *Tick) int { return ladders[t.Symbol].Move(t.Cents) })
	}
	return t
}

// EachMove is [EachTick] with the price of the symbol's trade before. Before its first, that is above every level.
func EachMove(t *Trial, results func(tick *Tick, previous float64) int) Counter {
	latest := slices.Repeat([]float64{math.Inf(1)}, symbols)
	return EachTick(t, func(tick *Tick) int {
		previous := latest[tick.Symbol]
		latest[tick.Symbol] = tick.Price
		return results(tick, previous)
	})
}

// A Ladder is the levels of one symbol that have not fired, in order, with a gap where the price is.
type Ladder struct {
	levels       Levels
	below, above int // levels[:below] are at or under the price, and levels[above:] over it
}

// Ladders returns the ladder of each symbol. Before the first trade no level is over the price, so none can fire.
func (crossings Crossings) Ladders() (ladders []Ladder) {
	for _, levels := range Alerts(crossings).Levels() {
		ladders = append(ladders, Ladder{levels, len(levels), len(levels)})
	}
	return ladders
}

// Move takes the next price, and returns the number of levels that fire.
func (l *Ladder) Move(price Cents) (count int) {
	for l.below > 0 && l.levels[l.below-1] > price {
		l.below, l.above = l.below-1, l.above-1
		l.levels[l.above] = l.levels[l.below]
	}
	for ; l.above < len(l.levels) && l.levels[l.above] <= price; l.above++ {
		count++
	}
	return count
}
