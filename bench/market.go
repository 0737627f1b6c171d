package bench

import (
	"fmt"
	"strings"
)

// The market has one row each millisecond, with every field drawn evenly.
const (
	symbols = 1000
	prices  = 100_000 // in cents
	volumes = 10_000
	venues  = 10

	opening = 1_700_000_000_000 // in Unix milliseconds
)

// Cents is a price. It prints as in the rows and the queries.
type Cents int

func (c Cents) String() string { return fmt.Sprintf("%d.%02d", c/100, c%100) }

// Float returns the double that the price is read as.
func (c Cents) Float() float64 { return float64(c) / 100 }

// A Symbol is a number below 1,000. It prints as in the rows and the queries.
type Symbol int

var symbolNames = func() (names [symbols]string) {
	for s := range names {
		names[s] = fmt.Sprintf("S%03d", s)
	}
	return names
}()

func (s Symbol) String() string { return symbolNames[s] }

// newMarket returns a trial of one template, whose rows are dealt to the streams in turn.
func newMarket(sql, params string, rows int, streams ...string) *Trial {
	t := &Trial{Params: params, Rows: rows, Record: new(struct {
		Ts    int64   `json:"ts"`
		Sym   string  `json:"sym"`
		Price float64 `json:"price"`
		Vol   int64   `json:"vol"`
		Venue string  `json:"venue"`
	})}
	t.Rules = fmt.Sprintf("queries:\n  - {name: q, params: params.csv, sql: %q}\nstreams:\n", sql)
	for _, name := range streams {
		t.Rules += "  " + name + ": {time: ts, columns: {ts: timestamp, sym: string, price: double, vol: int, venue: string}}\n"
		t.Inputs = append(t.Inputs, Input{name, make([]byte, 0, rows/len(streams)*80)})
	}
	draws := rowDraws()
	for i := range rows {
		in := &t.Inputs[i%len(streams)]
		sym, price := Symbol(draws.IntN(symbols)), draws.IntN(prices)
		in.Text = fmt.Appendf(in.Text, `{"ts":%d,"sym":"%s","price":%d.%02d,"vol":%d,"venue":"V%d"}`+"\n",
			opening+int64(i), sym, price/100, price%100, draws.IntN(volumes), draws.IntN(venues))
	}
	return t
}

// paramFile returns CSV with an id and the given cells for each query.
func paramFile[Q any](header string, queries []Q, cells func(Q) string) string {
	var text strings.Builder
	text.WriteString("id," + header + "\n")
	for i, q := range queries {
		fmt.Fprintf(&text, "u%d,%s\n", i, cells(q))
	}
	return text.String()
}

// A Tick is what the queries read of a market row.
type Tick struct {
	Millis int64
	Symbol Symbol
	Cents  Cents
	Vol    int

	Sym   string
	Price float64
}

// Scan reads the first row of text, and returns the rest. It knows where every field lies and checks nothing,
// so it is about as fast as a parser can be.
func (t *Tick) Scan(text []byte) []byte {
	millis, i := digits(text, len(`{"ts":`))
	symbol, i := digits(text, i+len(`,"sym":"S`))
	whole, i := digits(text, i+len(`","price":`))
	cents, i := digits(text, i+len(`.`))
	vol, i := digits(text, i+len(`,"vol":`))
	t.Millis, t.Symbol, t.Cents, t.Vol = millis, Symbol(symbol), Cents(whole*100+cents), int(vol)
	t.Sym, t.Price = t.Symbol.String(), t.Cents.Float()
	return text[i+len(`,"venue":"V0"}`+"\n"):]
}

func digits(text []byte, i int) (n int64, end int) {
	for ; text[i]-'0' <= 9; i++ {
		n = n*10 + int64(text[i]-'0')
	}
	return n, i
}

// EachTick returns a counter that sums the results of each row of a trial with one stream.
func EachTick(t *Trial, results func(*Tick) int) Counter {
	return func() (count int, _ error) {
		var tick Tick
		for text := t.Inputs[0].Text; len(text) > 0; {
			text = tick.Scan(text)
			count += results(&tick)
		}
		return count, nil
	}
}

// countTrue is the loop over closures.
func countTrue[T any](conditions []func(*T) bool) func(*T) int {
	return func(row *T) (count int) {
		for _, holds := range conditions {
			if holds(row) {
				count++
			}
		}
		return count
	}
}
