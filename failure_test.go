package eddyq_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/eddyq/eddyq"
)

const explosive = `
streams: {s: {columns: {ts: timestamp, n: int}, time: ts}}
queries: [{name: pairs, sql: "SELECT w.n FROM s, s [ROWS 9] w WHERE w.n > :least"}]
limits: {instant_results: 2}`

func pushThree(r *rig) {
	must(r.Push("s", eddyq.Row{"ts": second(-4), "n": 1}, eddyq.Row{"ts": second(-3), "n": 2}, eddyq.Row{"ts": second(-2), "n": 3}))
}

func TestAFailureFollowsTheResultsBeforeIt(t *testing.T) {
	var r *rig
	var failures []eddyq.QueryError
	r = newRig(t, eddyq.Options{OnFailure: func(failure *eddyq.QueryError) {
		r.expect("wide + 1", "wide + 1", "wide + 2")
		failures = append(failures, *failure)
		must(r.RemoveInstances(failure.Query, failure.ID))
	}}, explosive)
	ok(t, r.AddInstances("pairs", eddyq.Instance{ID: "wide", Params: eddyq.Row{"least": 0}}, eddyq.Instance{ID: "narrow", Params: eddyq.Row{"least": 3}}))
	pushThree(r)
	must(r.Push("s", eddyq.Row{"ts": second(-1), "n": 4}))
	must(r.Push("s", eddyq.Row{"ts": second(0), "n": 0}))
	r.expect("narrow + 4")
	if len(failures) != 1 {
		t.Fatal(failures)
	}
	const want = `the instance "wide" of "pairs" failed at 2026-03-04T11:59:58Z: it has more than 2 rows`
	fails(t, &failures[0], want)
	if log := r.log.String(); !strings.Contains(log, "level=ERROR") || !strings.Contains(log, "limits.instant_results") {
		t.Errorf("the log is %q", log)
	}
}

func TestManyFailuresInARecording(t *testing.T) {
	told := 0
	r := newRig(t, eddyq.Options{Recorded: true, OnFailure: func(*eddyq.QueryError) { told++ }}, explosive)
	for i := range 25 {
		ok(t, r.AddInstances("pairs", eddyq.Instance{ID: strconv.Itoa(i), Params: eddyq.Row{"least": 0}}))
	}
	pushThree(r)
	err := r.Finish()
	fails(t, err, "(and 24 more failed)")
	if failure, is := errors.AsType[*eddyq.QueryError](err); !is || failure.Query != "pairs" || told != 25 {
		t.Errorf("got %v, and was told of %d", err, told)
	}
	if log := r.log.String(); strings.Count(log, "\n") != 11 || !strings.Contains(log, "count=15") {
		t.Errorf("the log is\n%s", log)
	}
}

func TestAFailedInstanceCanBeAddedAnew(t *testing.T) {
	r := newRig(t, eddyq.Options{}, `
streams: {s: {columns: {n: int}}}
queries: [{name: equal, sql: "SELECT w.n FROM s, s [ROWS 9] w WHERE w.n = s.n AND s.n > :least"}]
limits: {instant_results: 1}`)
	instance := eddyq.Instance{ID: "a", Params: eddyq.Row{"least": 0}}
	ok(t, r.AddInstances("equal", instance))
	must(r.Push("s", eddyq.Row{"n": 1}, eddyq.Row{"n": 1}))
	ok(t, r.AddInstances("equal", instance))
	must(r.Push("s", eddyq.Row{"n": 2}))
	r.expect("a + 1")
	must(r.RemoveInstances("equal", "a"))
	ok(t, r.AddInstances("equal", instance))
	must(r.Push("s", eddyq.Row{"n": 3}))
	r.expect("a + 3")
}
