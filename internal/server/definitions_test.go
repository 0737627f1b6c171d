package server_test

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/server/access"
	"github.com/eddyq/eddyq/internal/server/results"
)

const (
	unchanged = `200 {"created":[],"replaced":[],"updated":[],"deleted":[]}`
	ticks     = `{columns: {ts: timestamp, k: string, n: int}, time: ts}`
)

// tick sends rows such as "a,1" at a second past 10:00, and closes that instant.
func (r *rig) tick(second int, rows ...string) {
	r.t.Helper()
	at, body := fmt.Sprintf("2026-03-04T10:00:%02dZ", second), "ts,k,n\n"
	for _, row := range rows {
		body += at + "," + row + "\n"
	}
	r.expect("POST /v1/streams/s", body, "200 …")
	r.expect("POST /v1/streams/s/advance", `{"to":"`+at+`"}`, "200 …")
}

func newTickRig(t *testing.T) *rig {
	r := newRig(t, results.Limits{})
	r.expect("PUT /v1/streams/s", ticks, `200 {"created":["s"],…`)
	return r
}

func TestReplacingARelationGivesTheDifference(t *testing.T) {
	r := newTickRig(t)
	r.expect("PUT /v1/queries/q", `{"sql": "SELECT k FROM s [ROWS 5]"}`, `200 {"created":["q"],…has no idle…`)
	r.expect("PUT /v1/queries/other", `sql: SELECT ISTREAM(sum(n) AS total) FROM s [ROWS 5]`, "200 …")
	follower := bufio.NewScanner(r.follow("/v1/queries/q/results"))
	next := func(want string) {
		t.Helper()
		follower.Scan()
		r.match("the follower", follower.Text(), want)
	}
	r.tick(1, "a,1")
	next(`…"seq":1,…"op":"+","row":{"k":"a"}}`)

	r.expect("PUT /v1/queries/Q", "name: q\nsql: SELECT k FROM s [ROWS 5]\n", unchanged)
	r.expect("PUT /v1/queries/q", r.send("GET /v1/queries/q", nil)[4:], unchanged)
	r.expect("PUT /v1/queries/q", "sql: SELECT k FROM s [ROWS 5]\ndescription: Keys.", `200 …"updated":["q"]…`)
	r.expect("PUT /v1/queries/q", "sql: SELECT kk FROM s", `400 {"error":"body:1:13: …"line":1,"column":13}`)
	r.expect("GET /v1/queries/q", "", `200 {"name":"q","sql":"SELECT k FROM s [ROWS 5]","description":"Keys.","state":"running","status":{"origin":"http",`+
		`"read_by":0,"gives":"relation","columns":[{"name":"k","type":"string"}],"results":1,"clock":"2026-03-04T10:00:01Z","held_by":"s","streams":["s"]}}`)

	r.expect("PUT /v1/queries/q", "sql: SELECT n FROM s [ROWS 5]", `200 {"created":[],"replaced":["q"],…`)
	next(`…"seq":2,…"op":"-","row":{"k":"a"}}`)
	r.tick(2, "b,2")
	next(`…"seq":3,…"op":"+","row":{"n":2}}`)
	r.expect("GET /v1/queries/q/rows", "", `200 {"rows":[{"n":2}],"seq":3}`)
	r.expect("GET /v1/queries/other/results?follow=false", "", `200 …{"total":1}…{"total":3}}`)

	r.expect("DELETE /v1/queries/q", "", `200 …"deleted":["q"]}`)
	if follower.Scan() {
		t.Errorf("after the deletion came %s", follower.Text())
	}
	r.expect("PUT /v1/queries/q", "sql: SELECT n FROM s", "200 …")
	r.tick(3, "c,3")
	r.expect("GET /v1/queries/q/results?follow=false", "", `200 {"query":"q","seq":1,…{"n":3}}`)
}

func TestAlertsResolveWhenTheyGo(t *testing.T) {
	r := newTickRig(t)
	const alert = "alert: {by: [k]}\nsql: SELECT k FROM s [ROWS 5] WHERE n "
	r.expect("PUT /v1/queries/hot", alert+"> :level\nparams: [{id: a, level: 0}]", "200 …")
	r.expect("POST /v1/queries/hot/params", "id,level,who\nb,1,bo\nc,2,cy\n", "200 …")
	r.tick(1, "x,5")
	r.expect("DELETE /v1/queries/hot/params/c", "", "200 …")
	r.expect("GET /v1/queries/hot/results?follow=false&after=3", "", `200 {"query":"hot","id":"c","tags":{"who":"cy"},"seq":4,…"op":"-","row":{"k":"x"}}`)

	// The listed instance makes way for the new list, and the posted one is carried over.
	r.expect("PUT /v1/queries/hot", alert+"> :limit", `409 …instances that do not fit…`)
	r.expect("PUT /v1/queries/hot", alert+"< :level\nparams: [{id: d, level: -1}]", `200 …"replaced":["hot"]…`)
	r.expect("GET /v1/alerts", "", `200 {"alerts":[]}`)
	r.tick(2, "y,0")
	r.expect("GET /v1/queries/hot/results?follow=false&after=4", "", `200 …"op":"-"…"op":"-"…"id":"b","tags":{"who":"bo"},"seq":7,…"op":"+","row":{"k":"y"}}`)
	r.expect("GET /v1/queries/hot", "", `200 …"params":["level"],"instances":{"running":2,"retired":0,"failed":0}…`)
	r.expect("GET /v1/queries/hot/params/a", "", "404 …")
}

func TestReadersCountAsReplaced(t *testing.T) {
	r := newTickRig(t)
	r.expect("POST /v1/sql", `CREATE MATERIALIZED WINDOW w AS s [ROWS 2]; SELECT k, n FROM s WHERE n > 1 INTO big;
		CREATE VIEW last AS SELECT n FROM big [ROWS 1]; SELECT n FROM w INTO held`, `200 {"created":["big","held","last","w"],…`)
	r.tick(1, "a,2")
	r.expect("DELETE /v1/queries/big", "", `409 {"error":"the query \"big\" is read by \"last\": remove its readers first"}`)
	r.expect("DELETE /v1/streams/s", "", `409 …is read by…`)
	r.expect("DELETE /v1/windows/w", "", `409 …is read by \"held\"…`)
	r.expect("PUT /v1/queries/big", "sql: SELECT k FROM s", `409 {"error":"this would break the view \"last\"…`)
	r.expect("PUT /v1/streams/s", "{columns: {k: string}}", `409 {"error":"this would break…`)
	r.expect("PUT /v1/streams/s", "{columns: {ts: timestamp, k: string, n: int}, time: ts, nulls: [none]}", `200 …"replaced":[],"updated":["s"]…`)
	r.expect("POST /v1/sql", "CREATE INDEX i ON w (n)", `200 …"replaced":[],"updated":["w"]…`)
	r.expect("GET /v1/views/last/rows", "", `200 {"rows":[{"n":2}],"seq":1}`)

	r.expect("PUT /v1/queries/big", "sql: SELECT n FROM s WHERE n > 5", `200 …"replaced":["big","last"]…`)
	r.tick(2, "b,3")
	r.expect("GET /v1/views/last/rows", "", `200 {"rows":[],"seq":2}`)
	r.expect("PUT /v1/streams/s", "{columns: {n: double, ts: timestamp}, time: ts}", `200 …"replaced":["s","w","big","held","last"]…`)
	r.expect("GET /v1/windows/w", "", `200 …CREATE INDEX i ON w…`)
	r.tick(3, "c,6.5")
	r.expect("GET /v1/views/last/rows", "", `200 {"rows":[{"n":6.5}],"seq":3}`)
	r.expect("GET /v1/queries/held/rows", "", `200 {"rows":[{"n":6.5}],"seq":5}`)

	r.expect("POST /v1/sql", "DROP STREAM s; DROP VIEW last; DROP QUERY big; DROP QUERY nothing", `404 …"line":1…`)
	r.expect("POST /v1/sql", "DROP STREAM s; DROP VIEW last; DROP QUERY big; DROP QUERY held; DROP WINDOW w; DROP TABLE IF EXISTS t",
		`200 …"deleted":["s","last","big","held","w"]}`)
	r.expect("POST /v1/streams/s", "n\n1\n", "404 …")
}

func TestChangesThatAreRefused(t *testing.T) {
	r := newTickRig(t)
	for _, c := range [][3]string{
		{"PUT /v1/queries/prices", "sql: SELECT price FROM trades", `409 …is defined at rules.yaml:11:12: change it there, and reload…`},
		{"DELETE /v1/tables/listings", "", "409 …is defined at rules.yaml…"},
		{"POST /v1/sql", "DROP WINDOW latest", "409 …is defined at rules.yaml…"},
		{"POST /v1/sql", "CREATE INDEX i ON latest (a)", "409 …is defined at rules.yaml…"},
		{"PUT /v1/queries/s", "sql: SELECT price FROM trades", `409 …\"s\" is a stream already…`},
		{"POST /v1/sql", "CREATE INPUT STREAM s (n int)", "409 …exists already…"},
		{"PUT /v1/tables/t", "{columns: {n: int}, file: rig_test.go}", "400 …a request cannot name the file…"},
		{"PUT /v1/queries/q", "{sql: 'SELECT n FROM s WHERE n > :x', params: rig_test.go}", "400 …a request cannot name the file…"},
		{"PUT /v1/streams/t", "{columns: {n: int}, source: {file: rig_test.go}}", "400 …source…"},
		{"PUT /v1/queries/q", "{name: p, sql: SELECT n FROM s}", `400 …the name is \"p\" here…`},
		{"PUT /v1/queries/q", "", "400 …the definition is empty…"},
		{"PUT /v1/queries/q", "sql: " + strings.Repeat(" ", 1<<20), "413 …request_size…"},
		{"POST /v1/sql", " -- nothing", "400 …there is no statement…"},
		{"POST /v1/sql", "CREATE TABLE t (n int);\nSELECT m FROM s INTO q", `400 …"line":2,"column":8}`},
		{"POST /v1/sql", "SELECT m FROM s", `400 …"line":1,"column":8}`},
		{"GET /v1/tables/t", "", "404 …"},
		{"DELETE /v1/queries/price", "", `404 …did you mean \"prices\"?"}`},
		{"DELETE /v1/tables/s", "", "404 …is a stream, not a table…"},
		{"GET /v1/queries?nme=a", "", `400 …did you mean \"name\"?"}`},
	} {
		r.expect(c[0], c[1], c[2])
	}
}

func TestListsHavePages(t *testing.T) {
	r := newRig(t, results.Limits{})
	r.expect("GET /v1/queries?limit=2", "", `200 {"queries":[{"name":"alert",…{"name":"numbers",…}}],"next":"numbers"}`)
	r.expect("GET /v1/queries?limit=2&after=numbers", "", `200 {"queries":[{"name":"prices",…{"name":"sectors",…}}]}`)
	r.expect("GET /v1/streams?name=L*", "", `200 {"streams":[{"name":"loose",…"on_error":"skip"…}}]}`)
	r.expect("GET /v1/views", "", `200 {"views":[]}`)
}

func TestOnlySelectChangesNothing(t *testing.T) {
	r := newTickRig(t)
	for _, text := range []string{"SELECT n FROM s INTO q", "DROP STREAM s", "SELECT n FROM s; DROP STREAM s", ""} {
		r.expect("POST /v1/sql?only=select", text, "400 …expected one SELECT with no INTO…")
	}
	r.expect("POST /v1/sql?only=selects", "DROP STREAM s", "400 …only cannot be…")
	r.expect("POST /v1/sql?onyl=select", "DROP STREAM s", "400 …unknown parameter…")
	r.expect("GET /v1/streams/s", "", "200 …")
	r.expect("GET /v1/queries/q", "", "404 …")
}

func TestASelectEndsWithWhatItReads(t *testing.T) {
	r := newTickRig(t)
	response, err := r.start("POST /v1/sql", strings.NewReader("SELECT n FROM s;"))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	r.tick(1, "a,7")
	r.expect("DELETE /v1/streams/s", "", "200 …")
	text, _ := io.ReadAll(response.Body)
	r.match("the SELECT", string(text), `…"row":{"n":7}…{"error":"the SELECT has ended: it reads \"s\"…`)
}

func TestStatementsNeedAnAdmin(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tokens")
	text := fmt.Sprintf("reader read sha256:%x\nroot admin sha256:%x\n", sha256.Sum256([]byte("r")), sha256.Sum256([]byte("a")))
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	tokens, err := access.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	r := newRig(t, results.Limits{}, func(o *server.Options) { o.Tokens = tokens })
	r.expect("POST /v1/sql", "SELECT m FROM loose", "400 …", "Authorization: Bearer r")
	r.expect("POST /v1/sql", "SELECT n FROM loose INTO q", "403 …needs the role admin…", "Authorization: Bearer r")
	r.expect("POST /v1/sql", "SELECT n FROM loose INTO q", `200 {"created":["q"]…`, "Authorization: Bearer a")
}

func TestChangesDisturbNoOtherQuery(t *testing.T) {
	r := newRig(t, results.Limits{})
	r.expect("PUT /v1/queries/count", "sql: SELECT count(*) AS c FROM loose [ROWS 1000]", "200 …")
	const rounds = 40
	var clients sync.WaitGroup
	for client := range 3 {
		clients.Go(func() {
			path := fmt.Sprint("/v1/queries/q", client)
			for i := range rounds {
				r.expect("PUT "+path, fmt.Sprintf("sql: SELECT count(*) + %d AS c FROM loose [ROWS 1000] WHERE n > :level", i), "200 …")
				r.expect("POST "+path+"/params", fmt.Sprintf("id,level\ni%d,0\n", i), "200 …")
				r.expect("POST /v1/streams/loose", "n\n1\n", "200 …")
				r.expect("POST /v1/sql", "SELECT c, missing FROM count", "400 …")
				r.expect("GET /v1/queries", "", "200 …")
				if i%5 == 0 {
					r.expect("DELETE "+path, "", "200 …")
				}
			}
		})
	}
	clients.Wait()
	r.expect("GET /v1/queries/count/rows", "", fmt.Sprintf(`200 {"rows":[{"c":%d}],…`, 3*rounds))
}
