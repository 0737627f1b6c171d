package eddyq_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/eddyq/eddyq"
)

const timed = `
streams:
  a: {columns: {ts: timestamp, n: int}, time: ts}
  b: {columns: {ts: timestamp, n: int}, time: ts}
queries: [{name: recent, sql: "SELECT n FROM a [RANGE 10s]"}]
`

func at(s, n int) eddyq.Row { return eddyq.Row{"ts": second(s), "n": n} }

func TestFinishRunsToTheLastRowOfAnyStream(t *testing.T) {
	r := newRig(t, eddyq.Options{Recorded: true}, timed)
	must(r.Push("a", at(1e6, 1), at(1e6+5, 2)))
	r.expect("recent + 1")
	must(r.Push("b", at(1e6+12, 0)))
	ok(t, r.Finish())
	r.expect("recent + 2", "recent - 1")
	if _, err := r.Push("a", at(2e6, 3)); !errors.Is(err, eddyq.ErrClosed) {
		t.Errorf("after Finish: %v", err)
	}
}

func TestFirstInstantIsTheEarliestOfAnyStream(t *testing.T) {
	r := newRig(t, eddyq.Options{Recorded: true}, timed+`
---
tables: {t: {columns: {n: int}}}
queries: [{name: listed, sql: SELECT n FROM t}]`)
	ok(t, r.Unregister("recent"))
	must(r.Push("t", eddyq.Row{"n": 7}))
	must(r.Push("a", at(5, 0), at(9, 0)))
	must(r.Push("b", at(2, 0), at(9, 0)))
	if len(r.results) != 1 || !r.results[0].Time.Equal(second(2)) {
		t.Errorf("got %v", r.results)
	}
}

func TestQueryRegisteredDuringARecording(t *testing.T) {
	r := newRig(t, eddyq.Options{Recorded: true}, timed+"tables: {t: {columns: {n: int}}}")
	ok(t, r.Unregister("recent"))
	must(r.Push("t", eddyq.Row{"n": 7}))
	must(r.Push("a", at(5, 0)))
	ok(t, r.Register(eddyq.Query{Name: "listed", SQL: "SELECT n FROM t"}))
	ok(t, r.Finish())
	if len(r.results) != 1 || !r.results[0].Time.Equal(second(5)) {
		t.Errorf("got %v", r.results)
	}
}

func TestLateRows(t *testing.T) {
	for _, recorded := range []bool{false, true} {
		r := newRig(t, eddyq.Options{Recorded: recorded}, timed)
		r.now = second(100)
		for _, late := range []int{8, 3} {
			if receipt := must(r.Push("a", at(30, 1), at(late, 2))); receipt != (eddyq.Receipt{Accepted: 2, Late: 1}) {
				t.Errorf("got %+v", receipt)
			}
		}
		err := r.Finish()
		if recorded {
			if fails(t, err, "2 of the rows of the stream \"a\", which came out of time order (give it `lateness: 27s`)"); !errors.Is(err, eddyq.ErrLate) {
				t.Errorf("%v is not ErrLate", err)
			}
		} else if fails(t, err, "Options.Recorded"); strings.Count(r.log.String(), "lateness: ") != 1 {
			t.Errorf("logged %q", r.log.String())
		}
	}
}
