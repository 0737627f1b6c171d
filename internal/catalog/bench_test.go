package catalog_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/eddyq/eddyq/internal/catalog"
)

// writeAlerts writes a template with n instances in a CSV file, and returns the rule file's path.
func writeAlerts(tb testing.TB, n int) string {
	rng := rand.New(rand.NewPCG(1, 1))
	rows := []byte("id,sym,level\n")
	for i := range n {
		rows = fmt.Appendf(rows, "user%d,SYM%d,%.2f\n", i, rng.IntN(1000), 1000*rng.Float64())
	}
	dir := tb.TempDir()
	write(tb, dir, "alerts.csv", rows)
	return write(tb, dir, "rules.yaml", []byte(`
streams: {trades: {columns: {ts: timestamp, sym: string, price: double}, time: ts}}
queries: [{name: alert, sql: "SELECT price FROM trades WHERE sym = :sym AND price > :level", params: alerts.csv}]`))
}

func write(tb testing.TB, dir, name string, text []byte) string {
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, text, 0o644); err != nil {
		tb.Fatal(err)
	}
	return path
}

func load(tb testing.TB, path string) *catalog.Catalog {
	c, problems := catalog.Load(path)
	if c == nil {
		tb.Fatal(problems)
	}
	return c
}

func BenchmarkMillionInstances(b *testing.B) {
	path := writeAlerts(b, 1_000_000)
	b.ReportAllocs()
	for b.Loop() {
		load(b, path)
	}
}

func BenchmarkHundredThousandQueries(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	text := bytes.NewBufferString("streams:\n  s:\n    columns:\n")
	for c := range 12 {
		fmt.Fprintf(text, "      c%d: int\n", c)
	}
	text.WriteString("queries:\n")
	for i := range 100_000 {
		c, low := rng.Perm(12), rng.IntN(1000)
		fmt.Fprintf(text, "  - {name: q%d, sql: SELECT c0 FROM s WHERE c%d = %d AND c%d BETWEEN %d AND %d", i, c[0], rng.IntN(1000), c[1], low, low+20)
		for _, other := range c[2 : 2+rng.IntN(4)] {
			fmt.Fprintf(text, " AND c%d >= %d", other, rng.IntN(1000))
		}
		text.WriteString("}\n")
	}
	path := write(b, b.TempDir(), "rules.yaml", text.Bytes())
	b.ReportAllocs()
	for b.Loop() {
		load(b, path)
	}
}
