package codec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"testing"
	"time"
)

// A workload is an input of a common kind.
type workload struct {
	name, columns, header string
	row                   func(rng *rand.Rand, i int) string
}

const (
	tradeColumns = "ts:timestamp sym:string price:double vol:int venue:string"
	firstMilli   = 1_750_000_000_000
)

func trade(format string, stamp func(i int) any) func(*rand.Rand, int) string {
	return func(rng *rand.Rand, i int) string {
		return fmt.Sprintf(format, stamp(i), rng.IntN(1000), float64(rng.IntN(100_000))/100, rng.IntN(10_000), rng.IntN(10))
	}
}

func millis(i int) any { return firstMilli + int64(i) }
func rfc3339(i int) any {
	return time.UnixMilli(firstMilli + int64(i)).UTC().Format(time.RFC3339Nano)
}

var workloads = []workload{
	{"json/trades", tradeColumns, "", trade(`{"ts":%d,"sym":"S%03d","price":%.2f,"vol":%d,"venue":"V%d"}`, millis)},
	{"json/spaced", tradeColumns, "", trade(`{"ts": "%s", "sym": "S%03d", "price": %.2f, "vol": %d, "venue": "V%d"}`, rfc3339)},
	{"json/wide", "ts:timestamp a:int b:int c:int d:int e:int f:int g:int h:int i:int j:int k:int l:int", "", func(rng *rand.Rand, i int) string {
		row := fmt.Sprintf(`{"ts":%d`, millis(i))
		for name := 'a'; name <= 'l'; name++ {
			row += fmt.Sprintf(`,"%c":%d`, name, rng.IntN(100_000))
		}
		return row + "}"
	}},
	{"json/logs", "ts:timestamp http.status:int user:string message:string load:double", "", func(rng *rand.Rand, i int) string {
		return fmt.Sprintf(`{"ts":"%s",%s"http":{"method":"GET","status":%d},"tags":["a","b"],"message":"opened \"café\" %d","load":%v}`,
			rfc3339(i), pick(rng, "", `"user":"ann",`, `"user":null,`), 200+rng.IntN(300), i, rng.Float64())
	}},
	{"csv/trades", tradeColumns, "ts,sym,price,vol,venue\n", trade(`%d,S%03d,%.2f,%d,V%d`, millis)},
	{"csv/quoted", tradeColumns, "ts,sym,price,vol,venue\r\n", trade(`"%s","S%03d",%.2f,%d,"V%d"`+"\r", rfc3339)},
}

func (w workload) input(rows int) []byte {
	rng, text := rand.New(rand.NewPCG(1, 2)), []byte(w.header)
	for i := range rows {
		text = append(append(text, w.row(rng, i)...), '\n')
	}
	return text
}

// rereader returns a function that reads all of an input again, as a long-lived reader would.
func (w workload) rereader(t testing.TB, rows int) func() {
	text, source := w.input(rows), new(bytes.Reader)
	r := newParser(t, Options{Schemas: []*Schema{schemaOf("s", w.columns)}}).NewReader(source, "in")
	return func() {
		source.Reset(text)
		r.Reset(source, "in")
		for total := 0; ; {
			got, err := r.Next()
			if errors.Is(err, io.EOF) && total == rows {
				return
			} else if err != nil {
				t.Fatalf("after %d rows: %v", total, err)
			}
			total += got.Len()
		}
	}
}

const benchRows = 20_000

func reportPerRow(b *testing.B) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*benchRows), "ns/row")
}

func BenchmarkRead(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			read := w.rereader(b, benchRows)
			for b.Loop() {
				read()
			}
			reportPerRow(b)
		})
	}
}

// BenchmarkUnmarshal is the yardstick for json/trades.
func BenchmarkUnmarshal(b *testing.B) {
	text := workloads[0].input(benchRows)
	var row struct {
		Ts, Vol    int64
		Sym, Venue string
		Price      float64
	}
	for b.Loop() {
		for line := range bytes.Lines(text) {
			if err := json.Unmarshal(line, &row); err != nil {
				b.Fatal(err)
			}
		}
	}
	reportPerRow(b)
}

func TestRowsCostNoAllocation(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector makes slices.Grow allocate")
	}
	for _, w := range workloads {
		allocations := func(rows int) float64 {
			read := w.rereader(t, rows)
			for range 4 { // until the buffers have grown
				read()
			}
			return testing.AllocsPerRun(3, read)
		}
		if few, many := allocations(10), allocations(10_000); many > few {
			t.Errorf("%s: %v allocations for 10 rows, and %v for 10,000", w.name, few, many)
		}
	}
}
