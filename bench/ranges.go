package bench

import "fmt"

// A Box is a range of prices by a range of volumes, ends included. A narrow one has 1% of each.
type Box struct {
	LowPrice, HighPrice Cents
	LowVol, HighVol     int
}

// Ranges are the queries of the workload "ranges": each wants the trades in its box.
// 100,000 of them give about ten results for each row.
type Ranges []Box

const (
	priceSpan  = prices / 100
	volumeSpan = volumes / 100

	rangesSQL = "SELECT sym, price FROM trades WHERE price BETWEEN :p1 AND :p2 AND vol BETWEEN :v1 AND :v2"
)

func drawBoxes(n int) (boxes []Box, params string) {
	draws := queryDraws()
	for range n {
		price, vol := Cents(draws.IntN(prices-priceSpan)), draws.IntN(volumes-volumeSpan)
		boxes = append(boxes, Box{price, price + priceSpan, vol, vol + volumeSpan - 1})
	}
	return boxes, boxParams(boxes)
}

func boxParams(boxes []Box) string {
	return paramFile("p1,p2,v1,v2", boxes, func(b Box) string {
		return fmt.Sprintf("%s,%s,%d,%d", b.LowPrice, b.HighPrice, b.LowVol, b.HighVol)
	})
}

func newRanges(queries, rows int) *Trial {
	boxes, params := drawBoxes(queries)
	t := newMarket(rangesSQL, params, rows, "trades")
	t.Queries = Ranges(boxes)
	t.Closures = func() Counter { return EachTick(t, boxClosures(boxes)) }
	t.ByHand = func() Counter { return EachTick(t, newTiles(boxes).count) }
	return t
}

func boxClosures(boxes []Box) func(*Tick) int {
	conditions := make([]func(*Tick) bool, len(boxes))
	for i, b := range boxes {
		// One unsigned comparison for each range spares the branches that no processor could predict.
		conditions[i] = func(t *Tick) bool {
			return uint(t.Cents-b.LowPrice) <= uint(b.HighPrice-b.LowPrice) && uint(t.Vol-b.LowVol) <= uint(b.HighVol-b.LowVol)
		}
	}
	return countTrue(conditions)
}

// tiles cuts the plane into pieces of a box's size, and lists in each the boxes that touch it.
type tiles [][]corner

// A corner stands for the box that begins there.
type corner struct{ price, vol int32 }

func tileOf(price Cents, vol int) int {
	return int(price)/priceSpan*(volumes/volumeSpan) + vol/volumeSpan
}

func newTiles(boxes []Box) tiles {
	t := make(tiles, tileOf(prices, 0))
	for _, b := range boxes {
		for price := b.LowPrice - b.LowPrice%priceSpan; price <= b.HighPrice; price += priceSpan {
			for tile := tileOf(price, b.LowVol); tile <= tileOf(price, b.HighVol); tile++ {
				t[tile] = append(t[tile], corner{int32(b.LowPrice), int32(b.LowVol)})
			}
		}
	}
	return t
}

func (t tiles) count(tick *Tick) (count int) {
	price, vol := int32(tick.Cents), int32(tick.Vol)
	for _, c := range t[tileOf(tick.Cents, tick.Vol)] {
		// Some difference is negative unless the box holds the tick, so the sign bit counts without a branch.
		dp, dv := price-c.price, vol-c.vol
		count += int(^uint32(dp|(priceSpan-dp)|dv|(volumeSpan-1-dv)) >> 31)
	}
	return count
}
