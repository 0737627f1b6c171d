//go:build !race

// These tests count the work of one goroutine. The race detector adds allocations of its own, and has nothing to find.

package engine_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/stats"
)

func TestRowsDoNotAllocate(t *testing.T) {
	for _, c := range []struct{ name, feed, sql string }{
		{"equality and range", "a", "SELECT sym, x FROM a WHERE sym = :sym AND x > :n"},
		{"lists and patterns", "a", "SELECT x + :n FROM a WHERE k IN (:n, 7) AND sym <> :sym OR sym LIKE '%99'"},
		{"residual", "a", "SELECT x FROM a WHERE sym = :sym AND x * :n < y"},
		{"lookup", "a t", "SELECT a.x, t.y FROM a LEFT JOIN t ON a.k = t.k AND t.x > :n WHERE a.sym = :sym"},
		{"join", "a b", "SELECT a.x, b.y FROM a [RANGE 1s] JOIN b [ROWS 200] USING (sym) WHERE a.sym = :sym AND b.x < :n"},
		{"band join", "a b", "SELECT ISTREAM(a.k) FROM a [ROWS 5] JOIN b [RANGE 4s] ON b.x BETWEEN a.x AND a.x + 1 WHERE a.sym = :sym AND a.y < :n"},
		{"reordered and partitioned", "a c", "SELECT c.x FROM c JOIN a [PARTITION BY sym ROWS 2] USING (sym) WHERE c.sym = :sym AND a.x < :n"},
		{"RSTREAM", "a", "SELECT RSTREAM(x) FROM a [ROWS 3] WHERE sym = :sym AND x < :n"},
		{"shared groups", "a", "SELECT avg(x), max(y) FROM a [RANGE 2s] GROUP BY sym HAVING sym = :sym AND sum(x) > :n"},
		{"a group for each", "a", "SELECT count(*), sum(x * 0.1) FROM a [ROWS 500] WHERE sym = :sym AND y > :n"},
		{"bars", "a", "SELECT RSTREAM(last(x)) FROM a [RANGE 1s SLIDE 1s] GROUP BY sym HAVING sym = :sym AND sum(x) > :n"},
		{"previous", "a", "SELECT x FROM a WHERE sym = :sym AND previous(x BY sym) < :n"},
		{"per-row average", "a", "SELECT a.x FROM a JOIN a [RANGE 1s PRECEDING] w USING (k) WHERE a.sym = :sym HAVING avg(w.x) > :n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, eddy.Adaptive)
			r.define("q", c.sql)
			r.put("q", 50, "sym n", func(id int) []any { return []any{fmt.Sprint("symbol-", id), 10 * id} })
			to := r.sources(c.feed)
			r.feed(40_000, to...)
			// A buffer may still meet its largest batch, but once for each push would already be too much.
			const rows = 40_000
			allowed, before := 20.0, r.Stats().Results
			if c.name == "band join" {
				allowed += 30 * (rows / 8192) // after each eviction, a few recycled leaves of its btree grow into parents
			}
			if n := testing.AllocsPerRun(1, func() { r.feed(rows, to...) }); n > allowed {
				t.Errorf("%d rows took %v allocations", rows, n)
			}
			if r.Stats().Results == before {
				t.Error("no results")
			}
		})
	}
}

func liveHeap() int {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int(m.HeapAlloc)
}

func TestStateStaysFlat(t *testing.T) {
	const join = "SELECT a.x, b.y FROM a [RANGE 100ms] JOIN b [ROWS 100] USING (k) WHERE a.x < 50"
	fresh := func(r *rig, _ int) { // keys that no earlier push had
		r.draw = func() (k, x, y int) { return int(r.now) + r.random.IntN(batchRows), 0, 0 }
	}
	for _, c := range []struct {
		name, feed, sql string
		each            func(r *rig, round int) // before each push
	}{
		{"join", "a b", join, nil},
		{"lateness", "c", "SELECT x FROM c [RANGE 1s] WHERE x < 5", nil},
		{"unbounded ISTREAM", "a", "SELECT ISTREAM(*) FROM a [ROWS UNBOUNDED] WHERE x < 5", nil},
		{"RSTREAM", "a", "SELECT RSTREAM(sym) FROM a [ROWS 3] WHERE x < 500", nil},
		{"running aggregates", "a", "SELECT ISTREAM(k, min(x), max(x), sum(y) / 100000) FROM a GROUP BY k", nil},
		{"running top", "a", "SELECT ts, x FROM a ORDER BY x DESC LIMIT 3", nil},
		{"groups that pass", "a", "SELECT k, count(*) FROM a [RANGE 1s] GROUP BY k", fresh},
		{"filtered groups that pass", "a", "SELECT k, median(y) FROM a [RANGE 1s] WHERE x < 5 GROUP BY k", fresh},
		{"previous within", "a", "SELECT x FROM a WHERE previous(y BY k WITHIN 1s) = 0", fresh},
		{"keys that expire", "a b", "SELECT b.x FROM b JOIN a [PARTITION BY sym ROWS 2 RANGE 1s] USING (sym)", fresh},
		{"idle key", "a b", "SELECT b.x FROM b JOIN a [PARTITION BY k ROWS 1] USING (k)", func(r *rig, round int) {
			r.draw = func() (k, x, y int) { return min(round, 1) * (1 + r.random.IntN(50)), 0, 0 }
		}},
		{"table with replacements", "a t", "SELECT t.x FROM a [ROWS 10] JOIN t USING (k) WHERE a.x < 50", nil},
		{"tables with deletions", "a", "SELECT a.x FROM a LEFT JOIN t USING (k) LEFT JOIN bag ON bag.k = a.k", func(r *rig, round int) {
			fresh(r, round)
			r.fill()
			for _, s := range r.sources("t bag") {
				r.Change(s.Table, r.batch, nil)
				r.Change(s.Table, r.batch, slices.Repeat([]bool{true}, batchRows))
			}
		}},
		{"query churn", "a b", join, func(r *rig, round int) {
			r.define(fmt.Sprint("join", round), fmt.Sprintf("SELECT a.x FROM a [RANGE %dms] JOIN b [ROWS 9] USING (k) WHERE a.x = %[1]d", round))
			r.define(fmt.Sprint("all", round), fmt.Sprintf("SELECT RSTREAM(sym) FROM a [ROWS 2] WHERE x < %d", 100+round))
			if round >= 2 {
				r.drop(fmt.Sprint("join", round-2))
				r.drop(fmt.Sprint("all", round-2))
			}
		}},
		{"instance churn", "a", "SELECT RSTREAM(x) FROM a [ROWS :size] WHERE sym = :sym AND y <> :other", func(r *rig, round int) {
			r.put("q", 40, "size sym other", func(id int) []any { return []any{1 + round%3, fmt.Sprint("symbol-", id), round} })
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r, round := newRig(t, eddy.Adaptive), 0
			r.define("q", c.sql)
			peak := func(rows int) (most stats.SteM) {
				for range rows / batchRows {
					if round++; c.each != nil {
						c.each(r, round-1)
					}
					r.feed(batchRows, r.sources(c.feed)...)
					held := r.held()
					most = stats.SteM{Rows: max(most.Rows, held.Rows), Bytes: max(most.Bytes, held.Bytes)}
				}
				return most
			}
			early, earlyHeap := peak(30_000), liveHeap()
			late, lateHeap := peak(270_000), liveHeap()
			if late.Rows > early.Rows*5/4 || late.Bytes > early.Bytes*5/4 {
				t.Errorf("over ten times the input, the SteMs grew from %d rows in %d bytes to %d in %d", early.Rows, early.Bytes, late.Rows, late.Bytes)
			}
			// This sees what the counters leave out. One word kept for each row would be two megabytes.
			if grown := lateHeap - earlyHeap; grown > 1<<20 {
				t.Errorf("over ten times the input, the heap grew by %d bytes", grown)
			}
			if r.Stats().Results == 0 || r.held().Evictions == 0 {
				t.Errorf("%d results and %d evictions", r.Stats().Results, r.held().Evictions)
			}
		})
	}
}

func TestAThousandJoinsHoldEachRowOnce(t *testing.T) {
	const rows = 2000
	held := func(joins int) stats.SteM {
		r := newRig(t, eddy.Adaptive)
		for i := range joins {
			r.define(fmt.Sprint("q", i), fmt.Sprintf(
				"SELECT ISTREAM(a.y, b.x) FROM a [RANGE %ds] JOIN b [ROWS %d] USING (k) WHERE a.x = %d AND b.y < 9", 10+i%40, rows+i/40, i))
		}
		if r.feed(rows, r.sources("a b")...); joins > 1 && r.Stats().Results == 0 {
			t.Error("no results")
		}
		return r.held()
	}
	if one, all := held(1), held(1000); all.Rows != 2*rows || all.Bytes > one.Bytes*11/10 {
		t.Errorf("of %d rows, one join holds %+v, and a thousand hold %+v", 2*rows, one, all)
	}
}

func TestAHundredAveragesHoldEachRowOnce(t *testing.T) {
	const longest = 20_000
	r := newRig(t, eddy.Adaptive)
	r.define("q", "SELECT ISTREAM(sym) FROM a [RANGE :span] GROUP BY sym HAVING avg(x) > :level")
	r.put("q", 100, "span level", func(id int) []any { return []any{fmt.Sprint((id+1)*longest/100, "ms"), 5000} })
	r.feed(3*longest, r.sources("a")...)
	// Eviction waits until it pays, in the stream's SteM and in the operator.
	if held := r.held(); held.Rows < longest || held.Rows > 3*longest {
		t.Errorf("%d rows are held for windows of up to %d", held.Rows, longest)
	}
}

func TestStateGoesWithTheQueries(t *testing.T) {
	r := newRig(t, eddy.Adaptive)
	queries := []string{
		"SELECT x FROM a WHERE sym LIKE :pattern AND x < :n",
		"SELECT a.x FROM a LEFT JOIN t ON a.k = t.k AND t.x < a.y",
		"SELECT ISTREAM(a.x) FROM a [RANGE 1h] JOIN b [RANGE 1h] ON a.x = b.x AND a.y = b.y",
		"SELECT RSTREAM(c.x) FROM c [PARTITION BY k ROWS 1] JOIN t USING (k) WHERE c.x < 5",
	}
	for i, sql := range queries {
		r.define(fmt.Sprint("q", i), sql)
	}
	r.put("q0", 100, "pattern n", func(id int) []any { return []any{fmt.Sprint("%", id), id} })
	r.feed(batchRows, r.sources("t")...)
	r.feed(20_000, r.sources("a b c")...)
	busy, full := r.Stats(), r.held("a", "b", "c", "(derived)")
	if busy.Queries != 103 || len(busy.Modules) == 0 || full.Rows < 40_000 {
		t.Fatalf("with the queries: %+v", busy)
	}
	for i := range queries {
		r.drop(fmt.Sprint("q", i))
	}
	for _, when := range []string{"without the queries", "after more rows"} {
		if idle := r.Stats(); idle.Queries != 0 || idle.Unindexed != 0 || len(idle.Modules) != 0 {
			t.Errorf("%s: %+v", when, idle)
		}
		if left := r.held("a", "b", "c", "(derived)"); left.Rows != 0 || left.Bytes > full.Bytes/100 {
			t.Errorf("%s, the SteMs hold %+v of %+v", when, left, full)
		}
		r.feed(batchRows, r.sources("a b c")...)
	}
}
