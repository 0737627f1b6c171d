package machine_test

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/machine"
)

const everyKind = `
-- rules.yaml --
include: [more/*.sql]
streams:
  s:
    columns:
      ts: {type: timestamp, format: "%d/%m/%Y %H:%M", zone: Europe/Paris}
      at: {type: timestamp, zone: "+02:00"}
      k: string(4)
      venue.n: {type: int, from: The "N"}
      list: int[]
    time: ts
    lateness: 1500ms
    idle: 1h
    nulls: [NA]
    header: false
    on_error: skip
    decimal: ","
tables: {t: {columns: {k: string, n: int}, key: [k]}}
windows: {w: {stream: s, window: PARTITION BY k ROWS 2, indexes: [{using: hash, columns: [k]}]}}
queries:
  - {name: reader, sql: SELECT k FROM merged, throttle: {by: [k], every: 1m}, description: Ünder 😀}
  - {name: hot, sql: "SELECT k FROM s [ROWS 3] WHERE venue.n > :level", alert: {by: [], for: 5s}, params: levels.csv}
  - {name: first, sql: SELECT k FROM s, once: true}
views: [{name: v, sql: SELECT k FROM w, auto_restart: true, retain: 2d}]
-- more/a.sql --
CREATE INDEX "by time" ON w (at, k);
CREATE OUTPUT STREAM merged (k string);
SELECT k FROM s INTO merged; SELECT k INTO merged FROM s -- again
-- levels.csv --
id,level
a,1
`

func emptyMachine(t *testing.T) *machine.Machine {
	m, err := machine.New(nil, machine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func mustEdit(t *testing.T, m *machine.Machine, e catalog.Edit) catalog.Summary {
	t.Helper()
	got, err := m.Edit(e)
	if err != nil {
		t.Fatalf("%s: %v", e.Text, err)
	}
	return got
}

func written(m *machine.Machine) (text string) {
	for _, e := range m.Entries() {
		text += strings.TrimSpace(fmt.Sprintf("%s %s %s", e.Kind, e.JSON, strings.Join(strings.Fields(e.Statements), " "))) + "\n"
	}
	return text
}

func TestEditsAreDataAndDefinitionsGiveThemBack(t *testing.T) {
	dir := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(everyKind)), dir); err != nil {
		t.Fatal(err)
	}
	reload, err := catalog.ReadReload(filepath.Join(dir, "rules.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	var stored bytes.Buffer
	var decoded catalog.Edit
	if gob.NewEncoder(&stored).Encode(reload) != nil || gob.NewDecoder(&stored).Decode(&decoded) != nil || os.RemoveAll(dir) != nil {
		t.Fatal("cannot store the edit")
	}
	fromFile, fromText := emptyMachine(t), emptyMachine(t)
	if got := mustEdit(t, fromFile, decoded); len(got.Created) != 8 {
		t.Errorf("created %v", got.Created)
	}
	if _, found, _ := fromFile.Instance("hot", "a"); !found {
		t.Error("the file of parameters was not kept")
	}
	for _, entry := range fromFile.Entries() {
		for _, e := range entry.Edits() {
			mustEdit(t, fromText, e)
		}
		if copied, _ := fromText.Describe(entry.Name); !entry.FromFile || copied.FromFile {
			t.Errorf("%s has the wrong origin", entry.Name)
		}
	}
	if got := mustEdit(t, fromFile, decoded); !got.IsEmpty() {
		t.Errorf("the same files changed %+v", got)
	}
	const want = `stream {"name":"s","columns":{"ts":{"type":"timestamp","format":"%d/%m/%Y %H:%M","zone":"Europe/Paris"},"at":{"type":"timestamp","zone":"+02:00"},"k":"string(4)","venue.n":{"type":"int","from":"The \"N\""},"list":"int[]"},"time":"ts","lateness":"1.5s","idle":"1h","nulls":["NA"],"header":false,"on_error":"skip","decimal":","}
table {"name":"t","columns":{"k":"string","n":"int"},"key":["k"]}
window {"name":"w","stream":"s","window":"PARTITION BY k ROWS 2","indexes":[{"using":"hash","columns":["k"]}]} CREATE INDEX "by time" ON w USING btree (at,k);
query {"name":"hot","sql":"SELECT k FROM s [ROWS 3] WHERE venue.n > :level","alert":{"by":[],"for":"5s"}}
query {"name":"first","sql":"SELECT k FROM s","once":true}
view {"name":"v","sql":"SELECT k FROM w","live":true,"auto_restart":true,"retain":"2d"}
query {"name":"merged","sql":["SELECT k FROM s","SELECT k             FROM s"]} CREATE OUTPUT STREAM merged (k string); SELECT k FROM s INTO merged; SELECT k FROM s INTO merged;
query {"name":"reader","sql":"SELECT k FROM merged","description":"Ünder 😀","throttle":{"by":["k"],"every":"1m"}}
`
	for _, m := range []*machine.Machine{fromFile, fromText} {
		if got := written(m); got != want {
			t.Errorf("got\n%s", got)
		}
	}
}

func TestTheMemoryBudgetReachesTheEngine(t *testing.T) {
	m := emptyMachine(t)
	if _, err := m.Define("rules.yaml", []byte("limits: {memory: 3MiB}"), ""); err != nil || m.Stats().Budget != 3<<20 {
		t.Errorf("the budget is %d, %v", m.Stats().Budget, err)
	}
	if budget := emptyMachine(t).Stats().Budget; budget <= 3<<20 {
		t.Errorf("the default budget is %d", budget)
	}
}

// Whatever a query keeps in the engine must let go of a source, or a change would fail when half made.
func TestEveryKindOfReaderFollowsItsSources(t *testing.T) {
	m := emptyMachine(t)
	put := func(kind, name, text string) catalog.Summary {
		t.Helper()
		return mustEdit(t, m, catalog.Edit{Verb: catalog.Put, Kind: kind, Name: name, Text: []byte(text)})
	}
	declare := func(more string) (replaced int) {
		replaced = len(put("stream", "s", "columns: {k: string, n: int"+more+"}").Replaced)
		put("table", "t", "{columns: {k: string, n: int"+more+"}, key: [k]}")
		return replaced
	}
	declare("")
	put("window", "w", "{stream: s, window: ROWS 3}")
	sqls := []string{
		"SELECT k, n FROM s WHERE n > 0",
		"SELECT k, sum(n) AS total FROM q0 [RANGE 1h] GROUP BY k",
		"SELECT k FROM q1 WHERE total > 1",
		"SELECT n - previous(n BY k) AS step FROM s",
		"SELECT RSTREAM(count(*) AS c) FROM s [RANGE 1m SLIDE 1m]",
		"SELECT s.k FROM s LEFT JOIN t ON s.k = t.k",
		"SELECT k FROM s WHERE n > (SELECT avg(n) FROM w)",
		"SELECT k FROM t EXCEPT SELECT k FROM w",
		"SELECT k FROM s [ROWS 5] ORDER BY n DESC LIMIT 2",
		"SELECT k, avg(n) AS mean FROM s [ROWS :length] GROUP BY k HAVING avg(n) > :level",
		"SELECT a.k FROM s [ROWS 4] a, w, t WHERE a.k = w.k AND w.k = t.k AND t.n > :level",
		"SELECT k FROM s WHERE n > :level AND n > previous(n)",
	}
	for i, sql := range sqls {
		name := fmt.Sprint("q", i)
		if put("query", name, "sql: "+sql); strings.Contains(sql, ":") {
			if _, err := m.PostInstances(name, []byte("id,length,level\na,2,0\nb,3,0.5\n")); err != nil {
				t.Fatal(err)
			}
		}
	}
	instances := m.Stats().Queries
	for _, more := range []string{", x: int", ", y: bool", ""} {
		for _, s := range m.Sources() {
			rows := column.NewBatch(s.Schema.Types()...)
			for n := range int64(5) {
				values := []column.Value{column.StringValue("a"), column.IntValue(n)}
				for _, extra := range s.Schema.Types()[2:] {
					values = append(values, column.Null(extra))
				}
				rows.AppendValues(values...)
			}
			m.Push(machine.Input{Source: s, Rows: rows})
		}
		if replaced := declare(more); replaced != 2+len(sqls) || m.Stats().Queries != instances {
			t.Errorf("replaced %d, and %d of %d instances are left", replaced, m.Stats().Queries, instances)
		}
	}
	for _, e := range slices.Backward(m.Entries()) {
		mustEdit(t, m, catalog.Edit{Verb: catalog.Delete, Kind: e.Kind, Name: e.Name})
	}
	if m.Tick(); m.Stats().Queries != 0 || m.Stats().Memory != 0 {
		t.Errorf("left behind: %+v", m.Stats())
	}
}
