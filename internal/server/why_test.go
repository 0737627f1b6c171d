package server_test

import (
	"testing"

	"github.com/eddyq/eddyq/internal/server/results"
)

const questioned = `
streams:
  heat: {columns: {ts: timestamp, room: string, c: int}, time: ts}
  doors: {columns: {ts: timestamp, room: string}, time: ts}
views: [{name: peak, sql: "SELECT max(c) AS c FROM heat [ROWS 5]"}]
queries:
  - {name: warm, sql: "SELECT room FROM heat WHERE c > 20", once: true}
  - {name: over, sql: "SELECT room FROM heat WHERE c > :level", params: [{id: low, level: 20}, {id: high, level: 35}]}
  - {name: draught, sql: "SELECT h.room FROM heat h JOIN doors [RANGE 1 MINUTE] d ON h.room = d.room"}
`

func TestWhyAnswersForOneRowAndChangesNothing(t *testing.T) {
	r := newRig(t, results.Limits{})
	r.addRules(questioned)
	const row = `{"ts":5,"room":"hall","c":30}`
	const gives = `200 {"query":"warm","at":"1970-01-01T00:00:05Z","verdict":"result",…"late":false,"results":[{"op":"+","row":{"room":"hall"}}],"steps":[…`
	for _, c := range [][3]string{
		{"queries/warm/why", row, gives},
		{"queries/Warm/why", "ts,room,c\n5,hall,30", gives},
		{"queries/warm/why", `{"ts":5}`, `200 …"no_result"…{"stage":"WHERE","text":"c …20","outcome":"null","detail":"c = NULL","steps":[]}…`},
		{"queries/over/why?id=low", row, `200 {"query":"over","id":"low",…"verdict":"result"…`},
		{"queries/over/why?id=high", row, `200 …"no_result"…is false (c = 30, :level = 35)…`},
		{"queries/draught/why?stream=heat", row, `200 …"no_result"…has no row with d.room = 'hall'…`},
		{"views/peak/why", row, `200 …"results":[…{"c":30}…`},

		{"queries/over/why", row, `400 …is a template…add ?id=ID"}`},
		{"queries/over/why?id=mid", row, `404 …has no instance \"mid\"…`},
		{"queries/over/why?id=low&id=high", row, `400 …id is given 2 times…`},
		{"queries/warm/why?id=low", row, `400 …leave out id"}`},
		{"queries/warm/why?at=5", row, `400 …at…`},
		{"queries/wram/why", row, `404 …no query named \"wram\"…`},
		{"views/warm/why", row, `404 …not a view…`},
		{"queries/draught/why", row, `400 …say which the row is for, with ?stream=…`},
		{"queries/warm/why?stream=doors", row, `400 …reads no stream named \"doors\"…`},
		{"queries/warm/why", "", `400 …the body has no row…`},
		{"queries/warm/why", row + "\n" + row, `400 …several rows…`},
		{"queries/warm/why", `{"ts":5,"c":"hot"}`, `400 …column c…`},
	} {
		r.expect("POST /v1/"+c[0], c[1], c[2])
	}
	r.expect("POST /v1/queries/warm/why", row, "200 warm would give 1 result (room = 'hall').…", "Accept: text/plain")

	// No question has moved the watermark, or used up the once.
	r.expect("POST /v1/streams/heat", `{"ts":1,"room":"attic","c":21}`, `200 …"late":0…`)
	r.expect("GET /v1/queries/warm/results?follow=false", "", `200 {"query":"warm"…"seq":1…{"room":"attic"}}…`)
	r.expect("POST /v1/queries/warm/why", row, `200 …"no_result"…it has retired…`)
}

func TestWhyKnowsRestoredStateAndPauses(t *testing.T) {
	eachRestart(t, func(r *viewRig, restart func()) {
		r.sql("CREATE VIEW v AS SELECT sum(n) AS total FROM s [RANGE 1 MINUTE]")
		r.expect("POST /v1/streams/s", "ts,n\n1,10\n2,20", "200 …")
		restart()
		r.expect("POST /v1/views/v/why", `{"ts":3,"n":5}`, `200 …"verdict":"result"…{"op":"+","row":{"total":35}}…`)
		r.expect("POST /v1/views/v/pause", "", "200 …")
		r.expect("POST /v1/views/v/why", `{"ts":3,"n":5}`, `200 …"verdict":"waiting"…the view is paused…`)
	})
}
