package bench

import (
	"math/rand/v2"
	"slices"
)

// An Alert wants the trades of one symbol above a price.
type Alert struct {
	Symbol Symbol
	Level  Cents
}

// Alerts are the queries of the workload "alerts". Each passes about 1% of its symbol's trades,
// so 100,000 of them give about one result for each row.
type Alerts []Alert

func newAlerts(queries, rows int) *Trial { return alertsOn(evenSymbol, prices/100, queries, rows) }

// alertsOn draws the symbols of both the rows and the queries with symbol. The mean alert passes so many of the prices.
func alertsOn(symbol func(*rand.Rand) Symbol, passed, queries, rows int) *Trial {
	alerts, draws := make(Alerts, queries), queryDraws()
	for i := range alerts {
		alerts[i] = Alert{symbol(draws), Cents(prices - passed*3/2 + draws.IntN(passed))}
	}
	trades := market(func(draws *rand.Rand) (Symbol, Cents) { return symbol(draws), Cents(draws.IntN(prices)) })
	t := trades.trial(template("SELECT sym, price FROM trades WHERE sym = :sym AND price > :level"), alerts.params(), rows, "trades")
	t.Queries = alerts
	t.Closures = func() Counter {
		conditions := make([]func(*Tick) bool, len(alerts))
		for i, a := range alerts {
			sym, level := a.Symbol.String(), a.Level.Float()
			conditions[i] = func(t *Tick) bool { return t.Price > level && t.Sym == sym } // the cheaper test first
		}
		return EachTick(t, countTrue(conditions))
	}
	t.ByHand = func() Counter {
		levels := alerts.Levels()
		return EachTick(t, func(t *Tick) int { return levels[t.Symbol].Below(t.Cents) })
	}
	return t
}

func (alerts Alerts) params() string {
	return paramFile("sym,level", alerts, func(a Alert) string { return a.Symbol.String() + "," + a.Level.String() })
}

// Levels are the levels of one symbol's alerts, in order.
type Levels []Cents

// Levels returns the levels for each symbol.
func (alerts Alerts) Levels() []Levels {
	bySymbol := make([]Levels, symbols)
	for _, a := range alerts {
		bySymbol[a.Symbol] = append(bySymbol[a.Symbol], a.Level)
	}
	for _, levels := range bySymbol {
		slices.Sort(levels)
	}
	return bySymbol
}

// Below counts the levels under a price. It visits each one, as it would have to in order to report them.
func (levels Levels) Below(price Cents) (count int) {
	for count < len(levels) && levels[count] < price {
		count++
	}
	return count
}
