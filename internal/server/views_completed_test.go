package server_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
)

func (r *viewRig) queryGives(query, want string) {
	r.t.Helper()
	r.match(query, shorten(r.send("GET /v1/queries/"+query+"/results?follow=false", nil)), strings.TrimSpace("200 "+want))
}

func (r *viewRig) putQuery(name, from, sql string) {
	r.t.Helper()
	r.expect("PUT /v1/queries/"+name, fmt.Sprintf(`{"from":%q,"sql":%q}`, from, sql), "20…")
	r.catchUp()
}

func TestACompletedStreamIsHistoryToItsReaders(t *testing.T) {
	eachRestart(t, func(r *viewRig, restart func()) {
		r.push(1, 2, 3)
		r.sql("CREATE VIEW past AS SELECT 10 * n AS n FROM s OPTIONS (LIVE = false); CREATE VIEW first AS SELECT n FROM past")
		r.push(4)
		r.wait(2 * time.Hour) // s retains none of it now
		restart()
		r.edit("CREATE VIEW later AS SELECT ISTREAM(sum(n) AS total) FROM past")
		restart()
		r.putQuery("earliest", "earliest", "SELECT n FROM past")
		r.putQuery("since", "1970-01-01T00:00:02Z", "SELECT n FROM past")
		r.putQuery("warm", "warm", "SELECT sum(n) FROM past")
		r.expect("POST /v1/sql", "SELECT n FROM past INTO now", "200 …a query that starts now gets no rows from it…")
		r.putQuery("indirect", "earliest", "SELECT n + 1 FROM now")
		restart()
		r.push(5)
		r.wait(time.Second)
		r.gives("first", "1+10 2+20 3+30")
		r.gives("later", "1+10 2+30 3+60")
		r.queryGives("earliest", "1+10 2+20 3+30")
		r.queryGives("since", "1+20 2+30")
		r.expect("GET /v1/queries/warm/rows", "", `200 {"rows":[{"sum(n)":60}],…`)
		r.queryGives("now", "")
		r.expect("GET /v1/queries/indirect/results?follow=false", "", `200 …:11}…:21}…:31}}…`)
		r.sql("DROP QUERY indirect; DROP QUERY now; DROP QUERY warm; DROP QUERY since; DROP QUERY earliest; DROP VIEW later; DROP VIEW first; DROP VIEW past")
		restart()
		r.went("past", "… COMPLETED REMOVED")
	})
}

func TestACompletedStreamHoldsNoClockBack(t *testing.T) {
	eachRestart(t, func(r *viewRig, restart func()) {
		r.push(1, 2)
		const join = "SELECT count(p.n) AS c FROM s LEFT JOIN past [RANGE 5s] p ON true"
		r.sql("CREATE VIEW past AS SELECT n FROM s OPTIONS (LIVE = false); CREATE VIEW whole AS " + join + " ; " + join + " INTO fresh")
		for _, n := range []int{3, 6, 7, 8, 20, 21} {
			restart()
			r.push(n)
			r.wait(time.Second)
			r.catchUp()
		}
		r.gives("whole", "1+1 2+2 3+2 4+1 5+0 6+0 7+0 8+0")
		r.queryGives("fresh", "1+0 2+0 3+0 4+0 5+0 6+0")
		if apart := r.machine.Stats().Apart; apart != 1 {
			t.Errorf("%d queries are in cohorts, want only the completed view", apart)
		}
	})
}

func TestTimeGoesOnAfterACompletedStreamUnlessItsReaderCompletesToo(t *testing.T) {
	eachRestart(t, func(r *viewRig, restart func()) {
		r.push(1, 2, 3, 4, 5)
		r.sql(`CREATE VIEW bars AS SELECT sum(n) AS n FROM s OVER TIME(2s) OPTIONS (LIVE = false);
			CREATE VIEW rolled AS SELECT sum(n) AS n FROM bars OVER TIME(4s);
			CREATE VIEW open AS SELECT count(*) AS c FROM bars [RANGE 3s];
			CREATE VIEW closed AS SELECT count(*) AS c FROM bars [RANGE 3s] OPTIONS (LIVE = false)`)
		restart()
		r.gives("bars", "1+1 2+5 3+9")
		r.gives("rolled", "1+6 2+9") // the bar that ends at 4s is in the period that ends then
		r.expect("GET /v1/views/open/rows", "", `200 {"rows":[{"c":0}],…`)
		r.expect("GET /v1/views/closed/rows", "", `200 {"rows":[{"c":2}],…`)
	})
}

func TestAReaderGetsACompletedStreamExactlyAndInOrder(t *testing.T) {
	eachRestart(t, func(r *viewRig, restart func()) {
		r.sql("CREATE INPUT STREAM kinds (ts timestamp, d double, s string, b bool, i interval, j json, a string[]) TIME ts")
		r.expect("POST /v1/streams/kinds", `{"ts":3,"d":0.1,"s":"a\nb","b":true,"i":1.000000001,"j":{"k":
			[1, null]},"a":["",null]} {"ts":1,"s":""} {"ts":3,"d":-1e300} {"ts":2}`, "200 …")
		r.sql(`CREATE VIEW past AS SELECT *, d * 3 FROM kinds OPTIONS (LIVE = false)`)
		restart()
		r.edit("CREATE VIEW copy AS SELECT * FROM past")
		for more := true; more; restart() { // a row at a time
			var err error
			more, err = r.machine.Step(1)
			r.must(err)
		}
		tails := func(view string) []string {
			return regexp.MustCompile(`,"ts":.*`).FindAllString(r.send("GET /v1/views/"+view+"/results?follow=false", nil), -1)
		}
		past := tails("past")
		r.match("the copy", fmt.Sprint(tails("copy")), fmt.Sprint([]string{past[1], past[3], past[0], past[2]}))
	})
}

func TestReadersFollowTheRewriteOfACompletedStream(t *testing.T) {
	eachRestart(t, func(r *viewRig, restart func()) {
		r.push(1)
		r.sql("CREATE VIEW past AS SELECT n FROM s OPTIONS (LIVE = false); CREATE VIEW copy AS SELECT n FROM past")
		r.push(2)
		r.edit("ALTER VIEW past REBUILD")
		restart()
		r.gives("copy", "1+1")
		r.catchUp()
		r.gives("copy", "2+1 3+2")
		r.sql("TRUNCATE s")
		restart()
		r.gives("copy", "")
	})
}

func TestACompletedStreamsRetainIsTheHistoryOfItsReaders(t *testing.T) {
	eachRestart(t, func(r *viewRig, restart func()) {
		r.push(1, 2)
		r.sql("CREATE VIEW past AS SELECT n FROM s OPTIONS (LIVE = false, RETAIN = '1m')")
		r.must(r.machine.Checkpoint())
		r.edit("CREATE VIEW early AS SELECT n FROM past")
		r.wait(2 * time.Minute)
		r.must(r.machine.SweepViews())
		r.catchUp()
		r.must(r.machine.SweepViews())
		r.must(r.store.Sync())
		restart()
		r.sql("CREATE VIEW late AS SELECT n FROM past")
		r.gives("early", "1+1 2+2")
		r.gives("late", "")
		r.expect("POST /v1/views/early/rebuild", "", `409 …would lose stored results, as the stream \"past\"…`)
	})
}

func TestACompletedTopicCannotBeRead(t *testing.T) {
	r := newViewRig(t)
	r.sql("CREATE VIEW past AS SELECT n FROM s OPTIONS (LIVE = false, OUTPUT_TYPE = 'topic')")
	r.expect("POST /v1/sql", "SELECT n FROM past INTO copy", `400 …has no stored results to read, and none to come…`)
}

func TestACompletedViewWaitsForNoStream(t *testing.T) {
	r := newViewRig(t)
	r.expect("POST /v1/sql", "CREATE VIEW past AS SELECT ISTREAM(count(*)) FROM s OPTIONS (LIVE = false)",
		`200 {"created":["past"],"replaced":[],"updated":[],"deleted":[]}`)
	r.expect("GET /v1/views/past", "", `200 …"clock":null,"streams":["s"],"since"…`)
	r.expect("GET /v1/views/past/rows", "", `4…read GET /v1/views/past/results…`)
}
