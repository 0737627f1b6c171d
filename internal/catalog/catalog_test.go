package catalog_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

const base = `
streams: {Trades: {columns: {ts: timestamp, sym: string, price: double}, time: ts, lateness: 2s}}
queries:
  - {name: Alert, sql: "SELECT price FROM trades WHERE sym = :sym AND price > :level"}
  - {name: all, sql: SELECT * FROM trades}
`

func parse(t *testing.T, text, dir string) *catalog.Catalog {
	t.Helper()
	c, problems := catalog.Parse("rules.yaml", []byte(text), dir)
	if c == nil {
		t.Fatal(problems)
	}
	return c
}

func TestSources(t *testing.T) {
	dir := t.TempDir()
	file := write(t, dir, "a.csv", nil)
	c := parse(t, base+`
tables:
  accounts:
    columns: {tier: {type: string(3), from: Level}, id: int}
    key: id
    file: a.csv
    nulls: [NA]
    on_error: skip
    decimal: ","`, dir)

	stream := &plan.Stream{Name: "Trades", Time: 0, Lateness: 2e9, Columns: []column.Field{
		{Name: "ts", Type: column.Timestamp}, {Name: "sym", Type: column.String}, {Name: "price", Type: column.Double},
	}}
	if got := c.Source("TRADES"); !reflect.DeepEqual(got.Stream, stream) || got.Table != nil {
		t.Errorf("the stream is %+v", got.Stream)
	}
	table := &catalog.Source{
		Name: "accounts", File: file, Defined: catalog.Position{File: "rules.yaml", Line: 8, Column: 3}, FromFile: true, Serial: 2,
		Table: &plan.Table{Name: "accounts", Time: plan.NoTime, Key: []int{1}, Columns: []column.Field{
			{Name: "tier", Type: column.String}, {Name: "id", Type: column.Int},
		}},
		Schema: &codec.Schema{
			Name: "accounts", Time: -1, Nulls: []string{"NA"}, Decimal: ',', Table: true, Key: []int{1}, SkipBad: true,
			Columns: []codec.Column{{Name: "tier", Type: column.String, From: "Level", MaxLength: 3}, {Name: "id", Type: column.Int}},
		},
	}
	if got := c.Source("accounts"); !reflect.DeepEqual(got, table) {
		t.Errorf("the table is %+v, with %+v and %+v", got, got.Table, got.Schema)
	}
	if c.Source("all") != nil || c.Query("trades") != nil {
		t.Error("a name was found as the wrong kind of thing")
	}
}

func TestTakePlanForgets(t *testing.T) {
	c := parse(t, base, "")
	if taken, _ := c.Query("ALL").TakePlan(); taken.Root.Inputs[0].Items[0].Source != c.Source("trades").Plan() {
		t.Error("the plan does not read the catalog's stream")
	}
	if taken, _ := c.Query("all").TakePlan(); taken != nil {
		t.Error("the plan was kept")
	}
}

func TestAddIsAllOrNothing(t *testing.T) {
	c := parse(t, base, "")
	const more = `
limits: {json_depth: 3}
streams: {quotes: {columns: {bid: double}}}
queries: [{name: good, sql: SELECT bid FROM quotes}, {name: %s, sql: SELECT price FROM trades}]`

	added, problems := c.Add("more.yaml", fmt.Appendf(nil, more, "alert"), "")
	if added != nil || !strings.Contains(problems.Error(), "a query of that name at rules.yaml:4:12") {
		t.Fatalf("a taken name gave %v", problems)
	}
	if len(c.Sources) != 1 || len(c.Queries) != 2 || c.Source("quotes") != nil || c.Query("good") != nil || c.Limits != catalog.New().Limits {
		t.Fatal("a refused addition left a trace")
	}

	if err := c.RemoveQuery("ALERT"); err != nil {
		t.Fatal(err)
	}
	added, problems = c.Add("more.yaml", fmt.Appendf(nil, more, "alert"), "")
	if problems.Err() != nil {
		t.Fatal(problems)
	}
	if !reflect.DeepEqual(added.Sources, c.Sources[1:]) || !reflect.DeepEqual(added.Queries, c.Queries[1:]) ||
		c.Query("alert") != added.Queries[1] || c.Limits.JSONDepth != 3 {
		t.Errorf("added %+v to %+v", added, c)
	}
}

func TestRemoveQueryRefuses(t *testing.T) {
	c := parse(t, base, "")
	for name, want := range map[string]string{"trades": `"trades" is a stream, not a query`, "x": `there is no query named "x"`} {
		if err := c.RemoveQuery(name); err == nil || err.Error() != want {
			t.Errorf("removing %s gave %v", name, err)
		}
	}
}

func TestBind(t *testing.T) {
	c := parse(t, base, "")
	alert, names := c.Query("alert"), []string{"level", "id", "sym", "owner"}
	alert.TakePlan()

	rows := textRows([]string{"1.5", "a", "X", "ann"}, []string{"<null>", "b", "", "<null>"})
	instances, err := alert.Bind(names, rows)
	clear(rows.Columns[2].Bytes)
	const want = "  [{sym string} {level double}]\n    a: \"X\" 1.5 owner=\"ann\"\n    b: \"\" null owner=null\n"
	if got := describeInstances(instances); err != nil || got != want {
		t.Errorf("got %v and\n%s", err, got)
	}

	for want, bind := range map[string]func() ([]*plan.Instances, error){
		"Alert: row 2: duplicate id \"a\", first at row 1\nAlert: row 2: parameter level: not a number: \"x\"": func() ([]*plan.Instances, error) {
			return alert.Bind(names, textRows([]string{"1", "a", "X", ""}, []string{"x", "a", "X", ""}))
		},
		`Alert: the instances have no "level" (the SQL uses :level)`: func() ([]*plan.Instances, error) {
			return alert.Bind(names[1:3], textRows([]string{"a", "X"}))
		},
		`the parameter "level" is given as int, not as text`: func() ([]*plan.Instances, error) {
			return alert.Bind(names[:1], column.NewBatch(column.Int))
		},
		`the query "all" is not a template: it has no :parameters`: func() ([]*plan.Instances, error) {
			return c.Query("all").Bind(names, rows)
		},
	} {
		if instances, err := bind(); instances != nil || err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

const filed = `
streams: {s: {columns: {n: int}}}
queries: [{name: q, sql: "SELECT n FROM s WHERE n > :a AND n < :b", params: rows}]`

func TestCompressedParams(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write([]byte("id,a,b\r\nx,1,2\r\n")); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	write(t, dir, "rows", packed.Bytes())
	_, instances := parse(t, filed, dir).Query("q").TakePlan()
	if got := describeInstances(instances); got != "  [{a int} {b int}]\n    x: 1 2\n" {
		t.Errorf("got\n%s", got)
	}
}

func TestOnlyTheFirstErrorsInAFileAreListed(t *testing.T) {
	dir, rows := t.TempDir(), []byte("id,a,b\n")
	for i := range 100 {
		rows = fmt.Appendf(rows, "u%d,x,y\n", i)
	}
	write(t, dir, "rows", rows)
	_, problems := catalog.Parse("rules.yaml", []byte(filed), dir)
	if len(problems) != 21 {
		t.Fatalf("got %d problems", len(problems))
	}
	for i, p := range problems[:20] {
		if p.File != filepath.Join(dir, "rows") || p.Line != 2+i/2 {
			t.Errorf("problem %d is %v", i, p)
		}
	}
	if got := problems[20].Message; !strings.Contains(got, "180 more") {
		t.Errorf("the last is %q", got)
	}
}

func TestInstancesCostNoObjects(t *testing.T) {
	const count = 50_000
	path := writeAlerts(t, count)
	if objects := testing.AllocsPerRun(1, func() { load(t, path) }); objects > count/20 {
		t.Errorf("%d instances made %v objects", count, objects)
	}
	if _, instances := load(t, path).Query("alert").TakePlan(); len(instances) != 1 || instances[0].IDs.Len() != count {
		t.Errorf("got %d groups of instances", len(instances))
	}
}

func TestRaisingTheLimitThatAHintNamesHelps(t *testing.T) {
	for _, sql := range []string{
		"SELECT n FROM s" + strings.Repeat(" ", 1<<20) + "WHERE n > 0",
		"SELECT " + strings.Repeat("(", 201) + "n" + strings.Repeat(")", 201) + " FROM s",
		"SELECT n FROM s WHERE n IN (0" + strings.Repeat(",1", 100_000) + ")",
	} {
		text := "streams: {s: {columns: {n: int}}}\nqueries: [{name: q, sql: '" + sql + "'}]\n"
		_, problems := catalog.Parse("rules.yaml", []byte(text), "")
		key := regexp.MustCompile(`raise (\w+) under limits`).FindStringSubmatch(problems.String())
		if key == nil {
			t.Fatalf("no limit is named in %v", problems)
		}
		amount := map[bool]string{true: "300", false: "2000000"}[strings.Contains(key[1], "depth")]
		parse(t, text+"limits: {"+key[1]+": "+amount+"}", "")
	}
}
