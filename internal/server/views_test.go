package server_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/server/results"
	"github.com/eddyq/eddyq/internal/store"
)

// A viewRig is a rig over a disk that loses what was not synced. Its clock moves, and its views catch up, only when told.
type viewRig struct {
	*rig
	disk  *vfs.MemFS
	store *store.Store
	clock atomic.Int64
}

// eachRestart runs a test three times. Where that calls restart, the first run does nothing, the second crashes,
// and the third takes a checkpoint and crashes. The stream s is there from the start, and retains an hour.
func eachRestart(t *testing.T, test func(r *viewRig, restart func())) {
	for _, how := range []string{"unbroken", "log", "checkpoint"} {
		t.Run(how, func(t *testing.T) {
			r := newViewRig(t)
			test(r, func() {
				if how == "checkpoint" {
					r.must(r.machine.Checkpoint())
				}
				if how != "unbroken" {
					r.crash()
				}
			})
		})
	}
}

func newViewRig(t *testing.T) *viewRig {
	r := &viewRig{rig: &rig{t: t}, disk: vfs.NewCrashableMem()}
	r.clock.Store(time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC).UnixNano())
	r.open()
	t.Cleanup(r.close)
	r.sql("CREATE INPUT STREAM s (ts timestamp, n int) TIME ts")
	return r
}

func (r *viewRig) must(err error) {
	if r.t.Helper(); err != nil {
		r.t.Fatal(err)
	}
}

func (r *viewRig) open() {
	var err error
	r.store, err = store.Open(store.Options{FS: r.disk, Path: "data"})
	r.must(err)
	now, kept := func() time.Time { return time.Unix(0, r.clock.Load()) }, results.NewStore(results.Limits{})
	r.machine, err = machine.Open(r.store, machine.Options{
		Now: now, Deliver: kept.Append, Release: kept.Release, Removed: kept.Remove, Results: kept.Transfer,
	})
	r.must(err)
	r.api = server.New(server.Options{Machine: r.machine, Results: kept, Metrics: http.NotFoundHandler(), Log: slog.New(slog.DiscardHandler), Now: now})
	r.Server = httptest.NewServer(r.api)
}

func (r *viewRig) close() {
	r.CloseClientConnections()
	r.Close()
	r.must(r.store.Close())
}

func (r *viewRig) crash() {
	left := r.disk.CrashClone(vfs.CrashCloneCfg{})
	r.close()
	r.disk = left
	r.open()
}

func (r *viewRig) wait(d time.Duration) {
	r.clock.Add(int64(d))
	r.machine.Tick()
}

func (r *viewRig) catchUp() {
	for more := true; more; {
		var err error
		more, err = r.machine.Step(machine.StepBytes)
		r.must(err)
	}
}

// edit changes definitions, and unlike a request leaves their catching up to the test.
func (r *viewRig) edit(statements string) {
	r.t.Helper()
	_, err := r.machine.Edit(catalog.Edit{Verb: catalog.Script, Text: []byte(statements)})
	r.must(err)
}

func (r *viewRig) sql(statements string) {
	r.t.Helper()
	r.expect("POST /v1/sql", statements, "200 …")
	r.catchUp()
}

// push gives s each number at that second, and closes the instant.
func (r *viewRig) push(numbers ...int) {
	r.t.Helper()
	for _, n := range numbers {
		r.expect("POST /v1/streams/s", fmt.Sprintf(`{"ts":%d,"n":%[1]d}`, n), "200 …")
		r.expect("POST /v1/streams/s/advance", fmt.Sprintf(`{"to":%d}`, n), "200 …")
	}
}

var resultLine = regexp.MustCompile(`\{"query":"\w+","seq":(\d+),.*"op":"(.)","row":\{"\w+":(.*)\}\}`)

func shorten(lines string) string {
	return strings.Join(strings.Fields(resultLine.ReplaceAllString(lines, "$1$2$3")), " ")
}

// gives checks a view's results, each as its seq, its op and its values.
func (r *viewRig) gives(view, want string, parameters ...string) {
	r.t.Helper()
	call := "GET /v1/views/" + view + "/results?follow=false&" + strings.Join(parameters, "&")
	r.match(call, shorten(r.send(call, nil)), strings.TrimSpace("200 "+want))
}

// went checks the states that a view has been in, of which the last is its present one.
func (r *viewRig) went(view, want string) {
	r.t.Helper()
	var answer struct{ History []struct{ State string } }
	r.must(json.Unmarshal([]byte(r.send("GET /v1/views/"+view+"/history", nil)[4:]), &answer))
	var states []string
	for _, change := range answer.History {
		states = append(states, change.State)
	}
	r.match("the history of "+view, strings.Join(states, " "), want)
	if last := want[strings.LastIndex(want, " ")+1:]; last != "REMOVED" {
		r.expect("GET /v1/views/"+view, "", `200 …"state":"`+last+`"…`)
	}
}

func TestAViewStoresItsHistoryAndThenWhatComes(t *testing.T) {
	eachRestart(t, func(r *viewRig, restart func()) {
		r.push(1, 2)
		r.edit("CREATE VIEW v AS SELECT sum(n) AS total FROM s [ROWS 2] HAVING count(*) > 0")
		r.went("v", "CREATED PROCESSING")
		r.push(3)
		restart()
		r.catchUp()
		restart()
		r.push(4)
		restart()
		r.went("v", "CREATED PROCESSING IDLE")
		r.gives("v", "1+1 2-1 3+3 4-3 5+5 6-5 7+7")
		r.gives("v", "2-1 3+3 4-3 5+5", "from=2", "to=1970-01-01T00:00:04Z")
		r.gives("v", "5+5 6-5 7+7", "from=2", "after=4")
		r.expect("GET /v1/views/v/rows", "", `200 {"rows":[{"total":7}],"seq":7}`)
		r.expect("GET /v1/views/v", "", `200 …"results":7,…"last_timestamp":"1970-01-01T00:00:04Z"…`)

		r.sql("DROP VIEW v")
		restart()
		r.went("v", "… IDLE REMOVED")
		r.expect("GET /v1/views/v/results", "", "404 …")
		r.sql("CREATE VIEW v AS SELECT n FROM s WHERE n > 3")
		r.gives("v", "1+4")
	})
}

func TestAPauseLosesNothingHoweverLong(t *testing.T) {
	for _, output := range []string{"STREAM", "TOPIC"} {
		eachRestart(t, func(r *viewRig, restart func()) {
			r.sql("CREATE VIEW v AS SELECT n FROM s [ROWS 1] OPTIONS (OUTPUT_TYPE = " + output + ")")
			r.push(1)
			r.expect("POST /v1/views/v/pause", "", `200 …"state":"PAUSED"…`)
			r.push(2)
			r.wait(3 * time.Hour)
			restart()
			r.sql("ALTER VIEW v PAUSE")
			r.push(3)
			r.gives("v", "1+1")
			r.expect("GET /v1/views/v/rows", "", `200 {"rows":[{"n":1}],"seq":1}`)
			r.expect("GET /v1/views/v", "", `200 …"withheld":4…`)
			r.sql("ALTER VIEW v RESUME")
			restart()
			r.push(4)
			r.gives("v", "1+1 2-1 3+2 4-2 5+3 6-3 7+4")
			r.expect("GET /v1/results?follow=false", "", `200 …"seq":1,…"seq":2,…"seq":5,…"seq":7,…`)
			r.went("v", "CREATED PROCESSING IDLE PAUSED IDLE")
		})
	}
}

func TestReadersSeeTheOldContentsUntilARewriteIsComplete(t *testing.T) {
	eachRestart(t, func(r *viewRig, restart func()) {
		r.sql("CREATE VIEW v AS SELECT n FROM s [ROWS 1]")
		r.push(1, 2)
		r.edit("CREATE OR REPLACE VIEW v AS SELECT n * 10 AS tens FROM s [ROWS 1]")
		r.push(3)
		restart()
		r.gives("v", "1+1 2-1 3+2")
		r.expect("GET /v1/views/v/rows", "", `200 {"rows":[{"n":2}],"seq":3}`)
		follower := bufio.NewScanner(r.follow("/v1/views/v/results"))
		r.catchUp()
		for _, want := range []string{`{"rewritten":{"from":4}}`, "4+10"} {
			follower.Scan()
			r.match("following", shorten(follower.Text()), want)
		}
		restart()
		r.push(4)
		r.gives("v", "4+10 5-10 6+20 7-20 8+30 9-30 10+40", "after=0")
		r.expect("GET /v1/views/v/rows", "", `200 {"rows":[{"tens":40}],"seq":10}`)
		r.went("v", "CREATED PROCESSING IDLE RESTARTED PROCESSING IDLE")
	})
}

func TestALongerRetentionBringsNothingBack(t *testing.T) {
	eachRestart(t, func(r *viewRig, restart func()) {
		r.sql("CREATE VIEW v AS SELECT n FROM s OPTIONS (RETAIN = 10s)")
		r.push(1)
		r.wait(8 * time.Second)
		r.push(2)
		r.wait(4 * time.Second)
		r.expect("PUT /v1/views/v", "{sql: SELECT n FROM s}", `200 …"updated":["v"]…`)
		restart()
		r.wait(time.Minute)
		r.expect("GET /v1/views/v/results?follow=false", "", `200 {"query":"v","seq":2,…`)
	})
}

func TestARewriteThatWouldLoseResultsMustBeForced(t *testing.T) {
	eachRestart(t, func(r *viewRig, restart func()) {
		r.sql(`CREATE VIEW v AS SELECT n FROM s; CREATE VIEW brief AS SELECT n FROM s OPTIONS (RETAIN = 30m);
			CREATE VIEW empty AS SELECT n FROM s WHERE n < 0; CREATE VIEW topic AS SELECT n FROM s OPTIONS (OUTPUT_TYPE = TOPIC)`)
		r.push(1)
		r.wait(2 * time.Hour)
		r.push(2)
		restart()
		r.expect("POST /v1/views/v/rebuild", "", `409 {"error":"rewriting the view \"v\" would lose stored results…force=true"}`)
		r.expect("POST /v1/sql", "CREATE OR REPLACE VIEW v AS SELECT n + 1 AS m FROM s", "409 …FORCE…")
		r.expect("PUT /v1/views/v", "{sql: SELECT n FROM s, retain: 90d}", `200 …"updated":["v"]…`)
		r.sql("ALTER VIEW brief REBUILD; ALTER VIEW empty REBUILD; ALTER VIEW topic REBUILD")
		r.gives("brief", "3+2")
		r.gives("topic", "1+1 2+2 3+2")

		r.expect("PUT /v1/streams/s", "{columns: {ts: timestamp, n: double, more: int}, time: ts}", "200 …FAILED…")
		r.catchUp()
		r.push(3)
		restart()
		r.went("v", "CREATED PROCESSING IDLE FAILED")
		r.gives("v", "1+1 2+2")
		r.gives("brief", "4+2 5+3")
		r.expect("POST /v1/views/v/resume", "", "409 …is FAILED…")
		r.expect("POST /v1/views/v/rebuild?force=true", "", "200 …")
		r.catchUp()
		r.sql("ALTER VIEW v REBUILD") // there is nothing more to lose
		r.gives("v", "5+2 6+3")
	})
}

func TestTruncationRewritesViewsAndRestartsTheirReaders(t *testing.T) {
	eachRestart(t, func(r *viewRig, restart func()) {
		const total = "SELECT ISTREAM(sum(n) AS total) FROM s HAVING count(*) > 0"
		r.sql("CREATE VIEW v AS " + total + "; " + total + ` INTO same;
			CREATE VIEW tens AS SELECT total * 10 AS t FROM "v#view#"; SELECT total FROM v INTO reader; ALTER VIEW tens PAUSE`)
		r.push(1)
		r.wait(2 * time.Hour)
		r.expect("POST /v1/streams/s/truncate", "", "200 …")
		r.catchUp()
		r.gives("v", "")
		restart()
		r.push(2)
		r.gives("v", "2+2")
		r.gives("tens", "")
		r.sql("ALTER VIEW tens RESUME")
		r.gives("tens", "1+20")
		r.match("reader", shorten(r.send("GET /v1/queries/reader/results?follow=false", nil)), "200 1+1 2+2")
		r.match("same", shorten(r.send("GET /v1/queries/same/results?follow=false", nil)), "200 1+1 2+3")
		r.expect("GET /v1/views/v/history", "", `200 …"state":"RESTARTED","reason":"the stream \"s\" was truncated"…`)
	})
}

func TestAViewThatIsNotLiveCompletes(t *testing.T) {
	eachRestart(t, func(r *viewRig, restart func()) {
		r.push(1)
		r.expect("POST /v1/streams/s", `{"ts":2,"n":2}`, "200 …") // its instant is still open
		r.edit("CREATE VIEW v AS SELECT n FROM s [ROWS 1] OPTIONS (LIVE = false)")
		r.push(3)
		r.catchUp()
		restart()
		r.push(4)
		r.went("v", "CREATED PROCESSING COMPLETED")
		r.match("following", shorten(r.send("GET /v1/views/v/results?after=0", nil)), "200 1+1 2-1 3+2")
		r.expect("GET /v1/views/v/rows", "", `200 {"rows":[{"n":2}],"seq":3}`)
		r.expect("POST /v1/views/v/pause", "", "409 …is COMPLETED…")
		r.sql("ALTER VIEW v REBUILD")
		r.went("v", "… COMPLETED RESTARTED PROCESSING COMPLETED")
		r.gives("v", "4+1 5-1 6+2 7-2 8+3 9-3 10+4")
	})
}

func TestReadersOfACompletedRelationSeeWhatItEndedWith(t *testing.T) {
	eachRestart(t, func(r *viewRig, restart func()) {
		r.push(1, 2)
		r.sql(`CREATE VIEW base AS SELECT sum(n) AS total FROM s OPTIONS (LIVE = false);
			CREATE VIEW above AS SELECT s.n - b.total AS d FROM s, base b`)
		restart()
		r.push(10)
		r.sql("SELECT total FROM base INTO copy")
		restart()
		r.push(20)
		r.gives("above", "1+-2 2+-1 3+7 4+17")
		r.wait(time.Second)
		r.expect("GET /v1/queries/copy/rows", "", `200 {"rows":[{"total":3}],…`)
		r.sql("ALTER VIEW base REBUILD")
		restart()
		r.push(40)
		r.gives("above", "5+-32 6+-31 7+-23 8+-13 9+7")
		r.wait(time.Second)
		r.expect("GET /v1/queries/copy/rows", "", `200 {"rows":[{"total":33}],…`)
		r.sql("DROP QUERY copy; DROP VIEW above; DROP VIEW base")
		restart()
		r.went("base", "… COMPLETED REMOVED")
	})
}

func TestAPauseWarnsThatReadersGoOn(t *testing.T) {
	r := newViewRig(t)
	r.sql("CREATE VIEW v AS SELECT n FROM s; CREATE VIEW w AS SELECT n FROM v")
	r.expect("POST /v1/sql", "ALTER VIEW v PAUSE", `200 …go on getting its results while it is paused…`)
	r.push(1)
	r.gives("v", "")
	r.gives("w", "1+1")
}

func TestANewQuerySeesAViewAsItStands(t *testing.T) {
	eachRestart(t, func(r *viewRig, restart func()) {
		r.sql("CREATE INPUT STREAM asks (ts timestamp) TIME ts; CREATE VIEW early AS SELECT sum(n) AS total FROM s")
		r.push(1, 2)
		r.sql("CREATE VIEW late AS SELECT max(n) AS top, count(*) AS c FROM s")
		r.wait(2 * time.Hour)
		restart()
		r.sql("SELECT e.total FROM asks, early e INTO first; SELECT l.c FROM asks, late l INTO second")
		r.push(3)
		r.expect("POST /v1/streams/asks", `{"ts":3}`, "200 …")
		r.expect("POST /v1/streams/asks/advance", `{"to":3}`, "200 …")
		r.match("first", shorten(r.send("GET /v1/queries/first/results?follow=false", nil)), "200 1+6")
		r.match("second", shorten(r.send("GET /v1/queries/second/results?follow=false", nil)), "200 1+3")
	})
}

func (r *viewRig) restarts(want string) {
	r.t.Helper()
	names, err := r.machine.RestartViews()
	r.must(err)
	r.match("auto_restart", strings.Join(names, " "), want)
	r.catchUp()
}

func TestAutoRestartRebuildsAtAStartIfThatLosesNothing(t *testing.T) {
	r := newViewRig(t)
	r.sql(`CREATE VIEW v AS SELECT n FROM s OPTIONS (AUTO_RESTART); CREATE VIEW manual AS SELECT n FROM s;
		CREATE VIEW paused AS SELECT n FROM s OPTIONS (AUTO_RESTART); ALTER VIEW paused PAUSE`)
	r.push(1)
	r.restarts("")
	r.crash()
	r.restarts("v")
	r.restarts("")
	r.gives("v", "2+1")
	r.wait(2 * time.Hour)
	r.crash()
	r.restarts("")
	r.push(2)
	r.gives("v", "2+1 3+2")
}

func TestAutoRestartBacksOffAfterAFailure(t *testing.T) {
	eachRestart(t, func(r *viewRig, restart func()) {
		_, err := r.machine.Edit(catalog.ReloadText("rules.yaml", "limits: {instant_results: 2, view_history: 1d}"))
		r.must(err)
		r.sql(`CREATE VIEW v AS SELECT a.n FROM s a, s [NOW] b OPTIONS (AUTO_RESTART = true);
			CREATE VIEW manual AS SELECT a.n FROM s [NOW] a, s [NOW] b`)
		r.push(1)
		r.expect("POST /v1/streams/s", "ts,n\n2,2\n2,2\n", "200 …")
		r.push(3)
		r.expect("GET /v1/views/v", "", `200 …"state":"FAILED"…limits.instant_results…"restart_at":"2026-03-04T12:00:01…`)
		r.expect("GET /v1/views/manual/rows", "", "409 …")
		for i, backOff := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second} {
			restart()
			r.wait(backOff - time.Millisecond)
			r.restarts("")
			r.wait(time.Millisecond)
			r.restarts("v")
			r.went("v", "… IDLE FAILED"+strings.Repeat(" RESTARTED PROCESSING FAILED", i+1))
			r.gives("v", "1+1")
		}
		r.wait(25 * time.Hour)
		r.restarts("v")
		r.push(4)
		r.gives("v", "1+1 2+4")
		r.went("v", "RESTARTED PROCESSING IDLE")
		r.expect("GET /v1/views/manual", "", `200 …"state":"FAILED"…`)
	})
}

func TestTheTableOfViewsIsReadLikeAnyOther(t *testing.T) {
	eachRestart(t, func(r *viewRig, restart func()) {
		r.sql("CREATE VIEW a AS SELECT n FROM s")
		r.sql(`SELECT name || ' ' || state AS line FROM "views#" WHERE last_timestamp IS NOT NULL INTO busy`)
		rows := func(want string) {
			r.t.Helper()
			r.wait(time.Second)
			r.wait(time.Second)
			r.expect("GET /v1/queries/busy/rows", "", `200 {"rows":[`+want+`],…`)
		}
		r.push(1)
		restart()
		rows(`{"line":"a IDLE"}`)
		r.sql("ALTER VIEW a PAUSE; CREATE VIEW b AS SELECT n FROM s OPTIONS (OUTPUT_TYPE = TOPIC)")
		rows(`{"line":"a PAUSED"},{"line":"b IDLE"}`)
		r.sql("DROP VIEW a")
		restart()
		rows(`{"line":"b IDLE"}`)
		r.expect("GET /v1/tables/views%23/rows", "",
			`200 {"rows":[{"name":"b","query":"SELECT n FROM s","output":"topic","state":"IDLE","reason":null,"last_timestamp":"1970-01-01T00:00:01Z"}]}`)
		r.expect("POST /v1/tables/views%23", `{"name":"x"}`, "404 …")
		r.expect("POST /v1/sql", `CREATE TABLE "Views#" (a int)`, "400 …system table…")
	})
}

func TestMistakesAboutViewsAreExplained(t *testing.T) {
	r := newViewRig(t)
	r.sql("CREATE VIEW bars AS SELECT n FROM s; CREATE VIEW topic AS SELECT n FROM s OPTIONS (OUTPUT_TYPE = TOPIC); SELECT n FROM s INTO q")
	for call, want := range map[string]string{
		"POST /v1/views/bras/pause":               `404 …did you mean \"bars\"?…`,
		"POST /v1/views/q/rebuild":                "404 …is a query, not a view…",
		"POST /v1/views/bars/rebuild?force=maybe": "400 …true or false…",
		"POST /v1/views/bars/pause?force=true":    "400 …unknown parameter…",
		"GET /v1/views/bras/history":              "404 …",
		"GET /v1/views/bars/results?from=noon":    "400 …give a timestamp…",
		"GET /v1/views/bars/results?from=2&to=1":  "400 …later than…",
		"GET /v1/views/bars/results?after=1":      "400 …the latest seq…",
		"GET /v1/views/topic/results?from=1":      "400 …stores none…",
	} {
		r.expect(call, "", want)
	}
	r.expect("POST /v1/sql", "ALTER VIEW bars PAUSE;\nALTER VIEW q PAUSE", `404 …is a query, not a view","line":2…`)
	r.went("bars", "CREATED PROCESSING IDLE")
}
