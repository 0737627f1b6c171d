package bench

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"testing"
	"time"
)

const (
	fewestRows  = 100    // for a contender that is slow
	decodedRows = 50_000 // for each measurement of decode
)

// Run times the contenders on every workload, over so many rows or as few as a slow one needs. A contender that
// counts other results than the index by hand fails. It reports:
//
//	rows/s       from the first byte to the last result
//	x-decode     that, over the rate of encoding/json
//	load-s       the seconds to take in the queries, which are in neither
//	rows         how many the contender was given
//	results/row
func Run(b *testing.B, rows int, contenders ...Contender) {
	for _, w := range Workloads {
		b.Run(w.Name, func(b *testing.B) {
			for _, queries := range w.Queries {
				b.Run(fmt.Sprint("queries=", queries), func(b *testing.B) { runSize(b, w, queries, rows, contenders) })
			}
		})
	}
}

func runSize(b *testing.B, w Workload, queries, rows int, contenders []Contender) {
	full, sample := prepare(b, w.New(queries, rows)), w.New(1, decodedRows)
	for _, c := range contenders {
		b.Run("by="+c.Name, func(b *testing.B) {
			p := full
			if few := c.rows(queries, rows); few < rows {
				p = prepare(b, w.New(queries, few))
			}
			p.time(b, c, sample)
		})
	}
}

// Check tests that the contenders count the same results as the index by hand, on a small trial of every workload.
func Check(t *testing.T, contenders ...Contender) {
	for _, w := range Workloads {
		p := prepare(t, w.New(500, 10_000))
		if p.results == 0 {
			t.Errorf("%s gives no results", w.Name)
		}
		for _, c := range contenders {
			t.Run(w.Name+"/"+c.Name, func(t *testing.T) { p.count(t, p.load(t, c)) })
		}
	}
}

// prepared is a trial, its files and its answer.
type prepared struct {
	*Trial
	dir     string
	results int
}

func prepare(tb testing.TB, t *Trial) prepared {
	p := prepared{Trial: t, dir: tb.TempDir()}
	var err error
	p.results, err = t.ByHand()()
	if err := errors.Join(err, t.Save(p.dir)); err != nil {
		tb.Fatal(err)
	}
	return p
}

func (p prepared) load(tb testing.TB, c Contender) Counter {
	counter, err := c.Load(p.Trial, p.dir)
	if errors.Is(err, errors.ErrUnsupported) {
		tb.Skipf("%s cannot run this workload", c.Name)
	} else if err != nil {
		tb.Fatal(err)
	}
	return counter
}

func (p prepared) count(tb testing.TB, counter Counter) {
	if results, err := counter(); err != nil {
		tb.Fatal(err)
	} else if results != p.results {
		tb.Fatalf("counted %d results, and the index by hand %d", results, p.results)
	}
}

// time loads afresh for each pass, since a stream's time cannot run twice.
func (p prepared) time(b *testing.B, c Contender, sample *Trial) {
	var loading, decoding time.Duration
	for b.Loop() {
		b.StopTimer()
		start := time.Now()
		counter := p.load(b, c)
		loading += time.Since(start)
		runtime.GC() // so that the pass pays only for its own garbage
		b.StartTimer()

		p.count(b, counter)

		b.StopTimer()
		runtime.GC() // and so that decode pays for none of it, nor for marking the contender's memory
		decoding += timeDecode(b, sample)
		b.StartTimer()
	}
	passes := float64(b.N)
	rate := passes * float64(p.Rows) / b.Elapsed().Seconds()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(rate, "rows/s")
	b.ReportMetric(rate/(passes*float64(sample.Rows)/decoding.Seconds()), "x-decode")
	b.ReportMetric(loading.Seconds()/passes, "load-s")
	b.ReportMetric(float64(p.Rows), "rows")
	b.ReportMetric(float64(p.results)/float64(p.Rows), "results/row")
}

func timeDecode(b *testing.B, t *Trial) time.Duration {
	took, err := t.Decode()
	if err != nil {
		b.Fatal(err)
	}
	return took
}

// Decode returns how long encoding/json takes to decode the rows.
func (t *Trial) Decode() (time.Duration, error) {
	start := time.Now()
	for _, in := range t.Inputs {
		for line := range bytes.Lines(in.Text) {
			if err := json.Unmarshal(line, t.Record); err != nil {
				return 0, err
			}
		}
	}
	return time.Since(start), nil
}
