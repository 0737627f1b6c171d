package eddyq_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq"
)

func TestBatchMatchesRows(t *testing.T) {
	r := newRig(t, eddyq.Options{}, everyType)
	must(r.Push("s", eddyq.Row{"i": -1, "d": 2, "s": "x", "b": true, "ts": noon, "iv": time.Hour, "j": []int{1}, "a": []int{2}}))
	b := must(r.NewBatch("s"))
	b.Int(-1).Int(2).Text("x").Null().Bool(true).Timestamp(noon).Interval(time.Hour).Value([]int{1}).Value([]int{2}).Null().End()
	if receipt := must(b.Push()); receipt.Accepted != 1 || b.Len() != 0 {
		t.Errorf("got %+v, with %d rows left", receipt, b.Len())
	}
	if byRow, byBatch := fmt.Sprint(r.results[0].Row()), fmt.Sprint(r.results[1].Row()); byRow != byBatch {
		t.Errorf("a Row gave %s, and a Batch %s", byRow, byBatch)
	}
}

const trades = `
streams: {trades: {columns: {ts: timestamp, sym: string, price: double}, time: ts}}
queries: [{name: dear, sql: SELECT sym FROM trades WHERE price > 100}]`

func TestBatchMistakes(t *testing.T) {
	r := newRig(t, eddyq.Options{}, trades)
	b := must(r.NewBatch("trades"))
	for want, spoil := range map[string]func(){
		"row 2: column sym: expected string, got Go type float64": func() { b.Timestamp(noon).Double(1).Text("A").End() },
		"row 2: column sym: not valid UTF-8":                      func() { b.Timestamp(noon).Text("\xff").Double(1).End() },
		"row 2: column price: not a finite number":                func() { b.Timestamp(noon).Text("A").Double(math.NaN()).End() },
		"row 2: column price: the row ends before this column":    func() { b.Timestamp(noon).Text("A").End() },
		"row 2: more values than the 3 columns":                   func() { b.Timestamp(noon).Text("A").Double(1).Timestamp(noon) },
		"row 2: the row was not ended":                            func() { b.Timestamp(noon).Text("A").Double(1) },
		"row 2: column ts: the row has no timestamp":              func() { b.Null().Text("A").Double(1).End() },
		"row 2: column ts: too far in the future":                 func() { b.Timestamp(second(3601)).Text("A").Double(1).End() },
		"row 2: only a table's rows can be deleted":               func() { b.Timestamp(noon).Text("A").Double(1).EndDeletion() },
	} {
		b.Timestamp(noon).Text("GOOD").Double(200).End()
		spoil()
		fails(t, errorOf(b.Push()), "trades: "+want)
		fails(t, errorOf(b.Push()), "trades: "+want)
		b.Reset()
	}
	r.expect()
	b.Timestamp(noon).Text("GOOD").Double(200).End()
	must(b.Push())
	r.expect("dear + GOOD")
}

func TestBatchAllocatesNothingPerRow(t *testing.T) {
	b := must(newRig(t, eddyq.Options{}, trades).NewBatch("trades"))
	if allocations := testing.AllocsPerRun(20, func() {
		for i := range 1000 {
			b.Timestamp(noon).Text("ACME").Double(float64(i) / 100).End()
		}
		must(b.Push())
	}); allocations > 10 {
		t.Errorf("%v allocations for 1,000 rows", allocations)
	}
}

// BenchmarkInput compares the ways to bring rows, under one filter that passes none.
func BenchmarkInput(b *testing.B) {
	const size = 1000
	symbols := []string{"ACME", "GLOBEX", "INITECH"}
	row := func(i int) eddyq.Row { return eddyq.Row{"ts": noon, "sym": symbols[i%3], "price": float64(i) / 100} }
	run := func(name string, push func(*eddyq.Engine, *eddyq.Batch)) {
		b.Run(name, func(b *testing.B) {
			e := open(b, eddyq.Options{Now: func() time.Time { return noon }}, trades)
			batch := must(e.NewBatch("trades"))
			for b.Loop() {
				push(e, batch)
			}
			b.ReportMetric(float64(b.N*size)/b.Elapsed().Seconds(), "rows/s")
		})
	}
	run("Batch", func(_ *eddyq.Engine, batch *eddyq.Batch) {
		for i := range size {
			batch.Timestamp(noon).Text(symbols[i%3]).Double(float64(i) / 100).End()
		}
		must(batch.Push())
	})
	var text strings.Builder
	for i := range size {
		fmt.Fprintf(&text, `{"ts":%d,"sym":%q,"price":%v}`+"\n", noon.UnixMilli(), symbols[i%3], float64(i)/100)
	}
	run("Load", func(e *eddyq.Engine, _ *eddyq.Batch) { must(e.Load("trades", strings.NewReader(text.String()))) })
	rows := make([]eddyq.Row, size)
	run("Push", func(e *eddyq.Engine, _ *eddyq.Batch) {
		for i := range rows {
			rows[i] = row(i)
		}
		must(e.Push("trades", rows...))
	})
	run("PushOne", func(e *eddyq.Engine, _ *eddyq.Batch) {
		for i := range size {
			must(e.Push("trades", row(i)))
		}
	})
}
