package bench

import (
	"math/rand/v2"
	"slices"
)

// zipfTotals are the running totals of the weights 1, 1/2, 1/3 and so on.
var zipfTotals = func() (totals [symbols]float64) {
	sum := 0.0
	for s := range totals {
		sum += 1 / float64(s+1)
		totals[s] = sum
	}
	return totals
}()

// zipfSymbol draws the first symbol 13% of the time, and the first ten 39%.
func zipfSymbol(draws *rand.Rand) Symbol {
	s, _ := slices.BinarySearch(zipfTotals[:], draws.Float64()*zipfTotals[symbols-1])
	return Symbol(s)
}

// zipfCrowding is how many times more alerts a row's symbol has than with even symbols: 1,000 × Σp².
const zipfCrowding = 29

// newZipfAlerts is "alerts" in which the symbols that trade most are also watched most.
func newZipfAlerts(queries, rows int) *Trial { return alertsOn(zipfSymbol, prices/100, queries, rows) }

// newWideRanges is "ranges" in which one box holds nearly every row. It defeats an index that looks back by the
// longest range, or that bounds its nodes loosely.
func newWideRanges(queries, rows int) *Trial {
	narrow, _ := drawBoxes(queries - 1)
	wide := Box{priceSpan, prices - priceSpan, volumeSpan, volumes - volumeSpan}
	boxes := slices.Insert(slices.Clone(narrow), len(narrow)/2, wide)
	t := newMarket(rangesSQL, boxParams(boxes), rows, "trades")
	t.Queries = Ranges(boxes)
	t.Closures = func() Counter { return EachTick(t, boxClosures(boxes)) }
	t.ByHand = func() Counter {
		tiles := newTiles(narrow)
		return EachTick(t, func(t *Tick) int {
			if wide.LowPrice <= t.Cents && t.Cents <= wide.HighPrice && wide.LowVol <= t.Vol && t.Vol <= wide.HighVol {
				return tiles.count(t) + 1
			}
			return tiles.count(t)
		})
	}
	return t
}
