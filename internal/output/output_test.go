package output_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/output"
)

// A rig runs queries over a stream s(ts, w string, n int), whose rows all have the time 0.
type rig struct {
	*machine.Machine
	queries []output.Query
	deliver func(*engine.Results)
}

func newRig(tb testing.TB, queries string) *rig {
	c, problems := catalog.Parse("rules.yaml", []byte("streams: {s: {columns: {ts: timestamp, w: string, n: int}, time: ts}}\nqueries: "+queries), "")
	if c == nil {
		tb.Fatal(problems)
	}
	r := &rig{}
	var err error
	if r.Machine, err = machine.New(c, machine.Options{Deliver: func(results *engine.Results) { r.deliver(results) }}); err != nil {
		tb.Fatal(err)
	}
	for _, q := range r.Queries() {
		r.queries = append(r.queries, output.Query{Name: q.Name, Columns: q.Columns, Template: q.IsTemplate(), Tags: q.Tags})
	}
	return r
}

// push pushes one row for each word, with n counting from first. The word "NULL" is NULL.
func (r *rig) push(first int64, words ...string) {
	rows := column.NewBatch(column.Timestamp, column.String, column.Int)
	for i, w := range words {
		rows.AppendValues(column.TimestampValue(0), column.Value{Type: column.String, Text: w, Null: w == "NULL"}, column.IntValue(first+int64(i)))
	}
	r.Push(machine.Input{Source: r.Source("s"), Rows: rows})
}

// expect closes w, and compares text with want, in which <T> stands for the time 0.
func expect(t *testing.T, w output.Writer, text *strings.Builder, want string) {
	t.Helper()
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	if got := "\n" + text.String(); got != strings.ReplaceAll(want, "<T>", "1970-01-01T00:00:00Z") {
		t.Errorf("got%s\nwant%s", got, want)
	}
}

func TestCSVKeepsTextAsText(t *testing.T) {
	r, text := newRig(t, `[{name: q, sql: 'SELECT w AS "=w", n FROM s'}]`), &strings.Builder{}
	w := output.NewCSV(text, r.queries)
	r.deliver = w.Write
	r.push(-1, "plain", "NULL", "", "a,b", "say \"hi\"\ntwice", " padded", "a;=1", "=1+1", "+1", "-x", "@sum", "\t=1", "＝1")
	expect(t, w, text, `
_ts,"'=w",n
<T>,plain,-1
<T>,,0
<T>,"",1
<T>,"a,b",2
<T>,"say ""hi""
twice",3
<T>," padded",4
<T>,"a;=1",5
<T>,"'=1+1",6
<T>,"'+1",7
<T>,"'-x",8
<T>,"'@sum",9
<T>,"'	=1",10
<T>,"'＝1",11
`)
}

func TestTableAlignsAndEscapes(t *testing.T) {
	r, text := newRig(t, `[{name: q, sql: "SELECT w, n FROM s"}]`), &strings.Builder{}
	w := output.NewTable(text, r.queries)
	r.deliver = w.Write
	r.push(8, "日本", "\x1b[2J\n", "\u202eabc", "NULL")
	_ = w.Flush()
	r.push(1, "fits")
	_ = w.Flush()
	r.push(100, "widens n")
	expect(t, w, text, `
_ts                   w           n
<T>  日本        8
<T>  \x1b[2J\n   9
<T>  \u202eabc  10
<T>  NULL       11
<T>  fits        1

_ts                   w            n
<T>  widens n   100
`)
}

func TestQueriesWithTheSameColumnsShareATable(t *testing.T) {
	r, text := newRig(t, `
  - {name: one, sql: "SELECT w FROM s WHERE n = 1"}
  - {name: two, sql: "SELECT n FROM s WHERE n = 2"}
  - {name: three, sql: "SELECT w FROM s WHERE n = :n", params: [{id: i, n: 3, owner: o}]}`), &strings.Builder{}
	w := output.NewTable(text, r.queries)
	r.deliver = w.Write
	for n := range int64(3) {
		r.push(n+1, "x")
	}
	expect(t, w, text, `
_query  _id  _ts                   w  tags.owner
one          <T>  x
three   i    <T>  x  o

_query  _ts                   n
two     <T>  2
`)
}

func TestJSONNeighboursKeepTheirOwnNames(t *testing.T) {
	r, text := newRig(t, `[{name: a, sql: "SELECT n AS x FROM s"}, {name: b, sql: 'SELECT n AS "y\" FROM s'}]`), &strings.Builder{}
	w := output.NewJSON(text)
	r.deliver = w.Write
	r.push(1, "")
	if err := r.RemoveQuery("a"); err != nil {
		t.Fatal(err)
	}
	if _, err := r.Define("more", []byte(`queries: [{name: heir, sql: "SELECT w FROM s"}]`), ""); err != nil {
		t.Fatal(err)
	}
	r.push(2, "\"\n")
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	for _, want := range [][2]string{{"a", `"x":1`}, {"b", `"y\\":1`}, {"b", `"y\\":2`}, {"heir", `"w":"\"\n"`}} {
		line := fmt.Sprintf(`{"query":%q,"ts":"1970-01-01T00:00:00Z","op":"+","row":{%s}}`+"\n", want[0], want[1])
		if !strings.Contains(text.String(), line) {
			t.Errorf("no %s in\n%s", line, text)
		}
	}
}

func TestCountsOutliveAQuerysID(t *testing.T) {
	r := newRig(t, `[{name: a, sql: SELECT n FROM s}, {name: b, sql: SELECT n FROM s WHERE n > 1}]`)
	var text strings.Builder
	w := output.NewCount(&text, append(r.queries, output.Query{Name: "c"}))
	r.deliver = w.Write
	r.push(1, "x", "y")
	if err := r.RemoveQuery("a"); err != nil {
		t.Fatal(err)
	}
	if _, err := r.Define("more.yaml", []byte("queries: [{name: c, sql: SELECT w FROM s}]"), ""); err != nil {
		t.Fatal(err)
	}
	r.push(3, "x", "y", "z")
	expect(t, w, &text, "\na 2\nb 4\nc 3\n")
}

func TestEncoderAddsSeq(t *testing.T) {
	r, encoder := newRig(t, `[{name: q, sql: "SELECT n FROM s WHERE n = :n", params: [{id: i, n: 1, a: x, b: y}]}]`), output.NewEncoder()
	var line []byte
	r.deliver = func(results *engine.Results) {
		encoder.Reset(results)
		line = encoder.Append(line, 0, 42)
	}
	r.push(1, "")
	if want := `{"query":"q","id":"i","tags":{"a":"x","b":"y"},"seq":42,"ts":"1970-01-01T00:00:00Z","op":"+","row":{"n":1}}` + "\n"; string(line) != want {
		t.Errorf("got %s", line)
	}
}

// withManyResults calls use with batches of results in which each row matches ten instances.
func withManyResults(tb testing.TB, use func(*engine.Results)) {
	var params []string
	for i := range 10 {
		params = append(params, fmt.Sprintf("{id: user%d, level: %d, customer: c}", i, i))
	}
	r := newRig(tb, `[{name: alert, sql: "SELECT w, n FROM s WHERE n > :level", params: [`+strings.Join(params, ",")+"]}]")
	r.deliver = use
	r.push(100, strings.Fields(strings.Repeat("ACME ", 300))...)
}

func TestWritersAllocateNothing(t *testing.T) {
	queries := []output.Query{{Name: "alert", Columns: []column.Field{{Name: "w"}, {Name: "n"}}, Template: true, Tags: []string{"customer"}}}
	for _, w := range []output.Writer{output.NewJSON(io.Discard), output.NewCSV(io.Discard, queries), output.NewCount(io.Discard, queries)} {
		allocations := -1.0
		withManyResults(t, func(results *engine.Results) {
			allocations = max(allocations, testing.AllocsPerRun(20, func() { w.Write(results) }))
		})
		if allocations != 0 {
			t.Errorf("%T makes %v allocations for a batch", w, allocations)
		}
	}
}

func BenchmarkJSON(b *testing.B) {
	var once bool
	withManyResults(b, func(results *engine.Results) {
		if w := output.NewJSON(io.Discard); !once && len(results.List) >= 500 {
			once = true
			for b.Loop() {
				w.Write(results)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(results.List)), "ns/result")
		}
	})
}

type fullDisk struct{ writes int }

var errFull = errors.New("full")

func (d *fullDisk) Write([]byte) (int, error) {
	d.writes++
	return 0, errFull
}

func TestTheFirstFailedWriteIsTheLast(t *testing.T) {
	disk := &fullDisk{}
	w := output.NewJSON(disk)
	for range 3 {
		withManyResults(t, w.Write)
	}
	if !errors.Is(w.Err(), errFull) || !errors.Is(w.Close(), errFull) || disk.writes != 1 {
		t.Errorf("%v after %d writes", w.Err(), disk.writes)
	}
}

func TestBar(t *testing.T) {
	var screen strings.Builder
	bar := output.NewBar(&screen, 80)
	bar.Show(time.Millisecond, 1, 1, 100) // too soon
	bar.Show(2*time.Second, 3_000_000, 25, 100)
	_, _ = fmt.Fprintln(bar.Above(&screen), "result")
	bar.Show(3*time.Second, 30, 0, 0)
	line := "[=====               ]  25%  3,000,000 rows  1,500,000/s  6s left"
	if want := "\r" + line + "\r" + strings.Repeat(" ", len(line)) + "\rresult\n\r30 rows  10/s"; screen.String() != want {
		t.Errorf("got %q, want %q", screen.String(), want)
	}
}
