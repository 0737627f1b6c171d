package server_test

import (
	"encoding/json"
	"strings"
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

func TestInstancesAreFoundInEveryTemplate(t *testing.T) {
	r := newRig(t, results.Limits{})
	r.addRules(`queries: [{name: watch, sql: "SELECT price FROM trades WHERE sym = :sym AND price > :level"}]`)
	r.expect("POST /v1/queries/watch/params", "id,sym,level,who\nw1,ACME,10,ann\nw2,COG,2.5,Initech\nu10,ann,10.0,bo", "200 …")
	for search, want := range map[string]string{
		"":                             "alert/u1 alert/u2 watch/w1 watch/w2 watch/u10",
		"search=u1":                    "alert/u1 watch/u10",
		"search=Initech":               "alert/u2 watch/w2",
		"search=Init":                  "",
		"search=ann":                   "watch/w1 watch/u10",
		"search=2.50":                  "watch/w2",
		"id=u1&id=w2":                  "alert/u1 watch/w2",
		"id=u10&id=w1&id=w1&id=none":   "watch/w1 watch/u10",
		"id=w1&id=w2&tag.who=ann":      "watch/w1",
		"param.level=10":               "alert/u2 watch/w1 watch/u10",
		"param.level=10&tag.who=ann":   "watch/w1",
		"param.sym=ann&param.sym=COG":  "watch/w2 watch/u10",
		"param.level=high":             "",
		"param.level=10&state=expired": "",
	} {
		for _, limit := range []string{"1", "2", "100"} {
			var found []string
			for after, more := "", true; more; more = after != "" {
				var page struct {
					Instances []struct{ Query, ID string }
					Next      string
				}
				answer := r.send("GET /v1/instances?"+search+"&limit="+limit+"&after="+after, nil)
				if err := json.Unmarshal([]byte(strings.TrimPrefix(answer, "200 ")), &page); err != nil {
					t.Fatal(answer)
				}
				for _, i := range page.Instances {
					found = append(found, i.Query+"/"+i.ID)
				}
				after = page.Next
			}
			if got := strings.Join(found, " "); got != want {
				t.Errorf("%s in pages of %s finds %q, not %q", search, limit, got, want)
			}
		}
	}
	r.expect("GET /v1/queries/watch/params?search=COG", "", `200 {"params":[{"id":"w2",…"level":2.5}}]}`)
	r.expect("GET /v1/instances?after=watch", "", `400 …give the next of the page before"}`)
}
