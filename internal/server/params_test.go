package server_test

import (
	"testing"

	"github.com/eddyq/eddyq/internal/server/results"
)

const openTemplate = `queries: [{name: over, sql: "SELECT n FROM loose WHERE n > :level"}]`

func TestInstancesComeAndGo(t *testing.T) {
	r := newRig(t, results.Limits{})
	if _, err := r.machine.Define("more.yaml", []byte(openTemplate), ""); err != nil {
		t.Fatal(err)
	}
	const params = "/v1/queries/over/params"
	r.expect("POST "+params, "ID;Level;who\r\na;1;ann\r\nb/c;5;bo\r\n", `200 {"accepted":2,"removed":0,"instances":2}`)
	r.expect("POST "+params, `[{"id":"a","_op":"-"},{"id":"d","level":2.5},{"id":"x","_op":"-"}]`, `200 {"accepted":1,"removed":1,"instances":2}`)
	r.expect("POST "+params, "", `200 {"accepted":0,"removed":0,"instances":2}`)
	r.expect("POST /v1/streams/loose", "n\n3\n", "200 …")
	r.expect("GET /v1/queries/over/results?follow=false", "", `200 {"query":"over","id":"d","seq":1,…"row":{"n":3}}`)

	r.expect("GET "+params+"/b/c", "", `200 {"id":"b/c","tags":{"who":"bo"},"state":"running","params":{"level":5}}`)
	r.expect("GET "+params+"?limit=1", "", `200 {"params":[{"id":"d","state":"running","params":{"level":2.5}}],"next":"1"}`)
	r.expect("GET "+params+"?limit=1&after=1", "", `200 {"params":[{"id":"b/c",…}}]}`)
	r.expect("GET "+params+"?tag.who=bo", "", `200 {"params":[{"id":"b/c",…}}]}`)
	r.expect("GET "+params+"?state=failed", "", `200 {"params":[]}`)
	r.expect("DELETE "+params+"/b%2Fc", "", `200 {"accepted":0,"removed":1,"instances":1}`)
	r.expect("DELETE "+params+"/b%2Fc", "", `404 …has no instance with the id \"b/c\""}`)

	// One bad row refuses the removal too.
	r.expect("POST "+params, "id,level,_op\nd,,-\ne,high,\n", `400 {"error":"body:3: …high…"line":3}`)
	r.expect("GET "+params+"/d", "", "200 …")
	r.expect("POST "+params, "id,levele,1", `400 …have no \"level\"…`) // as curl -d @FILE sends it
	r.expect("POST "+params, "id,level\n", `200 {"accepted":0,…`)
	r.expect("POST "+params, "[]", `200 {"accepted":0,…`)
	r.expect("GET "+params+"?limit=0", "", "400 …from 1 to 10000…")
	r.expect("POST /v1/queries/ovre/params", "id,level\na,1\n", `404 …did you mean \"over\"?"}`)
	r.expect("POST /v1/queries/prices/params", "id\na\n", "400 …is not a template…")
	r.expect("POST /v1/queries/alert/params", "id,level\na,1\n", "409 …has its params at rules.yaml…")
	r.expect("DELETE /v1/queries/alert/params/u1", "", "409 …")
	r.expect("GET /v1/queries/alert/params/u1", "", "200 …")
}
