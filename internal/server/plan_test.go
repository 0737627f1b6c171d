package server_test

import (
	"testing"

	"github.com/eddyq/eddyq/internal/server/results"
)

func TestPlans(t *testing.T) {
	r := newRig(t, results.Limits{})
	r.expect("GET /v1/queries/alert/plan?id=u2", "",
		`200 {"query":"alert","id":"u2","unindexed":false,"outline":[{"kind":"query","label":"alert",…"label":"filter price > 10",…`)
	r.expect("GET /v1/queries/alert/plan?id=u3", "", `404 …has no instance with the id \"u3\"…`)
	r.expect("GET /v1/queries/prices/plan?id=u1", "", `400 …has no :parameters…`)
	r.expect("GET /v1/queries/alerts/plan", "", `404 …did you mean \"alert\"?…`)
	r.expect("GET /v1/views/alert/plan", "", `404 …is a query, not a view…`)

	r.expect("PUT /v1/views/recent", `{sql: "SELECT sym, avg(price) FROM trades [RANGE 1m] GROUP BY sym"}`, "200 …")
	r.expect("POST /v1/tables/listings", "sym,sector\nA,x\nB,y\nA,z", "200 …")
	r.expect("POST /v1/streams/trades", "ts,sym,price\n0,A,1\n30,A,2\n40,B,3\n70,A,4", "200 …")
	r.expect("GET /v1/views/recent/plan", "", "200 recent…trades [RANGE 1m]…; 2 rows now\n…lateness of trades…; 1 row now", "Accept: text/plain")
	r.expect("GET /v1/queries/sectors/plan", "", `200 …"label":"listings","detail":"a row for each sym; 2 rows now",…"held":2,…`)

	r.expect("PUT /v1/queries/first", `{sql: "SELECT n FROM loose", once: true}`, "200 …")
	r.expect("POST /v1/streams/loose", "n\n1", "200 …")
	r.expect("GET /v1/queries/first/plan", "", "200 first  it has retired…", "Accept: text/plain")
}
