package examples

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq"
)

// The code of docs/library.md stands here word for word, which TestTheManual checks.

func firstProgram() error {
	engine, err := eddyq.Open(eddyq.Options{})
	if err != nil {
		return err
	}
	defer engine.Close()

	err = engine.Define(`streams: {trades: {columns: {sym: string, price: double}}}`)
	if err != nil {
		return err
	}
	err = engine.Register(eddyq.Query{
		Name:    "dear",
		SQL:     "SELECT sym, price FROM trades WHERE price > 100",
		Handler: func(r eddyq.Result) { fmt.Println(r.Row()) },
	})
	if err != nil {
		return err
	}
	_, err = engine.Push("trades", eddyq.Row{"sym": "ACME", "price": 120.5}) // prints map[price:120.5 sym:ACME]
	return err
}

func Example() {
	fmt.Println(firstProgram())
	// Output:
	// map[price:120.5 sym:ACME]
	// <nil>
}

//nolint:errcheck // as on the page; the results show that the calls worked
func TestTheLibrarysFragments(t *testing.T) {
	now := time.Now()
	engine, err := eddyq.Open(eddyq.Options{Now: func() time.Time { return now }})
	check(t, err)
	defer engine.Close()
	var got []string
	_, err = engine.SubscribeAll(func(r eddyq.Result) { got = append(got, fmt.Sprint(r.Query, r.Tags(), r.Row())) })
	check(t, errors.Join(err, engine.Define(`streams: {trades: {columns: {sym: string, price: double}}}`)))

	engine.Register(eddyq.Query{Name: "alert", SQL: "SELECT price FROM trades WHERE sym = :sym AND price > :level"})
	engine.AddInstances("alert", eddyq.Instance{
		ID:     "a1",
		Params: eddyq.Row{"sym": "ACME", "level": 12.5},
		Tags:   map[string]string{"desk": "risk"},
	})

	engine.Register(eddyq.Query{
		Name:  "dear_for_long",
		SQL:   "SELECT sym, price FROM trades [PARTITION BY sym ROWS 1] WHERE price > 100",
		Alert: &eddyq.Alert{By: []string{"sym"}, For: 5 * time.Minute}, // Result.Removed is true when it resolves
	})

	trades := []struct {
		Sym   string
		Price float64
	}{{"ACME", 13}, {"BOLT", 101}}
	push := func() (eddyq.Receipt, error) {
		batch, err := engine.NewBatch("trades")
		if err != nil {
			return eddyq.Receipt{}, err
		}
		for _, t := range trades {
			batch.Text(t.Sym).Double(t.Price).End() // a mistake is kept for Push to return
		}
		return batch.Push() // empties the batch; after an error, call batch.Reset()
	}
	_, err = push()
	now = now.Add(6 * time.Minute)
	check(t, errors.Join(err, engine.Tick()))
	compare(t, "the page's code", strings.Join(got, "\n")+"\n", "alertmap[desk:risk] map[price:13]\ndear_for_longmap[] map[price:101 sym:BOLT]\n")

	_, err = engine.Push("trades", eddyq.Row{"price": 1}, eddyq.Row{"price": "2"})
	if err == nil || !strings.Contains(readPage(t, "../docs/library.md"), "```\n"+err.Error()+"\n```") {
		t.Errorf("the page does not show %v", err)
	}
}
