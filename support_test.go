package eddyq_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq"
)

var noon = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

func second(n int) time.Time { return noon.Add(time.Duration(n) * time.Second) }

// A rig is an engine on a clock that the test moves, with all that it delivers and logs.
type rig struct {
	*eddyq.Engine
	t       *testing.T
	now     time.Time
	results []eddyq.Result
	log     strings.Builder
}

func newRig(t *testing.T, options eddyq.Options, rules string) *rig {
	t.Helper()
	r := &rig{t: t, now: noon}
	options.Now, options.Logger = func() time.Time { return r.now }, slog.New(slog.NewTextHandler(&r.log, nil))
	r.Engine = open(t, options, rules)
	must(r.SubscribeAll(func(result eddyq.Result) { r.results = append(r.results, result) }))
	return r
}

func open(t testing.TB, options eddyq.Options, rules string) *eddyq.Engine {
	t.Helper()
	e := must(eddyq.Open(options))
	t.Cleanup(func() { ok(t, e.Close()) })
	ok(t, e.Define(rules))
	return e
}

// expect checks the results since it was last called, each as the id or the query, then the sign and the row.
func (r *rig) expect(want ...string) {
	r.t.Helper()
	var got []string
	for _, result := range r.results {
		name, sign := result.Query, "+"
		if result.ID != "" {
			name = result.ID
		}
		if result.Removed {
			sign = "-"
		}
		line := name + " " + sign
		for _, column := range result.Columns() {
			line += fmt.Sprint(" ", result.Row()[column])
		}
		got = append(got, line)
	}
	if r.results = nil; !slices.Equal(got, want) {
		r.t.Errorf("results:\n got %q\nwant %q", got, want)
	}
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error:\n got %v\nwant %s", err, want)
	}
}
