package gateway_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestAPlanOrAPictureIsOnePartitions(t *testing.T) {
	w := newTwins(t)
	w.everywhere("PUT /v1/queries/highs", "sql: SELECT sym, max(price) AS high FROM trades [RANGE 1 MINUTE] GROUP BY sym")
	w.push("trades", symOn(1)+" 00:00 1")
	w.advance("trades", "00:01")
	for _, path := range []string{"/v1/queries/highs/plan", "/v1/eddy"} {
		for parameter, p := range map[string]int{"": 0, "?partition=1": 1, "?partition=2": 2} {
			w.get(path+parameter, fmt.Sprintf(`200 {"partition":%d,`, p)+w.on(w.parts[p], "GET "+path, "")[1:])
		}
		for _, bad := range []string{"3", "-1", "", "one", "1&partition=2"} {
			w.get(path+"?partition="+bad, "400 ", "give one number from 0 to 2")
		}
	}
	const text = "Accept: text/plain"
	says(t, askOf(w.front, "GET /v1/queries/highs/plan?partition=1", "", text),
		"200 On partition 1 of 3:\n\n"+askOf(w.parts[1], "GET /v1/queries/highs/plan", "", text)[4:])
	w.agree("/v1/queries/lows/plan", "/v1/views/highs/plan", "/v1/queries/highs/plan?id=1", "/v1/eddy?after=x")
}

func TestWhyAsksThePartitionOfTheRow(t *testing.T) {
	w := newTwins(t)
	for _, stream := range []string{"trades", "news", "notes"} {
		w.everywhere("PUT /v1/queries/of_"+stream, "sql: SELECT sym, count(*) AS n FROM "+stream+" [RANGE 1 MINUTE] GROUP BY sym")
	}
	w.everywhere("PUT /v1/queries/both", "sql: SELECT t.sym FROM trades [RANGE 1 MINUTE] t JOIN news [RANGE 1 MINUTE] n ON t.sym = n.sym")
	for p := range twinPartitions {
		w.push("trades", symOn(p)+" 00:00 1")
	}
	w.advance("trades", "00:01")
	for p := range twinPartitions {
		row := rowOf(symOn(p) + " 00:02 1")
		got, want := askOf(w.front, "POST /v1/queries/of_trades/why", row), w.on(w.single, "POST /v1/queries/of_trades/why", row)
		results := want[strings.Index(want, `"results":`):strings.Index(want, `"steps":`)]
		says(t, results, `"n":2`)
		says(t, got, fmt.Sprintf(`200 {"partition":%d,`, p), results)
	}
	row := rowOf(symOn(2) + " 00:02 1")
	for call, want := range map[string]string{
		"of_trades/why?partition=2":        `200 {"partition":2,`,
		"of_trades/why?partition=1":        `400 {"error":"partition 2 answers for this row, not 1: leave out partition"}`,
		"of_notes/why":                     `200 {"partition":0,`,
		"of_notes/why?partition=2":         "partition 0 answers",
		"of_news/why?partition=1":          "partition 0 answers",
		"both/why?stream=trades":           `200 {"partition":2,`,
		"both/why?stream=news":             `200 {"partition":0,`,
		"both/why?stream=news&partition=1": `200 {"partition":1,`,
		"both/why":                         "say which the row is for",
	} {
		says(t, askOf(w.front, "POST /v1/queries/"+call, row), want)
	}
	says(t, askOf(w.front, "POST /v1/queries/of_trades/why", row, "Accept: text/plain"), "200 On partition 2 of 3:")
	says(t, askOf(w.front, "POST /v1/queries/of_trades/why", row+row), "400 ", "several rows")
	says(t, askOf(w.front, "POST /v1/queries/of_trades/why", strings.Repeat(" ", 16<<20+1)), "413 ", "send one row")
}
