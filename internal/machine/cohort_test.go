package machine_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/store"
)

// A pastRig is a machine with a log, a stream s(ts, k, n) on event time, the same as a on arrival time, and a table t(k, n).
type pastRig struct {
	*machine.Machine
	t       *testing.T
	fs      vfs.FS
	now     time.Time
	results []string // as "QUERY[/ID] +VALUES", with a * if it was replayed
}

func newPastRig(t *testing.T) *pastRig {
	r := &pastRig{t: t, fs: vfs.NewMem(), now: time.Unix(1_000_000, 0)}
	folder, err := store.Open(store.Options{FS: r.fs, Path: "data", SegmentBytes: 4 << 10})
	r.check(err)
	t.Cleanup(func() { r.check(folder.Close()) })
	r.Machine, err = machine.Open(folder, machine.Options{Now: func() time.Time { return r.now }, Deliver: r.deliver})
	r.check(err)
	r.put("stream", "s", "{columns: {ts: timestamp, k: int, n: int}, time: ts}")
	r.put("stream", "a", "{columns: {ts: timestamp, k: int, n: int}}")
	r.put("table", "t", "{columns: {k: int, n: int}, key: [k]}")
	return r
}

func (r *pastRig) check(err error) {
	if r.t.Helper(); err != nil {
		r.t.Fatal(err)
	}
}

func (r *pastRig) deliver(results *engine.Results) {
	for _, result := range results.List {
		q := results.Query(result.Query)
		text := strings.TrimSuffix(q.Name+"/"+string(q.InstanceID(result.Instance)), "/") + map[bool]string{false: " +", true: " -"}[result.Removed]
		text += showRow(results.Rows, int(result.Row)) + map[bool]string{true: "*"}[results.Replayed]
		r.results = append(r.results, text)
	}
}

func showRow(rows *column.Batch, at int) string {
	var cells []string
	for c := range rows.Columns {
		cells = append(cells, string(literal.AppendJSON(nil, &rows.Columns[c], at)))
	}
	return strings.Join(cells, ",")
}

func (r *pastRig) edit(e catalog.Edit) {
	r.t.Helper()
	_, err := r.Edit(e)
	r.check(err)
}

func (r *pastRig) put(kind, name, text string) {
	r.t.Helper()
	r.edit(catalog.Edit{Verb: catalog.Put, Kind: kind, Name: name, Text: []byte(text)})
}

// query defines a query, and waits until it is live.
func (r *pastRig) query(name, sql string, settings ...string) {
	r.t.Helper()
	r.lagging(name, sql, settings...)
	r.check(r.CatchUp(r.t.Context(), name))
}

func (r *pastRig) lagging(name, sql string, settings ...string) {
	r.t.Helper()
	r.put("query", name, fmt.Sprintf("{%s}", strings.Join(append(settings, fmt.Sprintf("sql: %q", sql)), ", ")))
}

// push gives a stream one row for each three numbers: seconds, k and n.
func (r *pastRig) push(stream string, cells ...int64) {
	rows := column.NewBatch(column.Timestamp, column.Int, column.Int)
	for row := range slices.Chunk(cells, 3) {
		rows.AppendValues(column.TimestampValue(row[0]*1e9), column.IntValue(row[1]), column.IntValue(row[2]))
	}
	r.Push(machine.Input{Source: r.Source(stream), Rows: rows})
}

func (r *pastRig) set(k, n int64) {
	rows := column.NewBatch(column.Int, column.Int)
	rows.AppendValues(column.IntValue(k), column.IntValue(n))
	r.Push(machine.Input{Source: r.Source("t"), Rows: rows})
}

// pass lets time pass, and the machine take the steps that are due.
func (r *pastRig) pass(d time.Duration) {
	r.now = r.now.Add(d)
	r.Tick()
	for more := true; more; {
		var err error
		more, err = r.Step(100)
		r.check(err)
	}
}

// expect checks the results since it was last called, which are in order for each query.
func (r *pastRig) expect(want ...string) {
	r.t.Helper()
	slices.SortStableFunc(r.results, func(a, b string) int { return strings.Compare(strings.Fields(a)[0], strings.Fields(b)[0]) })
	if !slices.Equal(r.results, want) {
		r.t.Errorf("got %q, want %q", r.results, want)
	}
	r.results = nil
}

func (r *pastRig) expectRows(query string, want ...string) {
	r.t.Helper()
	contents, err := r.QueryContents(query, machine.Pick{}, 1<<30, func(string) {})
	r.check(err)
	var got []string
	for _, row := range contents.Rows {
		got = append(got, showRow(row.Batch, row.At))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		r.t.Errorf("%s holds %q, want %q", query, got, want)
	}
}

func TestEachFromTakesItsPartOfTheHistory(t *testing.T) {
	r := newPastRig(t)
	r.push("s", 1, 0, 1, 2, 0, 10, 3, 0, 100, 4, 0, 1000)
	const sql = "SELECT ISTREAM(sum(n) AS total) FROM s [RANGE 1m]"
	r.query("now", sql)
	r.query("warm", sql, "from: warm")
	r.query("early", sql, "from: earliest")
	r.query("third", sql, "from: 1970-01-01T00:00:03Z")
	r.expect("early +1*", "early +11*", "early +111*", "third +100*")
	r.push("s", 5, 0, 0)
	r.expect("early +1111", "now +null", "third +1100", "warm +1111")
}

func TestATimeCutsRowsOnArrivalTimeByTheirStamps(t *testing.T) {
	r := newPastRig(t)
	r.push("a", 0, 0, 1)
	r.pass(time.Second)
	r.push("a", 0, 0, 2, 0, 0, 3, 0, 0, 4)
	r.query("q", "SELECT n FROM a", "from: "+r.now.Add(2*engine.StampGap).UTC().Format(time.RFC3339Nano))
	r.expect("q +3*", "q +4*")
}

func TestOthersRunOnWhileAQueryLagsAndItSeesTablesChangeInTurn(t *testing.T) {
	r := newPastRig(t)
	r.set(0, 7)
	r.query("other", "SELECT n FROM s")
	r.push("s", 1, 0, 1)
	r.lagging("q", "SELECT s.n, t.n AS m FROM s JOIN t ON s.k = t.k", "from: earliest")
	r.push("s", 2, 0, 2)
	r.set(0, 8)
	r.push("s", 3, 0, 3)
	r.expect("other +1", "other +2", "other +3")
	if d, _ := r.Describe("q"); !d.Query.Lags || r.Stats().Lagging != 1 {
		t.Error("it is not said to lag")
	}
	r.pass(0)
	r.expect("q +1,7*", "q +2,7", "q +3,8")
}

func TestAnEditGivesReadersTheDifference(t *testing.T) {
	r := newPastRig(t)
	r.query("q", "SELECT k, n FROM s [RANGE 1m] WHERE n < 25")
	r.push("s", 1, 1, 10, 2, 2, 20, 3, 3, 30, 4, 4, 99)
	r.expect("q +1,10", "q +2,20")

	r.lagging("q", "SELECT k, n FROM s [RANGE 1m] WHERE n = 0")
	r.lagging("q", "SELECT k, n FROM s [RANGE 1m] WHERE n BETWEEN 15 AND 35")
	r.expectRows("q", "1,10", "2,20")
	r.pass(0)
	r.expect("q -1,10", "q +3,30")
	r.expectRows("q", "2,20", "3,30")

	r.query("q", "SELECT k, n AS other FROM s [RANGE 1m] WHERE n = 20")
	r.expect("q -2,20", "q -3,30", "q +2,20")
}

func TestAnEditThatNeedsNoHistoryIsNettedToo(t *testing.T) {
	r := newPastRig(t)
	r.set(1, 10)
	r.set(2, 20)
	r.set(3, 30)
	r.query("q", "SELECT k FROM t WHERE n < 25")
	r.pass(time.Second)
	r.expect("q +1", "q +2")
	r.query("q", "SELECT k FROM t WHERE n > 15")
	r.expectRows("q", "1", "2")
	r.pass(time.Second)
	r.expect("q -1", "q +3")
}

func TestAnEditedLookupAnswersTheRowsThatWaitedAndNeedsNoCohort(t *testing.T) {
	r := newPastRig(t)
	r.put("window", "w", "{stream: a, window: PARTITION BY k ROWS 1}")
	const sql = "SELECT s.n + :more AS n, w.n AS m FROM s LEFT JOIN w ON s.k = w.k"
	r.query("q", sql, "params: [{id: x, more: 0}]")
	r.push("s", 1, 0, 1, 2, 0, 2)
	r.expect("q/x +1,null")
	if r.query("q", sql+" AND true"); r.Stats().Cohorts > 0 {
		t.Error("it has a cohort")
	}
	r.push("s", 3, 0, 3)
	r.expect("q/x +2,null")
}

func TestAnEditedAlertGoesOnFiringWhereItStillHolds(t *testing.T) {
	r := newPastRig(t)
	const sql, alert = "SELECT k FROM s [PARTITION BY k ROWS 1] WHERE n > :level", "alert: {by: [k], for: 10s}"
	r.query("hot", sql, alert, "params: [{id: x, level: 5}, {id: y, level: 5}]")
	r.push("s", 1, 1, 6, 2, 2, 9, 30, 3, 9, 31, 0, 0)
	r.expect("hot/x +1", "hot/x +2", "hot/y +1", "hot/y +2")
	r.query("hot", sql+" + 1", alert, "params: [{id: x, level: 5}]")
	r.expect("hot/x -1", "hot/y -1", "hot/y -2")
	var states []string
	pending, firing := r.Alerts(func(string) bool { return true }, machine.Pick{}, 1<<30)
	for _, a := range append(pending.Alerts, firing.Alerts...) {
		states = append(states, fmt.Sprint(showRow(a.Row.Batch, a.Row.At), " ", a.Firing, " ", a.Since/1e9))
	}
	if slices.Sort(states); !slices.Equal(states, []string{"2 true 2", "3 false 30"}) {
		t.Errorf("its keys are %q", states)
	}
	r.push("s", 41, 0, 0)
	r.expect("hot/x +3")
}

func TestAChangeOfColumnsStartsReadersWarm(t *testing.T) {
	r := newPastRig(t)
	r.query("q", "SELECT sum(n) AS total FROM s [RANGE 1m]")
	r.push("s", 1, 0, 1, 2, 0, 2, 3, 0, 4)
	r.results = nil
	r.put("stream", "s", "{columns: {ts: timestamp, other: int, n: int}, time: ts}")
	r.pass(0)
	r.expect()
	r.push("s", 4, 0, 8)
	r.expect("q -3", "q +7")
}

func TestHistoryDoesNotUseUpTheOnceOfAWarmQuery(t *testing.T) {
	r := newPastRig(t)
	r.push("a", 0, 1, 1, 0, 2, 2)
	r.query("next", "SELECT ISTREAM(count(*) AS c) FROM a [RANGE 1m]", "from: warm", "once: true")
	r.query("held", "SELECT k FROM a [RANGE 1m]", "from: warm", "once: true")
	r.expect("held +1")
	r.push("a", 0, 3, 3, 0, 4, 4)
	r.expect("next +3")
	if r.pass(time.Minute); r.Stats().Cohorts > 0 {
		t.Error("retired queries keep their cohorts")
	}
	if d, _ := r.Describe("next"); d.Query.Cause != engine.Fired {
		t.Errorf("its cause is %d", d.Query.Cause)
	}
}

func TestARowThatIsLateIsSoAfterATruncation(t *testing.T) {
	r := newPastRig(t)
	r.push("s", 100, 0, 1)
	r.edit(catalog.Edit{Verb: catalog.Truncate, Kind: "stream", Name: "s"})
	r.push("s", 10, 0, 2)
	r.query("q", "SELECT ISTREAM(n) FROM s [RANGE 1h]", "from: earliest")
	r.results = nil
	r.push("s", 20, 0, 3, 101, 0, 4, 102, 0, 5)
	r.expect("q +4")
}

func TestReadersSeeAQueryAsItStandsWhereverItRuns(t *testing.T) {
	r := newPastRig(t)
	r.push("s", 1, 0, 1, 2, 0, 2)
	r.push("a", 0, 0, 50)
	r.lagging("total", "SELECT sum(n) AS n FROM s", "from: warm")
	const sql = "SELECT ISTREAM(total.n, (SELECT count(*) FROM s [RANGE 1h]) AS own) FROM total"
	r.lagging("guest", sql)
	r.push("s", 3, 0, 4)
	r.pass(0)
	_, stop, err := r.Select(context.Background(), "body", "#1", "SELECT s.n, total.n AS total FROM s, total")
	r.check(err)
	r.push("s", 4, 0, 8, 5, 0, 0)
	r.expect("#1 +8,15", "guest +3,0", "guest +7,1", "guest +15,2", "total +1", "total -1", "total +3", "total -3", "total +7", "total -7", "total +15")
	if stop(); r.Stats().Cohorts != 1 {
		t.Errorf("there are %d cohorts", r.Stats().Cohorts)
	}
}

func TestEditsDoNotPileUpCohorts(t *testing.T) {
	for name, settings := range map[string][]string{
		"SELECT k, sum(n) AS n FROM s [RANGE 5s] GROUP BY k":                        nil,
		"SELECT RSTREAM(max(n) AS n) FROM a [RANGE 4s SLIDE 2s]":                    nil,
		"SELECT avg(n) AS n FROM s [ROWS 4]":                                        nil,
		"SELECT s.n, q.n AS m FROM s JOIN a [PARTITION BY k ROWS 1] q ON s.k = q.k": nil,
		"SELECT k FROM s [RANGE 5s] GROUP BY k":                                     {"alert: {for: 3s}"},
		"SELECT k, n FROM s":                                                        {"throttle: {by: [k], every: 13s}"},
		"SELECT count(*) AS n FROM s [RANGE :span]":                                 {"params: [{id: x, span: 2s}, {id: y, span: 6s}]"},
	} {
		var runs [2][]string
		for edits, r := range []*pastRig{newPastRig(t), newPastRig(t)} {
			for i := range int64(100) {
				if i == 0 || edits == 1 && i%20 == 10 {
					r.query("q", fmt.Sprintf("%s -- %d", name, i), settings...)
				}
				r.pass(time.Second)
				r.push("s", r.now.Unix(), i%3, i)
				r.push("a", 0, i%2, i)
				if s := r.Stats(); s.Queries != 1+strings.Count(name, ":") || edits == 1 && i%20 == 10 && s.Cohorts != 1 || i%20 == 9 && s.Cohorts != 0 {
					t.Fatalf("%s: after %d s there are %d queries and %d cohorts", name, i, s.Queries, s.Cohorts)
				}
			}
			runs[edits] = r.results
		}
		if !slices.Equal(runs[0], runs[1]) || len(runs[0]) == 0 {
			t.Errorf("%s gives %q, and when edited %q", name, runs[0], runs[1])
		}
	}
}

func TestAQueryThatCannotMoveHasOneCohortAtMost(t *testing.T) {
	r := newPastRig(t)
	for i := range int64(20) {
		r.push("a", 0, 0, 1)
		r.query("q", fmt.Sprintf("SELECT count(*) AS n FROM a -- %d", i), "from: warm")
		r.pass(time.Minute)
	}
	if r.expectRows("q", "20"); r.Stats().Cohorts != 1 {
		t.Errorf("there are %d cohorts", r.Stats().Cohorts)
	}
	if r.check(r.RemoveQuery("q")); r.Stats().Cohorts != 0 || r.Stats().Results != 39 {
		t.Errorf("%d cohorts and %d results are left", r.Stats().Cohorts, r.Stats().Results)
	}
}

func TestCohortsShareTheMemoryBudget(t *testing.T) {
	r := newPastRig(t)
	r.edit(catalog.ReloadText("rules.yaml", "limits: {memory: 2MiB}"))
	r.query("small", "SELECT count(*) AS n FROM a [ROWS 10]")
	r.push("a", 0, 0, 0)
	r.query("large", "SELECT DISTINCT n FROM a", "from: warm")
	for i := range int64(40) {
		var cells []int64
		for n := range int64(1000) {
			cells = append(cells, 0, 0, i*1000+n)
		}
		r.push("a", cells...)
		r.pass(time.Second)
	}
	small, _ := r.Describe("small")
	large, _ := r.Describe("large")
	if small.Query.Cause != 0 || !strings.Contains(large.Query.Reason, "memory budget") {
		t.Errorf("the small one has %q, and the large one %q", small.Query.Reason, large.Query.Reason)
	}
}

func TestAQueryFailsIfItsHistoryIsDamaged(t *testing.T) {
	r := newPastRig(t)
	for i := range int64(200) {
		r.push("s", i, 0, i)
	}
	names, err := r.fs.List("data/log")
	r.check(err)
	file, err := r.fs.OpenReadWrite("data/log/"+slices.Min(names), vfs.WriteCategoryUnspecified)
	r.check(err)
	_, err = file.WriteAt([]byte("damage"), 2000)
	r.check(err)
	r.check(file.Close())
	r.query("q", "SELECT n FROM s", "from: earliest")
	if d, _ := r.Describe("q"); d.Query.Cause != engine.Failed || !strings.Contains(d.Query.Reason, slices.Min(names)) {
		t.Errorf("its reason is %q", d.Query.Reason)
	}
}
