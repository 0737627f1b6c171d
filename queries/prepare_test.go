package queries

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

func mustPrepare(tb testing.TB, sql string, scope Scope) *Prepared {
	tb.Helper()
	prepared, problems := Prepare("q", sql, scope, Limits{})
	if prepared == nil {
		tb.Fatalf("%s: %v", sql, problems)
	}
	return prepared
}

func TestPreparedTellsWhatItReads(t *testing.T) {
	const sql = "SELECT 1 FROM clicks [RANGE 1m] a, clicks [NOW] b, clicks [ROWS 5] c, s [RANGE 1m], firms"
	p := mustPrepare(t, sql, world)
	if want := []plan.Source{world.Lookup("clicks"), world.Lookup("s"), world.Lookup("firms")}; !reflect.DeepEqual(p.Sources, want) {
		t.Errorf("sources: got %v, want %v", p.Sources, want)
	}
	if w := p.ArrivalWindows; len(w) != 1 || w[0].Stream != world["clicks"] || w[0].Offset != 21 || w[0].End != 31 {
		t.Errorf("arrival windows: got %v, want the first alone", w)
	}
	if p.IsStream || !mustPrepare(t, "ISTREAM("+sql+")", world).IsStream {
		t.Error("it should be a stream only under ISTREAM")
	}
	if q := p.Plan(nil); q.Name != "q" || q.Template || p.variants != nil {
		t.Errorf("got %+v, want no template and no syntax tree", q)
	}
}

func TestPlansAreSharedAndNeedNoScope(t *testing.T) {
	scope := testScope{"s": world["s"]}
	p := mustPrepare(t, "SELECT n FROM s WHERE n > :a AND w = :b", scope)
	clear(scope)
	ints := []column.Type{column.Int, column.String}
	var plans [4]*plan.Query
	var callers sync.WaitGroup
	for i := range plans {
		callers.Go(func() { plans[i] = p.Plan(ints) })
	}
	callers.Wait()
	for _, q := range plans {
		if q != plans[0] || !q.Template || q.Params[0].Type != column.Int || q.Root.Inputs[0].Items[0].Source != world["s"] {
			t.Fatalf("got %+v", q)
		}
	}
	if p.Plan([]column.Type{column.Double, column.String}) != p.Plan(nil) {
		t.Error("the default types should give the default plan")
	}
}

func TestCheckParam(t *testing.T) {
	text := column.StringValue
	for _, c := range []struct {
		from      string
		good, bad column.Value
		want      string
	}{
		{"s [ROWS :p]", column.IntValue(0), column.IntValue(-1), "negative"},
		{"s [RANGE :p]", column.IntValue(1), column.Null(column.Interval), "needs a length"},
		{"s [RANGE :p DAYS]", column.DoubleValue(0.5), column.DoubleValue(1e9), "292 years"},
		{"s [RANGE :p DAYS] WHERE n > :p", column.IntValue(2), column.IntValue(-2), "negative"},
		{"s WHERE regexp_like(w, :p)", column.Null(column.String), text("("), "missing closing )"},
		{"s WHERE regexp_like(w, '(' || :p)", text(")"), text("a"), "missing closing )"},
		{"s WHERE in_cidr(w, :p)", text("::1/128"), text("10/8"), "not a network"},
		{"s WHERE w LIKE :p ESCAPE '!'", text("a!!"), text("a!"), "escape character"},
		{"s WHERE w LIKE w ESCAPE :p", text("!"), text("!!"), "one character"},
		{"s WHERE json_value(doc, :p) = w", text("$.a"), text("a"), "JSON path"},
		{"s WHERE date_trunc(:p, ts) = ts", text("DAY"), text("dya"), `did you mean "day"?`},
		{"s WHERE date_trunc('day', ts, :p) = ts", text("Asia/Tokyo"), text("Tokyo"), "time zone"},
	} {
		p := mustPrepare(t, "SELECT n FROM "+c.from, world)
		if err := p.CheckParam(0, c.good); err != nil {
			t.Errorf("%s with %v: %v", c.from, c.good, err)
		}
		if err := p.CheckParam(0, c.bad); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %v: got %v, want %q", c.from, c.bad, err, c.want)
		}
	}
}

func TestSmallTextCannotMakeAHugePlan(t *testing.T) {
	for _, wrap := range []string{"(%s BETWEEN ok AND ok)", "CASE %s WHEN ok THEN ok WHEN false THEN ok END"} {
		e := "ok"
		for range 60 {
			e = fmt.Sprintf(wrap, e)
		}
		_, problems := prepareSoundly(t, "SELECT RSTREAM(n) FROM s [NOW] WHERE "+e)
		if len(problems) != 1 || !strings.Contains(problems[0].Hint, "query_text") {
			t.Errorf("%s: got %v, want one error that names the limit", wrap, problems)
		}
	}
}

func TestLongChainsAndListsStayFlat(t *testing.T) {
	sql := "SELECT n FROM s WHERE n IN (1" + strings.Repeat(",1", 99_999) + ")" + strings.Repeat(" OR n = 2", 50_000)
	where := mustPrepare(t, sql, world).Plan(nil).Root.Inputs[0].Where
	if len(where.Args) != 50_001 || len(where.Args[0].Args) != 100_001 {
		t.Errorf("got %d terms and %d operands", len(where.Args), len(where.Args[0].Args))
	}
}

func TestErrorsAreCapped(t *testing.T) {
	_, problems := prepareSoundly(t, "SELECT x"+strings.Repeat(", x", 10_000)+" FROM s")
	if len(problems) != mostErrors+1 || !strings.Contains(problems[mostErrors].Message, "not shown") {
		t.Errorf("got %d problems, ending in %v", len(problems), problems[len(problems)-1])
	}
}

func TestSuggest(t *testing.T) {
	candidates := []string{"throttle", "price", "prize", "ts", "Größe"}
	for word, want := range map[string]string{
		"throtle": "throttle", "THROTTEL": "throttle", "prise": "price", "st": "ts", "grösse": "Größe",
		"t": "", "volume": "", "": "", strings.Repeat("x", 1000): "",
	} {
		if got := Suggest(word, candidates); got != want {
			t.Errorf("Suggest(%q) = %q, want %q", word, got, want)
		}
	}
}

// wideFilters returns filters that differ in their columns, constants and length, over a stream of 12 ints.
func wideFilters(count int) ([]string, Scope) {
	stream := &plan.Stream{Name: "s", Time: plan.NoTime}
	for i := range 12 {
		stream.Columns = append(stream.Columns, column.Field{Name: fmt.Sprint("c", i), Type: column.Int})
	}
	r, filters := rand.New(rand.NewPCG(1, 1)), make([]string, count)
	for i := range filters {
		c, low := r.Perm(12), r.IntN(980)
		filters[i] = fmt.Sprintf("SELECT c0 FROM s WHERE c%d = %d AND c%d BETWEEN %d AND %d", c[0], r.IntN(1000), c[1], low, low+19)
		for k := range r.IntN(4) {
			filters[i] += fmt.Sprintf(" AND c%d <= %d", c[k+2], r.IntN(1000))
		}
	}
	return filters, testScope{"s": stream}
}

func TestAFilterCostsFewAllocations(t *testing.T) {
	_, scope := wideFilters(0)
	const sql = "SELECT c0 FROM s WHERE c3 = 7 AND c1 BETWEEN 2 AND 21 AND c9 <= 400"
	if got := testing.AllocsPerRun(100, func() { Prepare("q", sql, scope, Limits{}) }); got > 45 {
		t.Errorf("got %v allocations", got)
	}
}

// BenchmarkPrepare100000 keeps every plan, as a catalog does, so it includes the collector's work.
func BenchmarkPrepare100000(b *testing.B) {
	filters, scope := wideFilters(100_000)
	b.ReportAllocs()
	for b.Loop() {
		plans := make([]*plan.Query, len(filters))
		for i, sql := range filters {
			prepared, _ := Prepare("q", sql, scope, Limits{})
			plans[i] = prepared.Plan(nil)
		}
	}
}
