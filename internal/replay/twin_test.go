package replay_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/replay"
)

const twinRules = `
streams:
  a: {columns: {ts: timestamp, k: int, id: int}, time: ts}
  b: {columns: {ts: timestamp, k: int, id: int}, time: ts, lateness: 3s}
tables:
  r: {columns: {ts: timestamp, k: int, id: int}, time: ts, key: [k]}
  u: {columns: {k: int}}
queries:
  - {name: order_a, sql: "SELECT id FROM a"}
  - {name: order_b, sql: "SELECT id FROM b"}
  - {name: joined, sql: "SELECT a.id, b.id FROM a [RANGE 4s], b [ROWS 2] WHERE a.k = b.k"}
  - {name: looked_up, sql: "SELECT b.id, r.id FROM b LEFT JOIN r ON b.k = r.k"}
  - {name: table_only, sql: "SELECT id FROM r"}
  - {name: first_instant, sql: "SELECT k FROM u"}
`

type row struct {
	source    string
	ts, k, id int64
	deleted   bool
	place     string // file:line
}

type input struct {
	name string // empty for a mixed file
	rows []row
}

// drawInputs returns files of a few blocks each, with ties, gaps and, in some, rows out of order.
func drawInputs(rng *rand.Rand) []input {
	inputs, id := make([]input, 1+rng.IntN(5)), int64(0)
	for i := range inputs {
		in := &inputs[i]
		in.name = []string{"a", "a", "b", "r", "", ""}[rng.IntN(6)]
		streams := [][]string{{"a", "b"}, {"a", "a", "a", "a", "b"}, {"a"}}[rng.IntN(3)]
		steps := [][]int64{{0, 0, 0, 1}, {0, 1, 2}, {0, 1, 1, 1, 1, 1, 40}, {0, 1, 2, 3, -4}}[rng.IntN(4)]
		ts := 1000 + rng.Int64N(3)*rng.Int64N(50)
		for range []int{0, 3, 100, 300}[rng.IntN(4)] {
			ts, id = ts+steps[rng.IntN(len(steps))], id+1
			source := cmp.Or(in.name, streams[rng.IntN(len(streams))])
			in.rows = append(in.rows, row{source: source, ts: ts, k: rng.Int64N(3), id: id, deleted: source == "r" && rng.IntN(4) == 0})
		}
	}
	return inputs
}

// write saves the file, with padding that makes its blocks short, and returns its argument and its path.
func (in *input) write(t *testing.T) (prefix, path string) {
	path = writeRows(t, len(in.rows), func(i int) string {
		r, op := in.rows[i], "+"
		if r.deleted {
			op = "-"
		}
		return fmt.Sprintf(`{"_stream":%q,"_op":%q,"ts":%d,"k":%d,"id":%d,"pad":%q}`, r.source, op, r.ts, r.k, r.id, strings.Repeat("x", 1000))
	})
	for i := range in.rows {
		in.rows[i].place = fmt.Sprintf("%s:%d", path, i+1)
	}
	if in.name != "" {
		prefix = in.name + "="
	}
	return prefix, path
}

// merged returns a source's rows: at each step the earliest of the files' next, and of those the first file's.
func merged(inputs []input, source string, sort bool) (all []row) {
	var files [][]row
	for _, in := range inputs {
		files = append(files, slices.DeleteFunc(slices.Clone(in.rows), func(r row) bool { return r.source != source }))
	}
	if sort {
		return slices.SortedStableFunc(slices.Values(slices.Concat(files...)), func(a, b row) int { return cmp.Compare(a.ts, b.ts) })
	}
	for {
		best := -1
		for i, rows := range files {
			if len(rows) > 0 && (best < 0 || rows[0].ts < files[best][0].ts) {
				best = i
			}
		}
		if best < 0 {
			return all
		}
		all, files[best] = append(all, files[best][0]), files[best][1:]
	}
}

// playPlainly gives the machine one whole source after another, a row at a time. It returns the first late rows.
func playPlainly(m *machine.Machine, inputs []input, sort bool) (late map[string]string) {
	constant := column.NewBatch(column.Int)
	constant.AppendValues(column.IntValue(1))
	m.Push(machine.Input{Source: m.Source("u"), Rows: constant})
	late, first := map[string]string{}, int64(math.MaxInt64)
	for _, source := range []string{"r", "a", "b"} {
		for _, r := range merged(inputs, source, sort) {
			rows := column.NewBatch(column.Timestamp, column.Int, column.Int)
			rows.AppendValues(column.TimestampValue(r.ts*1e9), column.IntValue(r.k), column.IntValue(r.id))
			in := machine.Input{Source: m.Source(source), Rows: rows}
			if r.deleted {
				in.Deletes = []bool{true}
			}
			receipt := m.Push(in)
			if first = min(first, receipt.Earliest); receipt.Missed && late[source] == "" {
				late[source] = r.place
			}
		}
	}
	m.Begin(first)
	m.Finish()
	return late
}

func firstLateRows(t *testing.T, err error) map[string]string {
	late := map[string]string{}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			e, ok := errors.AsType[*replay.LateError](err)
			if !ok {
				t.Fatal(err)
			}
			late[e.Source.Name] = fmt.Sprintf("%s:%d", e.File, e.Line)
		}
	} else if err != nil {
		t.Fatal(err)
	}
	return late
}

func TestMergeAgainstPlainTwin(t *testing.T) {
	constant := "u=" + writeRows(t, 1, func(int) string { return `{"k":1}` })
	for seed := range uint64(150) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 0))
			inputs := append(drawInputs(rng), input{"b", []row{{source: "b", ts: 1020}}})
			options := replay.Options{Workers: 1 + 2*rng.IntN(2), Sort: rng.IntN(4) == 0}
			args := []string{constant}
			for i := range inputs {
				prefix, path := inputs[i].write(t)
				if prefix != "" && options.Stdin == nil && rng.IntN(4) == 0 {
					text, _ := os.ReadFile(path)
					options.Stdin = iotest.HalfReader(strings.NewReader(string(text)))
					for r := range inputs[i].rows {
						inputs[i].rows[r].place = fmt.Sprint("stdin:", r+1)
					}
					path = "-"
				}
				args = append(args, prefix+path)
			}
			got, want := record(t, twinRules), record(t, twinRules)
			gotLate := firstLateRows(t, got.replay(t.Context(), options, args...))
			if wantLate := playPlainly(want.Machine, inputs, options.Sort); !reflect.DeepEqual(gotLate, wantLate) {
				t.Errorf("the first late rows are %v, want %v", gotLate, wantLate)
			}
			for _, q := range want.Queries() {
				if !slices.Equal(got.results[q.Name], want.results[q.Name]) {
					t.Errorf("%s gave\n%v\nwant\n%v", q.Name, got.results[q.Name], want.results[q.Name])
				}
			}
		})
	}
}

func TestABadRowEndsAllInputAtItsTime(t *testing.T) {
	const rows = 20_000 // several blocks
	good := func(i int) string { return fmt.Sprintf(`{"ts":%d,"n":%d}`, i, i) }
	for _, bad := range []int{0, 1, 7777, rows - 1} {
		a := writeRows(t, rows, func(i int) string { return strings.Replace(good(i), fmt.Sprintf(`"n":%d}`, bad), `"n":"x"}`, 1) })
		for workers := range 3 {
			rec := record(t, twoStreams)
			err := rec.replay(t.Context(), replay.Options{Workers: workers}, "a="+a, "b="+writeRows(t, rows, good))
			if fault, ok := errors.AsType[*codec.Error](err); !ok || fault.Line != bad+1 || len(rec.results["q"]) != bad {
				t.Errorf("row %d is bad, and %d workers gave %d results and %v", bad, workers, len(rec.results["q"]), err)
			}
		}
	}
}
