package queries

import (
	"testing"

	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

// FuzzSQL gives a text to everything that reads SQL: as a query, as a window and as a script of statements.
// Every place that comes back must lie inside it. The fuzzer itself reports a panic or a hang.
func FuzzSQL(f *testing.F) {
	for _, steps := range readScripts(f) {
		for _, s := range steps {
			f.Add(s.sql)
		}
	}
	f.Add("PARTITION BY sym SIZE 5 ON size")
	f.Add("CREATE STREAM s (a.b string(4)[], ts timestamp) TIME ts; CREATE VIEW v AS SELECT a.b FROM s; SELECT n INTO x FROM s")
	trades, _ := world["trades"].(*plan.Stream)
	f.Fuzz(func(t *testing.T, text string) {
		inside := func(what string, offset, end int) {
			if offset < 0 || end < offset || end > len(text) {
				t.Fatalf("%q: %s lies at [%d, %d)", text, what, offset, end)
			}
		}
		prepareSoundly(t, text)
		for _, r := range Reads(text, Limits{}) {
			inside("the name "+r.Name, r.Offset, r.End)
		}
		window, problems := PrepareWindow("w", text, trades, Limits{})
		if window == nil && len(problems) == 0 {
			t.Fatalf("%q is refused as a window, with no reason", text)
		}
		for _, p := range problems {
			inside(p.Message, p.Offset, p.End)
		}
		for s := range cql.Statements(text) {
			if inside("a statement", s.Offset, s.End); s.Err != nil {
				inside(s.Err.Message, s.Err.Offset, s.Err.End)
			}
		}
	})
}
