package bench

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// The market has one row each millisecond. Unless a workload says otherwise, every field is drawn evenly.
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

// A market draws the symbol and the price of its next row.
type market func(*rand.Rand) (Symbol, Cents)

func evenMarket(draws *rand.Rand) (Symbol, Cents) {
	return evenSymbol(draws), Cents(draws.IntN(prices))
}

func evenSymbol(draws *rand.Rand) Symbol { return Symbol(draws.IntN(symbols)) }

// template returns the entry in a rule file of a template over params.csv, without its braces.
func template(sql string) string { return fmt.Sprintf("name: q, params: params.csv, sql: %q", sql) }

// newMarket returns a trial of one template over the even market.
func newMarket(sql, params string, rows int, streams ...string) *Trial {
	return market(evenMarket).trial(template(sql), params, rows, streams...)
}

// trial returns a trial of one query, whose rows are dealt to the streams in turn.
func (m market) trial(query, params string, rows int, streams ...string) *Trial {
	t := &Trial{Params: params, Rows: rows, Record: new(struct {
		Ts    int64   `json:"ts"`
		Sym   string  `json:"sym"`
		Price float64 `json:"price"`
		Vol   int64   `json:"vol"`
		Venue string  `json:"venue"`
	})}
	t.Rules = "queries:\n  - {" + query + "}\nstreams:\n"
	for _, name := range streams {
		t.Rules += "  " + name + ": {time: ts, columns: {ts: timestamp, sym: string, price: double, vol: int, venue: string}}\n"
		t.Inputs = append(t.Inputs, Input{name, make([]byte, 0, rows/len(streams)*80)})
	}
	draws := rowDraws()
	for i := range rows {
		in := &t.Inputs[i%len(streams)]
		sym, price := m(draws)
		text := appendNumber(in.Text, `{"ts":`, opening+int64(i))
		text = append(append(text, `,"sym":"`...), sym.String()...)
		text = append(appendNumber(text, `","price":`, price/100), '.', byte('0'+price/10%10), byte('0'+price%10))
		text = appendNumber(text, `,"vol":`, draws.IntN(volumes))
		in.Text = append(appendNumber(text, `,"venue":"V`, draws.IntN(venues)), "\"}\n"...)
	}
	return t
}

func appendNumber[N ~int | ~int32 | ~int64](text []byte, before string, n N) []byte {
	return strconv.AppendInt(append(text, before...), int64(n), 10)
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
