package bench

// Joins are the queries of the workload "joins". Each joins the last second of trades with that of quotes by symbol,
// and wants the pairs whose trade's price and quote's volume are in its box.
type Joins []Box

const windowMillis = 1000

func newJoins(queries, rows int) *Trial {
	boxes, params := drawBoxes(queries)
	t := newMarket(`SELECT ISTREAM(t.ts AS traded, q.ts AS quoted, t.sym) FROM trades [RANGE 1s] t, quotes [RANGE 1s] q
WHERE t.sym = q.sym AND t.price BETWEEN :p1 AND :p2 AND q.vol BETWEEN :v1 AND :v2`, params, rows, "trades", "quotes")
	t.Queries = Joins(boxes)
	t.Closures = func() Counter { return EachPair(t, boxClosures(boxes)) }
	t.ByHand = func() Counter { return EachPair(t, newTiles(boxes).count) }
	return t
}

// EachPair returns a counter that joins trades with quotes once for all the queries, and sums the results of each pair.
// A pair is given as a tick with the trade's price and the quote's volume.
func EachPair(t *Trial, results func(*Tick) int) Counter {
	return func() (count int, _ error) {
		const trades, quotes = 0, 1
		texts := [...][]byte{trades: t.Inputs[trades].Text, quotes: t.Inputs[quotes].Text}
		// A row's time is its number, so the window is a ring, in which each row links to the one before with its symbol.
		var (
			ring [windowMillis]struct {
				Tick
				previous int64
			}
			latest [2][symbols]int64
			pair   Tick
		)
		for i := range t.Rows {
			side, row := i%2, &ring[i%windowMillis]
			texts[side] = row.Scan(texts[side])
			for at := latest[1-side][row.Symbol]; at > row.Millis-windowMillis; {
				other := &ring[(at-opening)%windowMillis]
				trade, quote := row, other
				if side == quotes {
					trade, quote = other, row
				}
				pair.Cents, pair.Price, pair.Vol = trade.Cents, trade.Price, quote.Vol
				count, at = count+results(&pair), other.previous
			}
			row.previous, latest[side][row.Symbol] = latest[side][row.Symbol], row.Millis
		}
		return count, nil
	}
}
