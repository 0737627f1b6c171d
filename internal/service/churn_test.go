package service_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// churn adds and removes some instances, some queries, and a stream and a table with readers, all under new names.
// Rows go through them, but give no result, since those are rightly kept.
func (s *site) churn(round, instances, queries int) {
	add, remove := []byte("id,k,level\n"), []byte("id,_op\n")
	for i := range instances {
		add, remove = fmt.Appendf(add, "r%d_%d,k%d,%d\n", round, i, round*instances+i, i), fmt.Appendf(remove, "r%d_%d,-\n", round, i)
	}
	create := fmt.Appendf(nil, `CREATE INPUT STREAM s%d (k string, n int); CREATE TABLE t%[1]d (k string); CREATE MATERIALIZED WINDOW w%[1]d AS s%[1]d [ROWS 5];
		SELECT n FROM w%[1]d w JOIN t%[1]d t ON w.k = t.k INTO j%[1]d;`, round)
	drop := fmt.Appendf(nil, "DROP STREAM s%d; DROP TABLE t%[1]d; DROP WINDOW w%[1]d; DROP QUERY j%[1]d;", round)
	for i := range queries {
		sql := []string{"SELECT n FROM s WHERE k = 'k%d'", "SELECT k FROM s [ROWS %d] GROUP BY k HAVING sum(n) < 0"}[i%2]
		create, drop = fmt.Appendf(create, sql+" INTO q%[1]d;", round*queries+i+1), fmt.Appendf(drop, "DROP QUERY q%d;", round*queries+i+1)
	}
	s.expect("POST /v1/queries/alert/params", string(add), "200 ")
	s.expect("POST /v1/sql", string(create), "200 ")
	s.expect("PUT /v1/queries/replaced", fmt.Sprintf("sql: SELECT n FROM s [ROWS 3] WHERE n < -%d", round), "200 ")
	s.expect("POST /v1/streams/s", "k,n\na,1\nb,2\n", "200 ")
	s.expect(fmt.Sprint("POST /v1/streams/s", round), "k,n\na,1\n", "200 ")
	s.expect("POST /v1/queries/alert/params", string(remove), `"instances":1}`)
	s.expect("POST /v1/sql", string(drop), "200 ")
}

// footprint returns the bytes of the heap, the goroutines and the metric series.
func (s *site) footprint() (heap, goroutines, series int) {
	// An edited query has modules in two engines while it is handed over, and the wall clock decides when that is.
	s.expect("PUT /v1/queries/replaced", "sql: SELECT n FROM s", "200 ")
	s.expect("DELETE /v1/queries/replaced", "", "200 ")
	s.expect("POST /v1/streams/s", "k,n\na,1\n", "200 ")
	for line := range strings.Lines(s.expect("GET /metrics", "")) {
		if strings.HasPrefix(line, "eddyq_") {
			series++
		}
	}
	// The clock also decides when checkpoints come. One in progress holds memory, and the first gives Pebble another memtable.
	check(s.t, s.running.Machine().Checkpoint())
	runtime.GC() // twice, to empty the pools
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc), runtime.NumGoroutine(), series
}

func TestChurnLeavesNothingBehind(t *testing.T) {
	const instances, queries = 4900, 100
	rounds := 200 // a million
	if testing.Short() {
		rounds = 20
	}
	s := newSite(t, "rules.yaml", `
streams: {s: {columns: {k: string, n: int}}}
queries: [{name: alert, sql: "SELECT n FROM s WHERE k = :k AND n > :level"}]`)
	s.expect("POST /v1/queries/alert/params", "id,k,level\nstays,none,0\n", "200 ") // an empty template would start afresh
	// The first rounds bring buffers to their size, and each route its series.
	const warm = 3
	for round := range warm {
		s.churn(round, instances, queries)
		s.footprint()
	}
	heap, goroutines, series := s.footprint()
	for round := range rounds {
		s.churn(warm+round, instances, queries)
	}
	heapAfter, goroutinesAfter, seriesAfter := s.footprint()
	t.Logf("heap %d to %d, goroutines %d to %d, series %d to %d", heap, heapAfter, goroutines, goroutinesAfter, series, seriesAfter)
	// The slack is under a byte for each of a million, and two goroutines for a request that is ending.
	if heapAfter > heap+256<<10 || goroutinesAfter > goroutines+2 || seriesAfter != series {
		t.Error("something was left behind")
	}
}
