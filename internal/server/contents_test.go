package server_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"

	"github.com/eddyq/eddyq/internal/server/results"
)

const relations = `
streams: {heat: {columns: {ts: timestamp, room: string, c: int}, time: ts}}
windows: {newest: {stream: heat, window: ROWS 1}}
views: [{name: peak, sql: "SELECT max(c) AS c FROM heat [ROWS 5]"}]
queries:
  - {name: rooms, sql: "SELECT room, c FROM heat [PARTITION BY room ROWS 1]"}
  - name: hot
    sql: SELECT room FROM heat [PARTITION BY room ROWS 1] WHERE c > :level
    alert: {for: 10s}
    params: [{id: low, level: 20, team: red}, {id: high, level: 35}]
`

func TestRowsAndAlertsTellWhatHoldsNow(t *testing.T) {
	r := newRig(t, results.Limits{})
	r.addRules(relations)
	r.expect("GET /v1/queries/rooms/rows", "", `200 {"rows":[],"seq":0}`)
	r.expect("POST /v1/tables/listings", "sym,sector\nA,old\nA,new", "200 …")
	r.expect("POST /v1/streams/heat", "ts,room,c\n1,hall,30\n15,hall,40\n16,attic,0", "200 …")
	const firing = `{"query":"hot","id":"low","tags":{"team":"red"},"state":"firing",` +
		`"since":"1970-01-01T00:00:01Z","due":"1970-01-01T00:00:11Z","row":{"room":"hall"}}`
	const pending = `{"query":"hot","id":"high","state":"pending",` +
		`"since":"1970-01-01T00:00:15Z","due":"1970-01-01T00:00:25Z","row":{"room":"hall"}}`
	for _, c := range [][2]string{
		{"queries/Rooms/rows", `200 {"rows":[{"room":"hall","c":40}],"seq":3}`},
		{"queries/hot/rows", `200 {"rows":[{"_id":"low","_tags":{"team":"red"},"room":"hall"}],"seq":1}`},
		{"queries/hot/rows?id=high", `200 {"rows":[],"seq":1}`},
		{"views/peak/rows", `200 {"rows":[{"c":40}],"seq":…`},
		{"views/peak/results?follow=false", `200 {"query":"peak",…{"c":40}}`},
		{"tables/listings/rows", `200 {"rows":[{"sym":"A","sector":"new"}]}`},
		{"windows/newest/rows", `200 {"rows":[{"ts":"1970-01-01T00:00:15Z","room":"hall","c":40}]}`},
		{"queries/prices/rows", `400 …are a stream…/v1/queries/prices/results?follow=false"}`},
		{"queries/rooms/rows?id=x", `400 …has no :parameters"}`},
		{"views/rooms/rows", `404 …not a view…`},
		{"tables/heat/rows", `404 …not a table…`},
		{"windows/latst/rows", `404 …no window named \"latst\"…`},
		{"alerts", `200 {"alerts":[` + firing + "," + pending + `]}`},
		{"alerts?state=pending&query=h*", `200 {"alerts":[` + pending + `]}`},
		{"alerts?tag.team=red", `200 {"alerts":[` + firing + `]}`},
		{"alerts?limit=1&id=high", `200 {"alerts":[` + pending + `],"pending":1,"firing":0}`},
		{"alerts?search=hig", `200 {"alerts":[` + pending + `]}`},
		{"alerts?search=nobody", `200 {"alerts":[]}`},
		{"alerts?query=rooms", `200 {"alerts":[]}`},
		{"alerts?state=on", `400 …pending or firing"}`},
	} {
		r.expect("GET /v1/"+c[0], "", c[1])
	}
}

func TestRowsAreTheSumOfTheResultsUpToTheirSeq(t *testing.T) {
	r := newRig(t, results.Limits{})
	r.addRules(relations)
	var writing sync.WaitGroup
	writing.Go(func() {
		for i := range 100 {
			r.expect("POST /v1/streams/heat", fmt.Sprintf("ts,room,c\n%d,r%d,%[1]d", i, i%7), "200 …")
		}
	})
	get := func(path string) string { return strings.TrimPrefix(r.send("GET /v1/queries/rooms/"+path, nil), "200") }
	snapshots := make([]struct {
		Rows []json.RawMessage
		Seq  int
	}, 100)
	for i := range snapshots {
		if err := json.Unmarshal([]byte(get("rows")), &snapshots[i]); err != nil {
			t.Error(err)
		}
	}
	writing.Wait()
	sums := []map[string]bool{{}}
	for line := range strings.Lines(get("results?follow=false")) {
		var result struct {
			Op  string
			Row json.RawMessage
		}
		if err := json.Unmarshal([]byte(line), &result); err != nil {
			t.Fatal(err)
		}
		sum := maps.Clone(sums[len(sums)-1])
		if sum[string(result.Row)] = true; result.Op == "-" {
			delete(sum, string(result.Row))
		}
		sums = append(sums, sum)
	}
	for _, s := range snapshots {
		got := map[string]bool{}
		for _, row := range s.Rows {
			got[string(row)] = true
		}
		if !maps.Equal(got, sums[s.Seq]) {
			t.Fatalf("at seq %d the rows were %v, and the results add up to %v", s.Seq, got, sums[s.Seq])
		}
	}
}

func TestALimitCutsRowsAndAlertsShortAndCountsTheRest(t *testing.T) {
	r := newRig(t, results.Limits{})
	r.addRules(relations)
	r.expect("POST /v1/tables/listings", "sym,sector\nA,a\nB,b\nC,c", "200 …")
	r.expect("POST /v1/streams/heat", "ts,room,c\n1,a,30\n1,b,30\n1,c,30\n15,a,40\n15,b,40\n16,d,0", "200 …")
	for _, c := range [][2]string{
		{"tables/listings/rows?limit=1", `200 {"rows":[{"sym":"A","sector":"a"}],"omitted":2}`},
		{"queries/hot/rows?limit=1", `200 {"rows":[{"_id":"low","_tags":{"team":"red"},"room":"a"}],"seq":3,"omitted":2}`},
		{"queries/hot/rows?limit=3", `200 {"rows":[…],"seq":3}`},
		{"alerts?limit=1", `200 {"alerts":[{…"firing"…},{…"pending"…"row":{"room":"a"}}],"pending":2,"firing":3}`},
		{"alerts?limit=0", `400 …from 1 to 10000"}`},
	} {
		r.expect("GET /v1/"+c[0], "", c[1])
	}
}
