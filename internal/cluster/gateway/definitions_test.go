package gateway_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
)

func TestDefinitionsStandAsOnOneMachine(t *testing.T) {
	w := newTwins(t)
	w.everywhere("PUT /v1/windows/latest", "{stream: trades, window: PARTITION BY sym ROWS 1}")
	for name, sql := range map[string]string{
		"dear":     "SELECT sym FROM trades WHERE price > 1 AND price < 100",
		"Highs":    "SELECT sym, max(price) AS high FROM trades [RANGE 1 MINUTE] GROUP BY sym",
		"headline": "SELECT count(*) AS n FROM news [RANGE 1 MINUTE]",
		"noted":    "SELECT count(*) AS n FROM notes [RANGE 1 MINUTE]",
		"sectors":  "SELECT sector FROM listings",
	} {
		w.everywhere("PUT /v1/queries/"+name, "sql: "+sql)
	}
	w.everywhere("PUT /v1/views/kept", "sql: SELECT sym FROM trades")
	paths := []string{
		"/v1/streams", "/v1/tables", "/v1/windows", "/v1/queries", "/v1/views", "/v1/streams/trades", "/v1/queries/HIGHS", "/v1/views/kept",
		"/v1/queries?limit=2", "/v1/queries?limit=2&after=headline", "/v1/queries?limit=5", "/v1/queries?name=h*", "/v1/queries?name=none",
		"/v1/queries?limit=0", "/v1/queries?names=x", "/v1/queries/deer", "/v1/views/trades",
		"/v1/streams/trades/rejected", "/v1/streams/news/rejected", "/v1/streams/notes/rejected", "/v1/tables/listings/rejected", "/v1/tables/news/rejected",
		"/v1/tables/listings/rows",
	}
	w.agree(paths...)
	w.everywhere("POST /v1/tables/listings", "sym,sector\nA,oil\nB,gas\n")
	for _, stream := range []string{"trades", "news", "notes"} {
		for p := range twinPartitions {
			w.push(stream, fmt.Sprint(symOn(p), " 00:0", p, " 5"))
		}
		w.advance(stream, "00:30")
		for p := range twinPartitions {
			w.push(stream, symOn(2-p)+" 00:10 7") // late
			w.push(stream, symOn(p)+" 00:40 true")
		}
	}
	w.agree(paths...)
	w.get("/v1/streams/news", `"accepted":6,"late":3,"rejected":3`)
	w.get("/v1/queries/dear", `"results":6`)
}

func TestOnlyTheLatestRejectedRowsAreKept(t *testing.T) {
	w := newTwins(t)
	w.advance("trades", "01:00")
	for n := range 110 {
		w.push("trades", fmt.Sprint("S", n, " 00:00 1"))
	}
	w.push("trades", "S 02:00 true")
	w.agree("/v1/streams/trades/rejected")
}

func TestTheSlowestPartitionSetsTheClock(t *testing.T) {
	w := newTwins(t)
	w.everywhere("PUT /v1/queries/both", "sql: SELECT t.sym FROM trades [RANGE 1 MINUTE] t JOIN news [RANGE 1 MINUTE] n ON t.sym = n.sym")
	advance := func(p int, to string) {
		w.on(w.parts[p], "POST /v1/streams/trades/advance", `{"to":"2026-03-04T10:`+to+`Z"}`)
	}
	w.advance("news", "00:20")
	advance(1, "00:30")
	w.get("/v1/streams/trades", `"watermark":"2026-03-04T10:00:30`)
	w.get("/v1/queries/both", `"clock":"2026-03-04T10:00:20Z","held_by":"news"`)
	advance(0, "00:10.5")
	advance(2, "00:10") // which as text is the greater
	w.get("/v1/queries/both", `"clock":"2026-03-04T10:00:10Z","held_by":"trades"`)
	says(t, w.on(w.front, "GET /v1/streams/trades", ""), strings.SplitAfter(w.on(w.parts[2], "GET /v1/streams/trades", ""), "watermark")[1])
}

func TestADefinitionThatHasReachedOnlySomePartitions(t *testing.T) {
	w := newTwins(t)
	for i, name := range []string{"a", "B", "c", "D", "e", "F", "g"} {
		w.on(w.parts[(i+1)%twinPartitions], "PUT /v1/queries/"+name, "sql: SELECT sym FROM trades")
	}
	w.on(w.parts[0], "PUT /v1/queries/a", "sql: SELECT sym FROM trades WHERE sym = :sym")
	w.get("/v1/queries/b", `200 {"name":"B"`)
	for size := 1; size <= 8; size++ {
		names := ""
		for _, entry := range w.pages(w.front, "/v1/queries?", size) {
			var q struct{ Name string }
			_ = json.Unmarshal([]byte(entry), &q)
			names += q.Name
		}
		if names != "aBcDeFg" {
			t.Errorf("pages of %d give %s", size, names)
		}
	}
	w.get("/v1/queries/a/params?state=fired", `200 {"params":[]}`)
}

func TestCatchingUpAnywhereIsCatchingUp(t *testing.T) {
	w := newTwins(t)
	for p := range twinPartitions {
		w.push("trades", symOn(p)+" 00:00 1")
	}
	for _, m := range w.machines {
		for kind, from := range map[string]string{"query": "from: earliest, ", "view": ""} {
			edit := catalog.Edit{Verb: catalog.Put, Kind: kind, Name: "old_" + kind, Text: []byte("{" + from + "sql: SELECT sym FROM trades}")}
			if _, err := m.Edit(edit); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, p := range []int{0, 2, 1} {
		w.get("/v1/queries/old_query", `"state":"catching_up"`)
		w.get("/v1/views/old_view", `"state":"PROCESSING"`)
		if err := w.machines[p].CatchUp(t.Context(), "old_query", "old_view"); err != nil {
			t.Fatal(err)
		}
	}
	w.get("/v1/queries/old_query", `"state":"running"`, `"results":3`)
	w.get("/v1/views/old_view", `"state":"IDLE"`, `"results":3`)
}

func TestAFailureOnOnePartitionIsTheQuerys(t *testing.T) {
	w := newTwins(t)
	const sql = "sql: SELECT sym, count(*) AS n FROM trades [RANGE 1 HOUR] GROUP BY sym"
	w.everywhere("PUT /v1/queries/counts", sql)
	w.everywhere("PUT /v1/views/counted", sql)
	w.overwhelm(1)
	w.get("/v1/queries/counts", `"state":"failed"`, `"reason":"partition 1: `, "instant_results")
	w.get("/v1/views", `"state":"FAILED"`, `"reason":"partition 1: `, "instant_results")
	w.get("/v1/views/counted/history", `"state":"CREATED","partition":0}`, `"state":"CREATED","partition":2}`, `"state":"FAILED"`, `"partition":1}]}`)
}

// overwhelm gives one partition more keys in an instant than instant_results allows.
func (w *twins) overwhelm(p int) {
	for n, pushed := 0, 0; pushed <= twinResults; n++ {
		if sym := fmt.Sprint("K", n); ownerOf(sym) == p {
			w.push("trades", sym+" 01:00 1")
			pushed++
		}
	}
	w.advance("trades", "01:01")
}

func TestAViewIsControlledThroughOnePartition(t *testing.T) {
	w := newTwins(t)
	w.everywhere("PUT /v1/views/kept", "sql: SELECT sym FROM trades")
	// The nearest one passes an action on, as a server with a Writer does.
	w.front, _ = frontOf(t, w.parts[0], w.parts[1], http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			askOf(w.parts[0], "POST "+r.RequestURI, "")
			askOf(w.parts[1], "POST "+r.RequestURI, "")
		}
		w.parts[2].ServeHTTP(out, r)
	}))
	act := func(action string, pieces ...string) {
		t.Helper()
		w.clock.Add(int64(time.Second))
		got := askOf(w.front, "POST /v1/views/"+action, "")
		if want := askOf(w.single, "POST /v1/views/"+action, ""); asIfAlone(got) != want {
			t.Errorf("%s\ncluster: %s\n single: %s", action, got, want)
		}
		says(t, got, pieces...)
	}
	act("kept/pause", `"state":"PAUSED"`)
	for p := range twinPartitions {
		w.push("trades", fmt.Sprint(symOn(p), " 00:0", p, " 5"))
	}
	w.get("/v1/views/kept", `"withheld":3`)
	act("kept/resume", `"state":"IDLE"`, `"results":3`, `"last_timestamp":"2026-03-04T10:00:02Z","withheld":0`)
	act("kept/rebuild?force=maybe", "400 ")
	act("kept/rebuild", "200 ")
	act("kelp/pause", "404 ", "no view named")
	w.agree("/v1/views/kelp/history", "/v1/views/kept/history?from=noon")
}

func TestAReadNeedsEveryPartition(t *testing.T) {
	w := newTwins(t)
	w.peers[1].Close()
	for _, path := range []string{"/v1/streams", "/v1/streams/trades", "/v1/alerts", "/v1/sinks", "/v1/streams/trades/rejected", "/v1/eddy?partition=1"} {
		w.get(path, "503 ", "partition 1")
	}
	w.get("/v1/backup", "409 ", "JetStream", "nats account backup")
}

func TestAlertsAreThoseOfOneMachine(t *testing.T) {
	w := newTwins(t)
	for _, stream := range []string{"trades", "news"} {
		w.everywhere("PUT /v1/queries/low_"+stream,
			"{sql: 'SELECT sym, price FROM "+stream+" [PARTITION BY sym ROWS 1] WHERE price < 15', alert: {by: [sym], for: 5s}}")
		for n := range 9 {
			w.push(stream, fmt.Sprint("S", n, " 00:0", n, " 1"))
		}
		w.advance(stream, "00:09")
	}
	w.agree("/v1/alerts", "/v1/alerts?state=pending", "/v1/alerts?query=*news", "/v1/alerts?limit=10", "/v1/alerts?state=odd", "/v1/alerts?query=none")
	got := askOf(w.front, "GET /v1/alerts?limit=2&query=low_trades", "")
	if says(t, got, `"pending":4,"firing":5}`); strings.Count(got, `"state":"firing"`) != 2 || strings.Count(got, `"state":"pending"`) != 2 {
		t.Errorf("a limit of 2 gives %s", got)
	}
}
