// Command library uses eddyq from a module of its own. It reads trades as CSV or JSON from standard input, and tells
// each customer when a price first passes their level.
package main

import (
	"fmt"
	"io"
	"log"
	"os"

	"github.com/eddyq/eddyq"
)

func main() {
	if err := watch(os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func watch(trades io.Reader, alerts io.Writer) error {
	engine, err := eddyq.Open(eddyq.Options{Recorded: true})
	if err != nil {
		return err
	}
	defer engine.Close()

	if err := engine.Define(`streams: {trades: {columns: {ts: timestamp, sym: string, price: double}, time: ts}}`); err != nil {
		return err
	}
	err = engine.Register(eddyq.Query{
		Name: "above",
		SQL:  "SELECT sym, price FROM trades WHERE sym = :sym AND price > :level",
		Once: true,
		Handler: func(r eddyq.Result) {
			row := r.Row()
			fmt.Fprintf(alerts, "%s %s: %s is at %v\n", r.Time.Format("15:04:05"), r.ID, row["sym"], row["price"])
		},
	})
	if err != nil {
		return err
	}
	err = engine.AddInstances("above",
		eddyq.Instance{ID: "initech", Params: eddyq.Row{"sym": "ACME", "level": 100}},
		eddyq.Instance{ID: "globex", Params: eddyq.Row{"sym": "COG", "level": 12.5}},
	)
	if err != nil {
		return err
	}
	if _, err := engine.Load("trades", trades); err != nil {
		return err
	}
	return engine.Finish()
}
