package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/engine"
)

// An outcome is each instance's results, and how those that retired ended.
type outcome struct {
	results map[string][]string
	ends    []string
}

// explode runs two instances of a template, of which only the second can pass a limit, beside an ordinary query.
func explode(t *testing.T, sql string, options engine.Options) outcome {
	o := outcome{results: map[string][]string{}}
	options.Publish = func(results *engine.Results) {
		for _, r := range results.List {
			q := results.Query(r.Query)
			name := q.Name + string(q.InstanceID(r.Instance))
			o.results[name] = append(o.results[name], fmt.Sprint(r.Instant, r.Removed, results.Rows.Row(int(r.Row))))
		}
	}
	options.Retire = func(x engine.Retirement) {
		o.ends = append(o.ends, fmt.Sprint(x.Query.Name, string(x.Query.InstanceID(x.Instance)), " ", x.Instant, " ", x.Reason))
	}
	r := newRigWith(t, options)
	r.define("q", sql)
	r.put("q", 2, "n", func(id int) []any { return []any{30 + 970*id} })
	r.define("other", "SELECT ISTREAM(a.x) FROM a [ROWS 1], b [ROWS 80] WHERE a.y < 20 AND b.x < 100")
	r.feed(batchRows, r.sources("a b")...)
	return o
}

func TestAnInstanceThatExplodesFailsAloneAndAtTheSameInstant(t *testing.T) {
	for _, sql := range []string{
		"SELECT ISTREAM(a.x, b.x AS other) FROM a [ROWS 1], b [ROWS 80] WHERE b.x < :n",
		"SELECT a.x, b.x AS other FROM a, b [ROWS 80] WHERE b.x < :n",
		"SELECT sum(a.x * b.x) FROM a [ROWS 1], b [ROWS 80] WHERE b.x < :n",
		"SELECT RSTREAM(x) FROM b [ROWS 80] WHERE x < :n",
	} {
		limits := engine.Limits{InstantResults: 40, AdvanceResults: 50}
		free, want := explode(t, sql, engine.Options{}), explode(t, sql, engine.Options{Limits: limits})
		if len(want.ends) != 1 || !strings.HasPrefix(want.ends[0], "q1 ") || !strings.Contains(want.ends[0], "limits.") {
			t.Fatalf("%s: the retirements are %q", sql, want.ends)
		}
		for name, all := range free.results {
			got := want.results[name]
			if name == "q1" && len(got) > 0 && len(got) < len(all) {
				all = all[:len(got)]
			} else if name == "q1" {
				t.Errorf("%s: the instance gave %d of its %d results", sql, len(got), len(all))
			}
			if !slices.Equal(got, all) {
				t.Errorf("%s: the results of %s changed", sql, name)
			}
		}
		for batch, policy := range map[int]eddy.Policy{1: eddy.Random, 7: eddy.Lottery} {
			got := explode(t, sql, engine.Options{Limits: limits, Batch: batch, Policy: policy})
			if !slices.Equal(got.ends, want.ends) || !slices.Equal(got.results["q1"], want.results["q1"]) {
				t.Errorf("%s: in batches of %d it ended with %q, and not %q", sql, batch, got.ends, want.ends)
			}
		}
	}
}

func TestRowsThatWaitTooLongNameTheStreamThatHoldsThem(t *testing.T) {
	var ends []string
	r := newRigWith(t, engine.Options{Limits: engine.Limits{WaitingRows: 1200}, Retire: func(x engine.Retirement) {
		ends = append(ends, x.Query.Name+": "+x.Reason)
	}})
	r.define("held", "SELECT a.x FROM a JOIN b [ROWS 1] USING (k)")
	r.define("free", "SELECT count(*) FROM a [RANGE 1h]")
	r.feed(1000, r.sources("a b")...)
	if r.feed(1000, r.sources("a")...); len(ends) > 0 {
		t.Fatalf("within the limit: %q", ends)
	}
	if r.feed(1000, r.sources("a")...); len(ends) != 1 || !strings.HasPrefix(ends[0], "held: more than 1200 rows of a wait for b") {
		t.Errorf("past the limit: %q", ends)
	}
}
