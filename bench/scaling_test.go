package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/machine"
)

// A feed gives a machine trades, one each millisecond, over some number of symbols.
type feed struct {
	machine *machine.Machine
	rows    *column.Batch
	draws   *rand.Rand
	symbols int
	given   int
}

func newFeed(b *testing.B, query string, symbols, warm int) *feed {
	rules, problems := catalog.Parse("rules.yaml", []byte(`
streams: {trades: {time: ts, columns: {ts: timestamp, sym: int, price: double}}}
queries: [{name: q, `+query+`}]`), ".")
	if rules == nil {
		b.Fatal(problems)
	}
	m, err := machine.New(rules, machine.Options{Replay: true})
	if err != nil {
		b.Fatal(err)
	}
	m.Tick()
	m.Begin(0)
	f := &feed{machine: m, rows: column.NewBatch(column.Timestamp, column.Int, column.Double), draws: rowDraws(), symbols: symbols}
	f.push(warm)
	return f
}

// push gives about n rows, and returns the time that the machine took for each.
func (f *feed) push(n int) float64 {
	const batch = 1000
	var took time.Duration
	for range n / batch {
		f.rows.Reset()
		for range batch {
			f.given++
			f.rows.AppendValues(column.TimestampValue(int64(f.given)*1e6), column.IntValue(int64(f.draws.IntN(f.symbols))),
				column.DoubleValue(Cents(f.draws.IntN(prices)).Float()))
		}
		start := time.Now()
		f.machine.Push(machine.Input{Source: f.machine.Source("trades"), Rows: f.rows})
		took += time.Since(start)
	}
	return float64(took) / float64(n)
}

// compare feeds two machines in turn, and reports what a row costs each, and the ratio.
func compare(b *testing.B, base, other *feed) {
	const rounds, rowsPerRound = 20, 100_000
	var baseCost, otherCost float64
	for b.Loop() {
		for range rounds {
			baseCost, otherCost = baseCost+base.push(rowsPerRound), otherCost+other.push(rowsPerRound)
		}
	}
	if base.machine.Stats().Results == 0 || other.machine.Stats().Results == 0 {
		b.Fatal("a query gave no results")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(baseCost/float64(rounds*b.N), "base-ns/row")
	b.ReportMetric(otherCost/float64(rounds*b.N), "ns/row")
	b.ReportMetric(otherCost/baseCost, "x-base")
}

// BenchmarkWindowSize compares a window of a million rows with one of ten thousand.
func BenchmarkWindowSize(b *testing.B) {
	for _, c := range []struct {
		name, sql  string
		rowsPerKey int // or 0 for 1,000 keys, whatever the window holds
	}{
		{"lookup", "SELECT t.price, w.price AS other FROM trades t JOIN trades [RANGE %dms PRECEDING] w ON t.sym = w.sym", 1},
		{"average", "SELECT t.price, avg(w.price) AS usual FROM trades t JOIN trades [RANGE %dms] w ON t.sym = w.sym", 0},
		{"preceding", "SELECT t.price, avg(w.price) AS usual FROM trades t JOIN trades [RANGE %dms PRECEDING] w ON t.sym = w.sym", 0},
	} {
		b.Run(c.name, func(b *testing.B) {
			over := func(rows int) *feed {
				keys := symbols
				if c.rowsPerKey > 0 {
					keys = rows / c.rowsPerKey
				}
				return newFeed(b, fmt.Sprintf("sql: %q", fmt.Sprintf(c.sql, rows)), keys, rows)
			}
			compare(b, over(10_000), over(1_000_000))
		})
	}
}

// BenchmarkPerSymbol compares a template of 100,000 aggregates, one for each symbol, with the GROUP BY that gives the same rows.
func BenchmarkPerSymbol(b *testing.B) {
	const instances, rows = 100_000, 300_000
	var params strings.Builder
	for sym := range instances {
		fmt.Fprintf(&params, "{id: u%d, sym: %[1]d},", sym)
	}
	grouped := `sql: "SELECT sym, avg(price) AS mean FROM trades [RANGE 5m] GROUP BY sym"`
	template := `sql: "SELECT avg(price) AS mean FROM trades [RANGE 5m] WHERE sym = :sym", params: [` + params.String() + "]"
	compare(b, newFeed(b, grouped, instances, rows), newFeed(b, template, instances, rows))
}
