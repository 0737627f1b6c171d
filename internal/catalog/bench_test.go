package catalog_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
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
	benchmarkQueries(b, "rules.yaml", "streams: {s: {columns: {%s}}}\nqueries:\n", "c%d: int", "  - {name: q%d, sql: %s}\n")
}

func BenchmarkHundredThousandStatements(b *testing.B) {
	benchmarkQueries(b, "rules.sql", "CREATE INPUT STREAM s (%s);\n", "c%d int", "%[2]s INTO q%[1]d;\n")
}

// benchmarkQueries loads filters over one stream, in the syntax that the formats give.
func benchmarkQueries(b *testing.B, file, stream, column, query string) {
	rng := rand.New(rand.NewPCG(1, 1))
	columns := make([]string, 12)
	for c := range columns {
		columns[c] = fmt.Sprintf(column, c)
	}
	text := fmt.Appendf(nil, stream, strings.Join(columns, ", "))
	for i := range 100_000 {
		c, low := rng.Perm(len(columns)), rng.IntN(1000)
		sql := fmt.Appendf(nil, "SELECT c0 FROM s WHERE c%d = %d AND c%d BETWEEN %d AND %d", c[0], rng.IntN(1000), c[1], low, low+20)
		for _, other := range c[2 : 2+rng.IntN(4)] {
			sql = fmt.Appendf(sql, " AND c%d >= %d", other, rng.IntN(1000))
		}
		text = fmt.Appendf(text, query, i, sql)
	}
	path := write(b, b.TempDir(), file, text)
	b.ReportAllocs()
	for b.Loop() {
		load(b, path)
	}
}
