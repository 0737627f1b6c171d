package server_test

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/server/results"
)

func TestParametersPickResults(t *testing.T) {
	r := newRig(t, results.Limits{})
	r.expect("POST /v1/streams/trades", "ts,sym,price\n2026-03-04,A,5", "200 …")
	r.expect("POST /v1/streams/trades", "ts,sym,price\n2026-03-04,A,50", "200 …")
	const get, rest = "GET /v1/queries/", `"ts":"2026-03-04T00:00:00Z","op":"+","row":{"price":50}}`
	for _, c := range [][2]string{
		{"Prices/results?follow=false&after=1", `200 {"query":"prices","seq":2,` + rest},
		{"prices/results?follow=false&after=2", `200`},
		{"prices/results?follow=false&after=0", `200 {"query":"prices","seq":1,…"seq":2,` + rest},
		{"alert/results?follow=false&id=u2", `200 {"query":"alert","id":"u2","tags":{"customer":"Initech"},"seq":…` + rest},
		{"alert/results?follow=false&id=u", `200`},
		{"prices/results?follow=false&back=1", `200 {"query":"prices","seq":2,` + rest},
		{"prices/results?follow=false&after=1&back=9", `200 {"query":"prices","seq":1,…"seq":2,` + rest},
		{"prices/results?after=3", `400 …latest seq of \"prices\" is 2…after=0…`},
		{"prices/results?after=-1", `400 …after cannot be \"-1\"…`},
		{"prices/results?follow=perhaps", `400 …true or false"}`},
		{"prices/results?folow=false", `400 …did you mean \"follow\"?"}`},
		{"prices/results?after=%zz", `400 …cannot read the parameters…`},
		{"prices/results?id=u1", `400 …has no :parameters"}`},
	} {
		r.expect(get+c[0], "", c[1])
	}
	r.expect("HEAD /v1/queries/prices/results", "", "200")
	r.expect(get+"prices/results?follow=false&back=2", "", "200", "Last-Event-ID: 2")
}

func TestAFollowerStartsNowOrResumes(t *testing.T) {
	r := newRig(t, results.Limits{Results: 2})
	r.expect("POST /v1/streams/loose", "n\n1\n2\n3", "200 …")
	now, resumed := r.follow("/v1/queries/numbers/results"), r.follow("/v1/queries/numbers/results?after=0")
	expect := func(from *bufio.Reader, lines ...string) {
		t.Helper()
		for _, want := range lines {
			got, _ := from.ReadString('\n')
			r.match("following", strings.TrimSpace(got), want)
		}
	}
	fromNow, fromStart := bufio.NewReader(now), bufio.NewReader(resumed)
	expect(fromStart, `{"gap":{"from":1,"to":1}}`, `…"seq":2,…`, `…"seq":3,…`)
	r.expect("POST /v1/streams/loose", "n\n4", "200 …")
	expect(fromNow, `…"seq":4,…{"n":4}}`)
	expect(fromStart, `…"seq":4,…{"n":4}}`)
}

func TestAReaderThatStallsDelaysNothingAndIsToldOfItsGap(t *testing.T) {
	r := newRig(t, results.Limits{Results: 50_000})
	stalled := bufio.NewScanner(r.follow("/v1/queries/numbers/results"))
	for range 20 { // far more than sockets hold
		r.expect("POST /v1/streams/loose", "n\n"+strings.Repeat("1\n", 25_000), `200 {"accepted":25000,…`)
	}
	gaps := 0
	for stalled.Scan() && !strings.Contains(stalled.Text(), `"seq":500000,`) {
		if strings.HasPrefix(stalled.Text(), `{"gap":`) {
			gaps++
		}
	}
	if gaps == 0 || stalled.Err() != nil {
		t.Errorf("%d gaps, %v", gaps, stalled.Err())
	}
}

func TestDrainingFinishesRequestsBeforeItEndsFollowers(t *testing.T) {
	r := newRig(t, results.Limits{})
	follower := r.follow("/v1/queries/numbers/results")
	body, upload := io.Pipe()
	answer, drained := make(chan string), make(chan struct{})
	go func() { answer <- r.send("POST /v1/streams/loose", body, "Expect: 100-continue") }()
	_, _ = io.WriteString(upload, "n\n") // the client takes this once the handler has asked for the body

	// With one worker, this also shows that a stalled upload delays no other.
	r.expect("POST /v1/streams/loose", "n\n1", "200 …")
	r.expect("GET /-/ready", "", "200 …")
	go func() {
		r.api.Drain()
		close(drained)
	}()
	for strings.HasPrefix(r.send("GET /-/ready", nil), "200") {
		continue
	}
	r.expect("GET /-/ready", "", "503 …stopping…")
	r.expect("GET /-/healthy", "", "200 …")
	r.expect("POST /v1/streams/loose", "n\n9", "503 …stopping…")

	_, _ = io.WriteString(upload, "2\n")
	upload.Close()
	r.match("the upload", <-answer, `200 {"accepted":1,…`)
	<-drained
	got, err := io.ReadAll(follower)
	if r.match("the follower", string(got), `…{"n":1}}`+"\n"+`…{"n":2}}`+"\n"); err != nil {
		t.Errorf("the results ended with %v", err)
	}
}
