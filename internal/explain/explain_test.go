package explain_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/explain"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/spill"
)

var update = flag.Bool("update", false, "rewrite the expected plans")

const sources = `
streams:
  trades: {columns: {ts: timestamp, sym: string, price: double, size: int, note: string}, time: ts}
  quotes: {columns: {ts: timestamp, sym: string, bid: double}, time: ts, lateness: 2s}
tables:
  listings: {columns: {sym: string, sector: string}, key: [sym]}
`

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t testing.TB, rules string) *machine.Machine {
	c, problems := catalog.Parse("rules.yaml", []byte(sources+rules), "")
	check(t, problems.Err())
	space := spill.Temporary()
	t.Cleanup(func() { check(t, space.Close()) })
	m, err := machine.New(c, machine.Options{Replay: true, Space: space})
	check(t, err)
	return m
}

// TestScripts reads the archives in testdata. Each has rules at its head, and then the plan of `NAME [ID]` or the overview.
func TestScripts(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			script, err := txtar.ParseFile(path)
			check(t, err)
			m := start(t, string(script.Comment))
			for i, want := range script.Files {
				got := explain.Overview(m)
				if name, id, _ := strings.Cut(want.Name, " "); name != "overview" {
					got, err = explain.Query(m, name, explain.Options{ID: id})
					check(t, err)
				}
				if script.Files[i].Data = []byte(got.String()); !*update && got.String() != string(want.Data) {
					t.Errorf("%s:\n%swant\n%s", want.Name, got, want.Data)
				}
			}
			if *update {
				check(t, os.WriteFile(path, txtar.Format(script), 0o644))
			}
		})
	}
}

func TestTheOverviewStaysShort(t *testing.T) {
	var rules strings.Builder
	rules.WriteString("queries:\n")
	for i := range 3000 {
		sql := []string{
			"SELECT sym FROM trades WHERE size %% %d = 1",
			"SELECT sym FROM trades [ROWS %d]",
			"SELECT avg(bid) FROM quotes [RANGE %ds]",
		}[i%3]
		fmt.Fprintf(&rules, "  - {name: q%d, sql: %q}\n", i, fmt.Sprintf(sql, i+1))
	}
	m := start(t, rules.String())
	text := explain.Overview(m).String()
	if lines := strings.Count(text, "\n"); lines > 40 || !strings.Contains(text, "for q0, q3, q6 and 997 more") {
		t.Errorf("%d lines:\n%s", lines, text)
	}
	p, err := explain.Query(m, "q2997", explain.Options{})
	if check(t, err); !p.Unindexed || !strings.Contains(p.String(), "only 256") {
		t.Errorf("past the cap on indexed expressions, the plan is\n%s", p)
	}
}

func TestOnlyRunningInstancesShare(t *testing.T) {
	m := start(t, `queries:
  - {name: mine, sql: "SELECT avg(price) FROM trades [RANGE 5m]"}
  - {name: theirs, sql: "SELECT avg(price) FROM trades [RANGE :span]", params: [{id: a, span: 1m}, {id: b, span: 5m}]}`)
	for _, want := range []bool{true, false} {
		p, err := explain.Query(m, "mine", explain.Options{})
		if check(t, err); strings.Contains(p.String(), "one entry; shared with theirs") != want {
			t.Errorf("shared should be %v in\n%s", want, p)
		}
		_, err = m.RemoveInstances("theirs", "b")
		check(t, err)
	}
}

// BenchmarkBesideAMillion explains a query that shares its modules with a million instances, and one of those.
func BenchmarkBesideAMillion(b *testing.B) {
	for name, sql := range map[string]string{
		"filters":    "SELECT price FROM trades WHERE sym = %s AND price > %s",
		"aggregates": "SELECT avg(price) FROM trades [RANGE 5m] WHERE sym = %s HAVING avg(price) > %s",
	} {
		b.Run(name, func(b *testing.B) {
			m := start(b, fmt.Sprintf("queries: [{name: many, sql: %q}, {name: one, sql: %q}]", fmt.Sprintf(sql, ":sym", ":level"), fmt.Sprintf(sql, "'x'", "1")))
			rows := column.NewBatch(column.String, column.String, column.String)
			for i := range 1_000_000 {
				rows.AppendValues(column.StringValue(fmt.Sprint(i)), column.StringValue(fmt.Sprint(i%5000)), column.StringValue(fmt.Sprint(i%977)))
			}
			check(b, m.AddInstances("many", []string{"id", "sym", "level"}, rows))
			explain.Overview(m)
			for b.Loop() {
				for _, query := range []string{"one", "many"} {
					_, err := explain.Query(m, query, explain.Options{Live: true})
					check(b, err)
				}
			}
		})
	}
}
