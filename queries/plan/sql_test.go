package plan_test

import (
	"testing"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/queries/plan"
)

func TestSQLGivesBackWhatWasWritten(t *testing.T) {
	for _, written := range []string{
		`n > 1 AND (x < 2.5 OR s = 'it''s')`,
		`(n + 1) * 2 - (n - 3) > n % 2`,
		`n * x >= -x`,
		`s NOT IN ('a', 'b') AND s NOT LIKE 'a%' AND s ILIKE '%b' AND x IS NOT NULL`,
		`NOT (n > 1 OR b)`,
		`(n > 1) = b`,
		`CASE WHEN b THEN 1 WHEN n > 2 THEN n END = coalesce(n, 0)`,
		`now() - ts > 5m`,
		`ts < '2026-03-04T05:06:07Z'`,
		`extract(hour FROM ts) = CAST(s AS int)`,
		`starts_with(lower(s) || 'x', 'a')`,
		`s = ANY(tags) OR tags[1] IS NOT DISTINCT FROM s`,
	} {
		c, problems := catalog.Parse("rules.yaml", []byte(`
streams: {e: {columns: {ts: timestamp, n: int, x: double, s: string, b: bool, tags: "string[]"}}}
queries:
  - name: q
    sql: |
      SELECT `+written+` FROM e`), "")
		if c == nil {
			t.Fatal(problems)
		}
		p, _ := c.Query("q").TakePlan()
		name := func(leaf *plan.Expr) string { return c.Source("e").Stream.Columns[leaf.Index].Name }
		if got := p.Root.Inputs[0].Select[0].SQL(name); got != written {
			t.Errorf("got  %s\nwant %s", got, written)
		}
	}
}
