package engine_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/queries/plan"
)

type rigPlans struct{ *rig }

func (p rigPlans) Source(name string) plan.Source {
	if s := p.catalog.Source(name); s != nil {
		return s.Plan()
	}
	return nil
}

func (p rigPlans) Window(string) *plan.Materialized                 { return nil }
func (p rigPlans) Query(name string) *plan.Query                    { return p.plans[name] }
func (p rigPlans) Variant(name string, _ []column.Type) *plan.Query { return p.variants[name] }

func (r *rig) save() []byte {
	c := snap.NewWriter(nil)
	r.Save(c)
	return c.Data()
}

// chronicle returns every result and retirement, in order, of queries that come, go and fail while rows flow.
func chronicle(t *testing.T, restarts bool) (lines []string) {
	options := engine.Options{Policy: eddy.Random, Limits: engine.Limits{InstantResults: 40, AdvanceResults: 50}}
	options.Publish = func(results *engine.Results) {
		for _, r := range results.List {
			q := results.Query(r.Query)
			lines = append(lines, fmt.Sprintln(q.Name, string(q.InstanceID(r.Instance)), r.Instant, r.Removed, results.Rows.Row(int(r.Row))))
		}
	}
	options.Retire = func(x engine.Retirement) {
		lines = append(lines, fmt.Sprintln("retired", x.Query.Name, string(x.Query.InstanceID(x.Instance)), x.Instant, x.Reason))
	}
	r := newRigWith(t, options)
	put := func(name string, n, times int) func() {
		return func() { r.put(name, n, "n", func(id int) []any { return []any{times * (id + 1)} }) }
	}
	feed := func(to string) func() { return func() { r.feed(batchRows, r.sources(to)...) } }
	for _, step := range []func(){
		func() { r.define("lengths", "SELECT max(x), avg(y) FROM a [ROWS :n] WHERE k < 3 GROUP BY k") },
		func() { r.define("screened", "SELECT k FROM c [RANGE 300ms] GROUP BY k HAVING avg(x) > :n AND k < 9") },
		put("lengths", 3, 20), put("screened", 2, 400), feed("a b c"),
		func() { r.define("late", "SELECT count(*), median(x) FROM a WHERE k = :n") },
		put("late", 2, 1), feed("a b c"), put("late", 4, 1), put("lengths", 2, 50),
		// It fails on the clock of a, while its reader waits for b.
		func() {
			r.define("wild", "SELECT p.k, sum(p.x * q.x) AS s FROM a [ROWS 1] p, a [ROWS 80] q GROUP BY p.k")
		},
		func() { r.define("reader", "SELECT b.x, s FROM b JOIN wild USING (k)") },
		feed("a"), feed("a c"), func() { r.RemoveInstances("late", "1") }, feed("a b c"), put("late", 3, 2), feed("a b c"),
	} {
		if step(); restarts {
			var err error
			options.Seed++
			r.Engine, err = engine.Restore(options, snap.NewReader(r.save()), rigPlans{r})
			r.check(err)
		}
	}
	return lines
}

func TestARestoredEngineGivesTheSameResultsInTheSameOrder(t *testing.T) {
	want, got := chronicle(t, false), chronicle(t, true)
	for _, start := range []string{"lengths 2", "screened 1", "late 3", "retired wild", "retired reader"} {
		if !slices.ContainsFunc(want, func(line string) bool { return strings.HasPrefix(line, start) }) {
			t.Errorf("nothing begins with %q", start)
		}
	}
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("line %d is %q, and not %q", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Errorf("%d lines, and not %d", len(got), len(want))
	}
}

func TestASnapshotThatDoesNotFitIsRefused(t *testing.T) {
	r, other := newRig(t, eddy.Static), newRig(t, eddy.Static)
	r.define("q", "SELECT max(x) FROM a [ROWS 9] WHERE y > 1 GROUP BY k")
	other.define("q", "SELECT max(x) FROM a [ROWS 9] WHERE y > 2 GROUP BY k")
	r.feed(batchRows, r.sources("a")...)
	saved := r.save()
	if _, err := engine.Restore(engine.Options{}, snap.NewReader(saved), rigPlans{other}); !errors.Is(err, snap.ErrMismatch) {
		t.Errorf("with another query, the error is %v", err)
	}
	for size := 0; size < len(saved); size += 1 + size/50 {
		if _, err := engine.Restore(engine.Options{}, snap.NewReader(saved[:size]), rigPlans{r}); err == nil {
			t.Fatalf("%d of its %d bytes were accepted", size, len(saved))
		}
	}
}
