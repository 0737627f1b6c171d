package server_test

import (
	"testing"

	"github.com/eddyq/eddyq/internal/demo"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/server/results"
)

func TestThePictureOfTheEddy(t *testing.T) {
	r := newRig(t, results.Limits{})
	r.expect("GET /v1/eddy", "", `200 {"seq":0,…"routes":[],…"history":[]}`)
	r.api.Watcher().Sample()
	r.expect("GET /v1/eddy?after=1", "", `200 {"seq":1,"time":"2026-03-04T12:00:00Z","policy":"adaptive","queries":5,…"name":"listings","kind":"stem"…"history":[]}`)
	r.expect("GET /v1/eddy?after=-1", "", `400 {"error":"after is \"-1\": it must be the seq of an earlier picture"}`)
	r.expect("GET /v1/eddy?since=1", "", `400 {"error":"there is no parameter \"since\"…`)
	r.expect("GET /v1/demo", "", `404 {"error":"this is not the demo…`)
	r.expect("POST /v1/demo", `{"drift": "next"}`, `404 {"error":"this is not the demo…`)
}

func TestSteeringTheDemo(t *testing.T) {
	m, err := machine.New(nil, machine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	market, err := demo.Open(m)
	if err != nil {
		t.Fatal(err)
	}
	r := newRig(t, results.Limits{}, func(o *server.Options) { o.Machine = m })
	r.api.Steer(market)
	r.expect("GET /v1/demo", "", `200 {"signal":"momentum",…"signals":["momentum","volatility","activity"],"auto":true,"next_drift_seconds":12}`)
	r.expect("POST /v1/demo", `{"drift": "activity", "auto": false}`, `200 {"signal":"activity",…"auto":false}`)
	r.expect("POST /v1/demo", `{"drift": "next"}`, `200 {"signal":"momentum",…"auto":false}`)
	for body, want := range map[string]string{
		`{"drift": "price", "auto": true}`: `no signal \"price\": drift to momentum, volatility, activity or next`,
		`{"auto": "yes"}`:                  "its auto is a JSON string",
		`{"signal": "activity"}`:           `unknown field \"signal\"`,
		`{"auto": true}}`:                  "more follows the object",
		`[]`:                               "it is a JSON array",
		`{}`:                               "it asks for nothing",
		``:                                 "it asks for nothing",
	} {
		r.expect("POST /v1/demo", body, "400 …"+want+"…")
	}
	r.expect("POST /v1/demo", `{"drift": "next"}`, "403 …", "Origin: http://localhost:1")
	r.expect("GET /v1/eddy", "", `200 {…"demo":{"signal":"momentum",…"auto":false}}`)
}
