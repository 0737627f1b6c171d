//go:build !race

package machine_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/machine"
)

// expectFootprint loads a rule file with n queries or instances, and checks the bytes that each allocated and keeps.
func expectFootprint(t *testing.T, dir string, rules []byte, n int, mostAllocated, mostKept uint64) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	c, problems := catalog.Parse("rules.yaml", rules, dir)
	if c == nil {
		t.Fatal(problems)
	}
	m, err := machine.New(c, machine.Options{Replay: true})
	if err != nil {
		t.Fatal(err)
	}
	m.Tick()
	runtime.GC()
	runtime.ReadMemStats(&after)
	runtime.KeepAlive(rules)
	if got := m.Stats().Queries; got != n {
		t.Fatalf("%d are running, want %d", got, n)
	}
	allocated, kept := (after.TotalAlloc-before.TotalAlloc)/uint64(n), (after.HeapAlloc-before.HeapAlloc)/uint64(n)
	t.Logf("each allocated %d bytes, and keeps %d", allocated, kept)
	if allocated > mostAllocated || kept > mostKept {
		t.Errorf("want at most %d and %d", mostAllocated, mostKept)
	}
}

func TestBytesForEachInstance(t *testing.T) {
	const n = 200_000
	rng, rows, dir := rand.New(rand.NewPCG(1, 1)), []byte("id,sym,level\n"), t.TempDir()
	for i := range n {
		rows = fmt.Appendf(rows, "u%d,S%d,%.2f\n", i, rng.IntN(200), 1000*rng.Float64())
	}
	if err := os.WriteFile(filepath.Join(dir, "alerts.csv"), rows, 0o644); err != nil {
		t.Fatal(err)
	}
	expectFootprint(t, dir, []byte(`
streams: {trades: {columns: {ts: timestamp, sym: string, price: double}, time: ts}}
queries: [{name: alert, sql: "SELECT price FROM trades WHERE sym = :sym AND price > :level", params: alerts.csv}]`), n, 420, 170)
}

func TestBytesForEachQuery(t *testing.T) {
	const n = 20_000
	rng, rules := rand.New(rand.NewPCG(1, 1)), []byte("streams: {s: {columns: {c0: int, c1: int, c2: int, c3: int}}}\nqueries:\n")
	for i := range n {
		c, low := rng.Perm(4), rng.IntN(1000)
		rules = fmt.Appendf(rules, "  - {name: q%d, sql: SELECT c0 FROM s WHERE c%d = %d AND c%d BETWEEN %d AND %d AND c%d >= %d}\n",
			i, c[0], rng.IntN(1000), c[1], low, low+20, c[2], rng.IntN(1000))
	}
	expectFootprint(t, "", rules, n, 4700, 1400)
}
