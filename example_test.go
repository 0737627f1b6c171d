package eddyq_test

import (
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/eddyq/eddyq"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	engine, err := eddyq.Open(eddyq.Options{})
	check(err)
	defer engine.Close()

	check(engine.Define(`streams: {trades: {columns: {sym: string, price: double, size: int}}}`))
	check(engine.Register(eddyq.Query{Name: "big", SQL: "SELECT sym, price * size AS worth FROM trades WHERE price * size > 1000"}))
	_, err = engine.Subscribe("big", func(r eddyq.Result) { fmt.Println(r.Row()) })
	check(err)

	_, err = engine.Push("trades",
		eddyq.Row{"sym": "ACME", "price": 12.5, "size": 100},
		eddyq.Row{"sym": "ACME", "price": 12.5, "size": 10},
	)
	check(err)
	// Output: map[sym:ACME worth:1250]
}

// Each instance of a template is a query of its own. These fire once.
func ExampleEngine_AddInstances() {
	engine, err := eddyq.Open(eddyq.Options{})
	check(err)
	defer engine.Close()

	check(engine.Define(`streams: {trades: {columns: {sym: string, price: double}}}`))
	check(engine.Register(eddyq.Query{
		Name: "alert",
		SQL:  "SELECT price FROM trades WHERE sym = :sym AND price > :level",
		Once: true,
		Handler: func(r eddyq.Result) {
			var price float64
			check(r.Scan(&price))
			fmt.Println(r.ID, "fired at", price, "for", r.Tags()["desk"])
		},
	}))
	check(engine.AddInstances("alert",
		eddyq.Instance{ID: "a1", Params: eddyq.Row{"sym": "ACME", "level": 10}, Tags: map[string]string{"desk": "equities"}},
		eddyq.Instance{ID: "a2", Params: eddyq.Row{"sym": "ACME", "level": 12.5}, Tags: map[string]string{"desk": "risk"}},
	))

	for _, price := range []float64{9, 11, 13, 14} {
		_, err = engine.Push("trades", eddyq.Row{"sym": "ACME", "price": price})
		check(err)
	}
	// Output:
	// a1 fired at 11 for equities
	// a2 fired at 13 for risk
}

func ExampleEngine_Delete() {
	engine, err := eddyq.Open(eddyq.Options{})
	check(err)
	defer engine.Close()

	check(engine.Define(`
streams: {orders: {columns: {account: int}}}
tables: {accounts: {columns: {id: int, tier: string}, key: [id]}}
queries:
  - name: tiered
    sql: SELECT o.account, a.tier FROM orders o LEFT JOIN accounts a ON a.id = o.account
`))
	_, err = engine.Subscribe("tiered", func(r eddyq.Result) { fmt.Println(r.Row()) })
	check(err)

	_, err = engine.Push("accounts", eddyq.Row{"id": 7, "tier": "gold"})
	check(err)
	_, err = engine.Push("orders", eddyq.Row{"account": 7})
	check(err)
	_, err = engine.Delete("accounts", eddyq.Row{"id": 7})
	check(err)
	_, err = engine.Push("orders", eddyq.Row{"account": 7})
	check(err)
	// Output:
	// map[account:7 tier:gold]
	// map[account:7 tier:<nil>]
}

// A recording is read from text, and Finish closes its last instant.
func ExampleEngine_Load() {
	engine, err := eddyq.Open(eddyq.Options{Recorded: true})
	check(err)
	defer engine.Close()

	check(engine.Define(`
streams:
  trades: {columns: {ts: timestamp, sym: string, price: double}, time: ts}
  quotes: {columns: {ts: timestamp, sym: string, bid: double}, time: ts}
queries:
  - name: priced
    sql: SELECT t.price, q.bid FROM trades t JOIN quotes [PARTITION BY sym ROWS 1] q ON t.sym = q.sym
`))
	_, err = engine.SubscribeAll(func(r eddyq.Result) { fmt.Println(r) })
	check(err)

	_, err = engine.Load("trades", strings.NewReader(`ts,sym,price
2026-03-04 09:30:01,ACME,12.5
2026-03-04 09:30:05,ACME,12.75`))
	check(err)
	_, err = engine.Load("quotes", strings.NewReader(`{"ts":"2026-03-04T09:30:00Z","sym":"ACME","bid":12.4}
{"ts":"2026-03-04T09:30:03Z","sym":"ACME","bid":12.7}`))
	check(err)
	check(engine.Finish())
	// Output:
	// {"query":"priced","ts":"2026-03-04T09:30:01Z","op":"+","row":{"price":12.5,"bid":12.4}}
	// {"query":"priced","ts":"2026-03-04T09:30:05Z","op":"+","row":{"price":12.75,"bid":12.7}}
}

// With a clock of its own, a test can let minutes pass at once.
func ExampleEngine_Tick() {
	now := time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)
	engine, err := eddyq.Open(eddyq.Options{Now: func() time.Time { return now }})
	check(err)
	defer engine.Close()

	check(engine.Define(`streams: {beats: {columns: {device: string}}}`))
	check(engine.Register(eddyq.Query{
		Name:    "silent",
		SQL:     "SELECT DSTREAM(device) FROM beats [PARTITION BY device ROWS 1 RANGE 5m]",
		Handler: func(r eddyq.Result) { fmt.Println(r.Row()["device"], "went silent at", r.Time.Format(time.TimeOnly)) },
	}))
	_, err = engine.Push("beats", eddyq.Row{"device": "pump-1"})
	check(err)

	now = now.Add(time.Hour)
	check(engine.Tick())
	// Output: pump-1 went silent at 12:05:00
}

func ExampleBatch() {
	engine, err := eddyq.Open(eddyq.Options{})
	check(err)
	defer engine.Close()

	check(engine.Define(`streams: {readings: {columns: {sensor: int, celsius: double}}}`))
	hot := 0
	check(engine.Register(eddyq.Query{Name: "hot", SQL: "SELECT * FROM readings WHERE celsius >= 90", Handler: func(eddyq.Result) { hot++ }}))

	batch, err := engine.NewBatch("readings")
	check(err)
	for range 50 {
		for sensor := range int64(1000) {
			batch.Int(sensor).Double(float64(sensor) / 10).End()
		}
		_, err = batch.Push()
		check(err)
	}
	fmt.Println(hot, "hot readings")
	// Output: 5000 hot readings
}

func ExampleRowError() {
	engine, err := eddyq.Open(eddyq.Options{})
	check(err)
	defer engine.Close()

	check(engine.Define(`streams: {trades: {columns: {sym: string, price: double}}}`))
	_, err = engine.Push("trades", eddyq.Row{"sym": "ACME", "price": 12.5}, eddyq.Row{"sym": "ACME", "price": "cheap"})
	fmt.Println(err)
	// Output: trades: row 2: column price: expected double, got Go type string
}

func ExampleRuleError() {
	engine, err := eddyq.Open(eddyq.Options{})
	check(err)
	defer engine.Close()

	check(engine.Define(`streams: {trades: {columns: {sym: string, price: double}}}`))
	fmt.Println(engine.Register(eddyq.Query{Name: "dear", SQL: "SELECT sym FROM trades\nWHERE prise > 100"}))
	// Output:
	// dear:2:7: unknown column "prise"
	//   WHERE prise > 100
	//         ^
	//   did you mean "price"?
}
