package eddyq_test

import (
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq"
)

const everyType = `
streams:
  s: {columns: {i: int, d: double, s: string, short: string(2), b: bool, ts: timestamp, iv: interval, j: json, a: "int[]", names: "string[]"}}
queries: [{name: all, sql: SELECT * FROM s}]`

type (
	level  int8
	label  string
	moment time.Time
)

func TestValuesComeBack(t *testing.T) {
	r := newRig(t, eddyq.Options{}, everyType)
	for _, c := range []struct {
		column      string
		given, want any
	}{
		{"i", 7, int64(7)},
		{"i", level(-3), int64(-3)},
		{"i", uint64(math.MaxInt64), int64(math.MaxInt64)},
		{"i", 70.0, int64(70)},
		{"i", json.Number("9007199254740993"), int64(9007199254740993)},
		{"i", new(5), int64(5)},
		{"i", (*int)(nil), nil},
		{"i", nil, nil},
		{"d", 3, 3.0},
		{"d", float32(0.5), 0.5},
		{"d", json.Number("1e3"), 1000.0},
		{"s", "", ""},
		{"s", label("né"), "né"},
		{"s", []byte("raw"), "raw"},
		{"short", "éé", "éé"},
		{"b", false, false},
		{"ts", noon.In(time.FixedZone("east", 3600)), noon},
		{"ts", moment(noon), noon},
		{"iv", -90 * time.Second, -90 * time.Second},
		{"j", json.RawMessage("{ \"a\" :\n1 }"), json.RawMessage(`{"a":1}`)},
		{"j", map[string]string{"k": "<&>"}, json.RawMessage(`{"k":"<&>"}`)},
		{"j", json.RawMessage("null"), nil},
		{"a", []int{}, []any{}},
		{"a", []int(nil), nil},
		{"a", []any{1, nil, 3}, []any{int64(1), nil, int64(3)}},
		{"names", [2]string{"x", ""}, []any{"x", ""}},
	} {
		must(r.Push("S", eddyq.Row{strings.ToUpper(c.column): c.given}))
		if got := r.results[len(r.results)-1].Row()[c.column]; !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s given %#v: got %#v, want %#v", c.column, c.given, got, c.want)
		}
	}
}

func TestWrongValuesApplyNothing(t *testing.T) {
	r := newRig(t, eddyq.Options{}, everyType+"\nlimits: {row_size: 1KiB, json_depth: 2}")
	var cycle any
	cycle = &cycle
	for _, c := range []struct {
		column string
		given  any
		want   string
	}{
		{"i", "12", "expected int, got Go type string"},
		{"i", 1.5, "not a whole number: 1.5"},
		{"i", math.NaN(), "not a whole number"},
		{"i", 1e18, "may have lost digits"},
		{"i", uint64(1 << 63), "outside the range"},
		{"i", time.Second, "got Go type time.Duration"},
		{"i", cycle, "expected int"},
		{"d", math.Inf(1), "not a finite number"},
		{"d", json.Number("x"), "not a number"},
		{"s", 12, "expected string, got Go type int"},
		{"s", "\xff", "not valid UTF-8"},
		{"s", strings.Repeat("x", 2000), "row_size"},
		{"short", "abc", "limit of 2 characters"},
		{"b", 1, "expected bool"},
		{"ts", time.Time{}, "outside the range of a timestamp"},
		{"ts", 1700000000, "expected timestamp"},
		{"iv", 90, "expected interval"},
		{"j", json.RawMessage("{"), "unexpected end"},
		{"j", [][][]int{{{1}}}, "deeper than the limit"},
		{"j", func() {}, "unsupported type"},
		{"a", []any{1, "two"}, "element 2: expected int"},
		{"a", 1, "expected int[]"},
		{"shirt", "a", `no such column (did you mean "short"?)`},
	} {
		receipt, err := r.Push("s", eddyq.Row{"i": 1}, eddyq.Row{c.column: c.given})
		fails(t, err, c.want)
		if bad, _ := errors.AsType[*eddyq.RowError](err); bad == nil || bad.Row != 2 || bad.Column != c.column || receipt.Accepted != 0 {
			t.Errorf("%s: got %#v and %+v, want row 2 of that column", c.column, bad, receipt)
		}
	}
	fails(t, errorOf(r.Push("s", eddyq.Row{"i": 1, "I": 2})), "row 1: column i: given twice")
	r.expect()
}

func TestScan(t *testing.T) {
	r := newRig(t, eddyq.Options{}, everyType)
	must(r.Push("s", eddyq.Row{
		"i": 300, "d": 0.5, "s": "x", "b": true, "ts": noon, "iv": time.Minute, "j": map[string]int{"N": 4}, "a": []int{1, 2}, "names": []any{nil},
	}))
	result := r.results[0]
	scan := func(column int, to any) error {
		dest := make([]any, len(result.Columns()))
		dest[column] = to
		return result.Scan(dest...)
	}
	for _, c := range []struct {
		column int
		want   any
	}{
		{0, 300}, {0, int64(300)}, {0, uint16(300)}, {0, 300.0}, {0, new(300)}, {1, 0.5}, {1, float32(0.5)}, {2, "x"}, {2, label("x")},
		{3, (*string)(nil)}, {4, true}, {5, noon}, {5, moment(noon)}, {6, time.Minute}, {7, json.RawMessage(`{"N":4}`)},
		{7, struct{ N int }{4}}, {8, []int{1, 2}}, {9, []*string{nil}},
	} {
		to := reflect.New(reflect.TypeOf(c.want))
		if err := scan(c.column, to.Interface()); err != nil || !reflect.DeepEqual(to.Elem().Interface(), c.want) {
			t.Errorf("column %d into %T: got %v, %v", c.column, c.want, to.Elem(), err)
		}
	}
	fails(t, scan(0, new(level)), "all: column i: the int64 300 does not fit a variable of type eddyq_test.level")
	fails(t, scan(0, new(string)), "does not fit")
	fails(t, scan(0, new(time.Duration)), "does not fit")
	fails(t, scan(1, new(int)), "does not fit")
	fails(t, scan(3, new(string)), "it is NULL, which needs a variable of type *string")
	fails(t, scan(9, new([]string)), "element 1: it is NULL")
	fails(t, scan(0, 0), "needs a pointer")
	fails(t, scan(0, (*int64)(nil)), "needs a pointer")
	fails(t, result.Scan(new(int)), "1 variables for the 10 columns")
}

func TestZeroValuesDoNotPanic(t *testing.T) {
	var result eddyq.Result
	if got := string(must(json.Marshal(result))); got != `{"query":"","ts":"0001-01-01T00:00:00Z","op":"+","row":{}}` {
		t.Error(got)
	}
	if len(result.Row())+len(result.Tags())+len(result.Columns()) != 0 || result.Scan() != nil {
		t.Error("the zero Result has contents")
	}
	var batch eddyq.Batch
	batch.Int(1).End()
	fails(t, errorOf(batch.Push()), "NewBatch")
	(*eddyq.Subscription)(nil).Cancel()
}
