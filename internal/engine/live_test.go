package engine_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/queries/plan"
)

// A tally is the bag that some results add up to.
type tally map[string]int

func (t tally) add(results *engine.Results) {
	for _, r := range results.List {
		q := results.Query(r.Query)
		key := fmt.Sprint(q.Name, string(q.InstanceID(r.Instance)), results.Rows.Row(int(r.Row)))
		if t[key]++; r.Removed {
			t[key] -= 2
		}
		if t[key] == 0 {
			delete(t, key)
		}
	}
}

func TestContentsAreWhatTheResultsAddUpTo(t *testing.T) {
	for _, rule := range []string{
		`sql: "SELECT k, x FROM a [RANGE 2s] WHERE x > :n"`,
		`sql: "SELECT k FROM a [ROWS UNBOUNDED] WHERE x > :n"`,
		`sql: "SELECT k, count(*) AS n FROM a [RANGE 2s] GROUP BY k HAVING max(x) > :n"`,
		`sql: "SELECT a.x, b.y FROM a [ROWS 50] LEFT JOIN b [ROWS 50] ON a.k = b.k WHERE a.x > :n"`,
		`sql: "SELECT x FROM a [ROWS 99] WHERE x > :n UNION ALL SELECT y FROM a [ROWS 99] WHERE y > :n"`,
		`sql: "SELECT k, x FROM a [PARTITION BY k ROWS 1] WHERE x < :n", alert: {for: 100ms}`,
	} {
		published := tally{}
		r := newRigWith(t, engine.Options{Publish: published.add})
		added, problems := r.catalog.Add("rules", []byte("queries: [{name: q, "+rule+"}]"), "")
		r.check(problems.Err())
		p, _ := added.Queries[0].TakePlan()
		r.check(r.AddQuery(p))
		for round := range 4 {
			// Some instances are new, some changed and some as they were.
			r.put("q", 3+round, "n", func(id int) []any { return []any{900 + id%2*10*round} })
			for _, rows := range []int{0, 3000} {
				r.feed(rows, r.sources("a b")...)
				held := tally{}
				if !r.Contents("q", held.add) || !maps.Equal(held, published) || rows > 0 && len(held) == 0 {
					t.Fatalf("%s, round %d: it holds %d rows, and has published %d", rule, round, len(held), len(published))
				}
			}
		}
		if r.Bequeath("q", func([]byte) bool { return false }); len(published) > 0 {
			t.Errorf("%s: %d rows are left after retracting", rule, len(published))
		}
	}
}

func TestTheLargestConsumerFailsAloneAtTheBudget(t *testing.T) {
	const budget = 8 << 20
	for _, greedy := range []string{
		"SELECT a.x FROM a [RANGE 1d], b [ROWS 1] WHERE a.x = b.x + 5000",
		"SELECT ts, count(*) AS n FROM a GROUP BY ts",
		"SELECT k, sum(x) AS total FROM a [RANGE 1d] GROUP BY k",
		"SELECT count(DISTINCT ts) AS n FROM a",
		"SELECT previous(x BY ts) AS before FROM a",
	} {
		var failed []string
		r := newRigWith(t, engine.Options{Limits: engine.Limits{Memory: budget}, Retire: func(x engine.Retirement) {
			failed = append(failed, x.Query.Name+": "+x.Reason)
		}})
		r.define("greedy", greedy)
		r.define("joined", "SELECT ISTREAM(a.x) FROM a [RANGE 1s], b [ROWS 1] WHERE a.x = b.x")
		r.define("summed", "SELECT ISTREAM(k) FROM a [RANGE 1s] GROUP BY k HAVING sum(x) > 12000")
		for rows := 0; len(failed) == 0 && rows < 500_000; rows += 10_000 {
			r.feed(10_000, r.sources("a b")...)
		}
		r.feed(20_000, r.sources("a b")...)
		if len(failed) != 1 || !strings.HasPrefix(failed[0], "greedy: ") || !strings.Contains(failed[0], "limits.memory") {
			t.Errorf("%s: the failures are %q", greedy, failed)
		}
		if held := r.held(); held.Bytes > budget/2 {
			t.Errorf("%s: %d bytes are still held", greedy, held.Bytes)
		}
	}
}

func TestASilentStreamFollowsTheWallClockOnceIdle(t *testing.T) {
	const second = int64(time.Second)
	s := &plan.Stream{Name: "s", Columns: []column.Field{{Name: "ts", Type: column.Timestamp}}, Lateness: 2 * second, Idle: 10 * second}
	e := engine.New(engine.Options{})
	if err := e.AddStream(s); err != nil {
		t.Fatal(err)
	}
	expect := func(what string, want int64) {
		if got := e.Stats().Streams[0].Watermark; got != want {
			t.Errorf("%s: the watermark is %v, want %v", what, time.Duration(got), time.Duration(want))
		}
	}
	rows := column.NewBatch(column.Timestamp)
	rows.AppendValues(column.TimestampValue(50 * second))
	e.Tick(100 * second)
	e.Push(s, rows)
	e.Tick(109 * second)
	expect("while old rows may still be coming", 48*second)
	e.Tick(110 * second)
	expect("once idle", 98*second)
	if receipt := e.Push(s, rows); len(receipt.LateRows) != 1 {
		t.Errorf("a row behind the watermark gave %+v", receipt)
	}
	e.Tick(119 * second)
	expect("after another row", 98*second)
	e.Advance(s, 200*second)
	expect("when advanced", 200*second+1)
}

func TestASourceGoesOnlyAfterItsReaders(t *testing.T) {
	r := newRigWith(t, engine.Options{})
	stream, table := r.catalog.Source("a").Stream, r.catalog.Source("t").Table
	window := &plan.Materialized{Name: "w", Stream: stream, Window: plan.Window{Rows: plan.NewConst(column.IntValue(7))}}
	r.check(r.AddWindow(window))
	r.define("q", "SELECT a.x FROM a JOIN t USING (k)")
	r.feed(2000, r.sources("t a")...)
	held, _ := r.WindowRows(window)
	if rows, keys := held.Len, r.TableRows(table).Len; rows != 7 || keys != 100 {
		t.Errorf("the window has %d rows, and the table %d", rows, keys)
	}
	if r.RemoveTable(table) == nil {
		t.Error("a table went while a query read it")
	}
	if r.drop("q"); r.RemoveStream(stream) == nil {
		t.Error("a stream went while a window was over it")
	}
	r.check(r.RemoveWindow(window))
	r.check(r.RemoveTable(table))
	r.check(r.RemoveStream(stream))
	if s := r.Stats(); len(s.Streams) != 2 || len(s.Modules) != 0 || r.held().Rows != 0 {
		t.Errorf("something is left: %+v", s)
	}
}
