package queries

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

func TestReads(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT 1 FROM a, b [NOW] JOIN (SELECT 1 FROM c) d ON x IN (SELECT 1 FROM e)":      "a b c e",
		"WITH a AS (SELECT 1 FROM a), b AS (SELECT 1 FROM A, c) SELECT 1 FROM a, b, \"B\"": "a c B",
		"SELECT 1 FROM (WITH a AS (SELECT 1) SELECT 1 FROM a) x, a":                        "a",
		"SELECT 1 FROM a WHERE x < 1 || x > 2 || EXISTS (SELECT 1 FROM b)":                 "a b",
		"SELECT 1 FROM a WHERE ) FROM b":                                                   "a",
		"WITH a AS (SELECT 1), ":                                                           "",
	} {
		var names []string
		for _, r := range Reads(sql, Limits{}) {
			if names = append(names, r.Name); strings.Trim(sql[r.Offset:r.End], `"`) != r.Name {
				t.Errorf("%s: %+v is misplaced", sql, r)
			}
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}

func TestPrepareWindow(t *testing.T) {
	trades, _ := world["trades"].(*plan.Stream)
	for text, want := range map[string]plan.Window{
		"SIZE 2 TUPLES PARTITION BY sym":  {Partition: []int{1}, Rows: plan.NewConst(column.IntValue(2))},
		"size 1.5 time":                   {Range: plan.NewConst(column.IntervalValue(1.5e9))},
		"PARTITION BY sym SIZE 5 ON size": {Partition: []int{1}, Reach: plan.NewConst(column.DoubleValue(5)), Field: 3},
		"RANGE 1s":                        {Range: plan.NewConst(column.IntervalValue(1e9))},
	} {
		if w, problems := PrepareWindow("w", text, trades, Limits{}); w == nil || problems != nil || !reflect.DeepEqual(w.Window, want) {
			t.Errorf("%s: got %+v and %v", text, w, problems)
		}
	}
	for text, want := range map[string]string{
		"": "expected ROWS or RANGE", "SIZE 2": "expected TUPLES, TIME or ON", "ROWS 2 ]": "the end of the window",
		"ROWS :n": "cannot have the parameter :n", "DELAY 1s": "not a window", "RANGE 1s PRECEDING": "driving row",
		"SIZE 2 ON prise": `unknown column "prise"`, "ROWS UNBOUNDED": "grows with every row",
	} {
		w, problems := PrepareWindow("w", text, trades, Limits{})
		if len(problems) != 1 || !strings.Contains(problems[0].Message, want) || problems[0].Warning != (w != nil) {
			t.Errorf("%s: got %v, want %q", text, problems, want)
		}
	}
}

func TestReadersShareANamedQueryAndLeaveItAlone(t *testing.T) {
	scope := testScope{"clicks": world["clicks"]}
	inner, _ := PrepareWith("first", []string{"SELECT user FROM clicks"}, Options{Throttle: &Hold{Period: "1m"}, Once: true}, scope, Limits{})
	scope["first"] = inner
	a, b := mustPrepare(t, "SELECT user FROM first", scope), mustPrepare(t, "SELECT user FROM first [RANGE 1m]", scope)
	n, _ := a.Plan(nil).Root.Inputs[0].Items[0].Source.(*plan.Node)
	if n != b.Plan(nil).Root.Inputs[0].Items[0].Source || n.Name != "first" || n.Throttle == nil || !n.Once || inner.Plan(nil).Root.Name != "" {
		t.Errorf("got the node %+v", n)
	}
	if len(b.Sources) != 1 || b.Sources[0] != world["clicks"] || len(b.ArrivalWindows) != 1 {
		t.Errorf("got the sources %v and the arrival windows %v", b.Sources, b.ArrivalWindows)
	}
}

func TestPlacesInSeveralTexts(t *testing.T) {
	sqls := []string{"SELECT user FROM clicks", "SELECT user FROM clicks [DELAY :d]"}
	p, problems := PrepareWith("q", sqls, Options{Throttle: &Hold{Period: ":every"}}, world, Limits{})
	if p == nil {
		t.Fatal(problems)
	}
	want := []Param{{Name: "d", Type: column.Interval, Text: 1, Offset: 31}, {Name: "every", Type: column.Interval, Option: "throttle.every"}}
	if w := p.ArrivalWindows[0]; !reflect.DeepEqual(p.Params, want) || sqls[w.Text][w.Offset:w.End] != "[DELAY :d]" {
		t.Errorf("got %+v and %+v", p.Params, w)
	}
	if p.CheckParam(1, column.IntervalValue(-1)) == nil {
		t.Error("a negative period passed")
	}
}

func TestNestingAndInliningAreBounded(t *testing.T) {
	// Each level reads the one below twice, so a plan that shared nothing would double with each.
	doubling, nested := "WITH c0 AS (SELECT n FROM s [NOW])", "SELECT n FROM s [NOW]"
	for i := range 40 {
		doubling += fmt.Sprintf(", c%d AS (SELECT a.n + b.n AS n FROM c%d a FULL JOIN c%[2]d b USING (n))", i+1, i)
		nested = fmt.Sprintf("SELECT a%d.n FROM s [NOW] a%[1]d LEFT JOIN caps ON cap < a%d.n AND cap NOT IN (%s)", i, min(i+1, 39), nested)
	}
	for _, sql := range []string{doubling + " SELECT n FROM c40", nested} {
		if prepared, problems := prepareSoundly(t, sql); prepared == nil {
			t.Error(problems)
		}
	}
	for want, sql := range map[string]string{
		"limit of 256 subqueries": "SELECT n FROM s WHERE ok" + strings.Repeat(" AND EXISTS (SELECT 1 FROM firms)", 300),
		"the limit is 10000":      "SELECT n FROM s" + strings.Repeat(" UNION ALL SELECT n FROM s", 10_000),
		"query text passes":       "SELECT " + strings.Repeat("(", 30) + "ok" + strings.Repeat(" IN (SELECT ok FROM s [NOW]))", 30) + " FROM s",
	} {
		if _, problems := prepareSoundly(t, sql); len(problems) != 1 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("got %v, want %q", problems, want)
		}
	}
}
