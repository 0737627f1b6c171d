package replay_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/replay"
)

// A recorder is a machine, and the Output that takes its results.
type recorder struct {
	*machine.Machine
	results map[string][]string // by query, as "SECONDS OP VALUE…"
	flushed func() error
}

func record(tb testing.TB, rules string) *recorder {
	tb.Helper()
	c, problems := catalog.Parse("rules.yaml", []byte(rules), "")
	if c == nil {
		tb.Fatal(problems)
	}
	rec := &recorder{results: map[string][]string{}, flushed: func() error { return nil }}
	var err error
	if rec.Machine, err = machine.New(c, machine.Options{Replay: true, Deliver: rec.deliver}); err != nil {
		tb.Fatal(err)
	}
	return rec
}

func (rec *recorder) deliver(results *engine.Results) {
	for _, r := range results.List {
		q := results.Query(r.Query)
		line := fmt.Appendf(nil, "%d %s", r.Instant/1e9, map[bool]string{false: "+", true: "-"}[r.Removed])
		for c := range q.Columns {
			line = literal.AppendJSON(append(line, ' '), &results.Rows.Columns[c], int(r.Row))
		}
		rec.results[q.Name] = append(rec.results[q.Name], string(line))
	}
}

func (rec *recorder) Flush() error { return rec.flushed() }
func (rec *recorder) Err() error   { return nil }

func (rec *recorder) replay(ctx context.Context, o replay.Options, args ...string) error {
	o.Output = rec
	r, err := replay.Open(rec.Machine, args, o)
	if err != nil {
		return err
	}
	defer r.Close()
	return r.Run(ctx)
}

// writeRows writes a file of n lines, and returns its path.
func writeRows(tb testing.TB, n int, line func(i int) string) string {
	tb.Helper()
	var text strings.Builder
	for i := range n {
		text.WriteString(line(i) + "\n")
	}
	path := filepath.Join(tb.TempDir(), "rows")
	if err := os.WriteFile(path, []byte(text.String()), 0o644); err != nil {
		tb.Fatal(err)
	}
	return path
}

const twoStreams = `
streams:
  a: {columns: {ts: timestamp, n: int}, time: ts}
  b: {columns: {ts: timestamp, n: int}, time: ts}
queries: [{name: q, sql: "SELECT a.n FROM a JOIN b [RANGE 10s] ON a.n = b.n"}]
`

func TestRowsDoNotPileUp(t *testing.T) {
	const rows = 200_000
	dense := writeRows(t, rows, func(i int) string { return fmt.Sprintf(`{"_stream":"a","ts":%d,"n":1}`, i) })
	for name, args := range map[string][]string{
		"two dense streams":        {"a=" + dense, "b=" + writeRows(t, rows, func(i int) string { return fmt.Sprintf(`{"ts":%d,"n":2}`, i) })},
		"a stream with a long gap": {"a=" + dense, "b=" + writeRows(t, 2, func(i int) string { return fmt.Sprintf(`{"ts":%d,"n":2}`, i*rows) })},
		"a stream that ends early": {"a=" + dense, "b=" + writeRows(t, 1, func(int) string { return `{"ts":0,"n":2}` })},
		"a stream with no file":    {"a=" + dense},
		"one absent from its file": {dense},
	} {
		t.Run(name, func(t *testing.T) {
			rec, most := record(t, twoStreams), 0
			watch := func(p replay.Progress) {
				held, counters := int(p.Rows), rec.Stats()
				for _, s := range counters.Streams {
					held += s.Pending - int(s.Accepted)
				}
				for _, s := range counters.SteMs {
					held += s.Rows
				}
				most = max(most, held)
			}
			if err := rec.replay(t.Context(), replay.Options{Progress: watch}, args...); err != nil {
				t.Fatal(err)
			}
			if most == 0 || most > rows/5 {
				t.Errorf("at most %d rows were held, of %d in a file", most, rows)
			}
		})
	}
}

func TestAPipeGetsResultsBeforeItEnds(t *testing.T) {
	// The file is silent from 1 to 1000, which only its next row can tell.
	file := writeRows(t, 2, func(i int) string { return fmt.Sprintf(`{"ts":%d,"n":7}`, 1+999*i) })
	stdin, writer := io.Pipe()
	go func() { _, _ = io.WriteString(writer, `{"ts":2,"n":7}`+"\n"+`{"ts":3,"n":8}`+"\n") }()

	rec, enough := record(t, twoStreams), errors.New("enough")
	rec.flushed = func() error {
		if len(rec.results["q"]) > 0 {
			return errors.Join(enough, writer.Close())
		}
		return nil
	}
	if err := rec.replay(t.Context(), replay.Options{Stdin: stdin}, "a=-", "b="+file); !errors.Is(err, enough) {
		t.Fatal(err)
	}
	if got := fmt.Sprint(rec.results["q"]); got != "[2 + 7]" {
		t.Errorf("got %s", got)
	}
}

func TestTimePassesWhileAPipeIsSilent(t *testing.T) {
	stdin, writer := io.Pipe()
	go func() { _, _ = io.WriteString(writer, `{"n":7}`+"\n") }()
	rec := record(t, `
streams: {s: {columns: {n: int}}}
queries: [{name: gone, sql: "SELECT DSTREAM(n) FROM s [RANGE 1ms]"}]`)
	ctx, cancel := context.WithCancel(t.Context())
	rec.flushed = func() error {
		if len(rec.results["gone"]) > 0 {
			cancel()
		}
		return nil
	}
	if err := rec.replay(ctx, replay.Options{Stdin: stdin}, "-"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	_ = writer.Close()
}

func TestAMixedPipeDoesNotWaitForUnseenStreams(t *testing.T) {
	stdin, writer := io.Pipe()
	go func() { _, _ = io.WriteString(writer, `{"_stream":"a","ts":5}`+"\n"+`{"_stream":"a","ts":6}`+"\n") }()
	table := writeRows(t, 1, func(int) string { return `{"k":1}` })
	rec := record(t, `
streams:
  a: {columns: {ts: timestamp}, time: ts}
  b: {columns: {ts: timestamp}, time: ts}
tables: {r: {columns: {k: int}}}
queries: [{name: q, sql: "SELECT k FROM r"}]`)
	rec.flushed = func() error {
		if len(rec.results["q"]) > 0 {
			return writer.Close()
		}
		return nil
	}
	if err := rec.replay(t.Context(), replay.Options{Stdin: stdin}, "-", "r="+table); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(rec.results["q"]); got != "[5 + 1]" {
		t.Errorf("got %s", got)
	}
}

const filter = `
streams: {s: {columns: {ts: timestamp, sym: string, n: int}, time: ts}}
queries: [{name: q, sql: SELECT n FROM s WHERE n < 0}]`

func marketRow(i int) string { return fmt.Sprintf(`{"ts":%d,"sym":"S%03d","n":%d}`, i, i%1000, i%97) }

func TestOneWorkerAllocatesNothingPerRow(t *testing.T) {
	allocations := func(rows int) float64 {
		path := writeRows(t, rows, marketRow)
		return testing.AllocsPerRun(1, func() {
			if err := record(t, filter).replay(t.Context(), replay.Options{Workers: 1}, path); err != nil {
				t.Fatal(err)
			}
		})
	}
	// The longer file has a hundred blocks more, and the race detector causes a few allocations for each.
	if short, long := allocations(50_000), allocations(250_000); long > short+500 {
		t.Errorf("%v allocations for the short file, and %v for the long", short, long)
	}
}

func BenchmarkReplay(b *testing.B) {
	const rows = 1_000_000
	whole := writeRows(b, rows, marketRow)
	even := writeRows(b, rows/2, func(i int) string { return marketRow(2 * i) })
	odd := writeRows(b, rows/2, func(i int) string { return marketRow(2*i + 1) })
	for _, c := range []struct {
		name    string
		options replay.Options
		args    []string
	}{
		{"one file", replay.Options{}, []string{whole}},
		{"two workers", replay.Options{Workers: 2}, []string{whole}},
		{"two files in turn", replay.Options{}, []string{even, odd}},
		{"sorted", replay.Options{Sort: true}, []string{whole}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if err := record(b, filter).replay(b.Context(), c.options, c.args...); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/rows, "ns/row")
		})
	}
}
