package demo

import (
	"math"
	"time"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/machine"
)

// A stock's price wanders about its value, so the alerts on it keep firing now and then.
type stock struct {
	sym     string
	value   float64
	premium float64 // of the price over the value, as a share of it
}

const (
	stockCount = 200
	swing      = 0.01 // the standard deviation of a premium
	inertia    = 0.98 // the part of a premium that outlasts a trade
)

var sectors = []string{"energy", "finance", "health", "industry", "retail", "technology", "transport", "utilities"}

func (s *stock) price() float64 { return s.value * (1 + s.premium) }

func (k *Market) input(name string) machine.Input {
	source := k.machine.Source(name)
	return machine.Input{Source: source, Rows: column.NewBatch(source.Schema.Types()...)}
}

// list makes up the stocks, and fills the table of listings.
func (k *Market) list() {
	listings := k.input("listings")
	for i := range stockCount {
		const letters = 26
		n := i * 7919 % (letters * letters * letters) // a prime stride gives each a symbol of its own
		sym := string([]byte{'A' + byte(n/letters/letters), 'A' + byte(n/letters%letters), 'A' + byte(n%letters)})
		k.stocks = append(k.stocks, stock{sym: sym, value: k.between(10, 250)})
		listings.Rows.AppendValues(column.StringValue(sym), column.StringValue(sectors[k.random.IntN(len(sectors))]))
	}
	k.machine.Push(listings)
}

// Step pushes the next quotes and trades, and now and then some news.
func (k *Market) Step() {
	k.regime = k.drift.step()
	for range quotesPerStep {
		s := k.anyStock()
		k.quotes.Rows.AppendValues(column.StringValue(s.sym), hundredths(s.price()*0.999), hundredths(s.price()*1.001))
	}
	k.push(k.quotes)
	for range tradesPerStep {
		s := k.anyStock()
		s.premium = inertia*s.premium + swing*math.Sqrt(1-inertia*inertia)*k.random.NormFloat64()
		lots := math.Ceil(math.Exp(1 + 1.2*k.random.NormFloat64()))
		k.trades.Rows.AppendValues(column.StringValue(s.sym), hundredths(s.price()), column.IntValue(100*int64(lots)),
			k.signal(regimes[0]), k.signal(regimes[1]), k.signal(regimes[2]))
	}
	k.push(k.trades)
	if k.steps++; k.steps%stepsPerStory == 0 {
		k.wire.report(k.stocks)
	}
}

// signal draws the signal that is scarce in the given regime. Screens ask for between 50 and 90.
func (k *Market) signal(scarceIn regime) column.Value {
	if k.regime == scarceIn {
		return hundredths(min(9*k.random.ExpFloat64(), 100))
	}
	return hundredths(k.between(70, 100))
}

func (k *Market) push(in machine.Input) {
	in.Arrived = time.Now()
	k.machine.Push(in)
	in.Rows.Reset()
}

func (k *Market) anyStock() *stock { return &k.stocks[k.random.IntN(len(k.stocks))] }

func (k *Market) between(low, high float64) float64 { return low + (high-low)*k.random.Float64() }

func hundredths(x float64) column.Value { return column.DoubleValue(math.Round(100*x) / 100) }
