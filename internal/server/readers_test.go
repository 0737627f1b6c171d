package server_test

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/server/results"
)

const acceptEvents = "Accept: text/event-stream"

// A feed is an answer that goes on.
type feed struct {
	*bufio.Reader
	io.Closer
	rig *rig
}

func (r *rig) feed(call, body string, headers ...string) feed {
	r.t.Helper()
	response, err := r.start(call, strings.NewReader(body), headers...)
	if err != nil || response.StatusCode != http.StatusOK {
		r.t.Fatal(call, response, err)
	}
	r.t.Cleanup(func() { response.Body.Close() })
	return feed{bufio.NewReader(response.Body), response.Body, r}
}

func (f feed) expect(lines ...string) {
	f.rig.t.Helper()
	for _, want := range lines {
		got, _ := f.ReadString('\n')
		f.rig.match("following", strings.TrimSpace(got), want)
	}
}

func (f feed) expectEnd() {
	f.rig.t.Helper()
	if rest, err := io.ReadAll(f); len(rest) > 0 || err != nil {
		f.rig.t.Errorf("expected the end, but got %q, %v", rest, err)
	}
}

func (r *rig) addRules(text string) {
	r.t.Helper()
	if _, err := r.machine.Define("more.yaml", []byte(text), ""); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) waitFor(what string, holds func() bool) {
	r.t.Helper()
	for end := time.Now().Add(20 * time.Second); !holds(); r.send("GET /-/healthy", nil) {
		if time.Now().After(end) {
			r.t.Fatal("gave up waiting for " + what)
		}
	}
}

func TestEventsCarryTheirPlace(t *testing.T) {
	r := newRig(t, results.Limits{Results: 2})
	r.expect("POST /v1/streams/loose", "n\n1\n2\n3", "200 …")
	const get, end = "GET /v1/queries/numbers/results", "\n\nevent: end\ndata: {}"
	r.expect(get+"?after=0&follow=false", "",
		"200 id: 1\ndata: {\"gap\":{\"from\":1,\"to\":1}}\n\nid: 2\ndata: {\"query\":\"numbers\",\"seq\":2,…}\n\nid: 3\ndata: …{\"n\":3}}"+end, acceptEvents)
	r.expect(get+"?after=0&follow=false", "", "200 id: 3\ndata: …"+end, acceptEvents, "Last-Event-ID: 2")
	r.expect(get+"?follow=false", "", `200 {"query":"numbers","seq":3,…`, "Accept: text/event-stream;q=0.1, */*", "Last-Event-ID: 2")
	r.expect(get, "", "400 …after cannot be…", "Last-Event-ID: x")

	now := r.feed(get, "", acceptEvents)
	now.expect(": keep-alive", "id: 3", "")
	r.expect("POST /v1/streams/loose", "n\n4", "200 …")
	now.expect("id: 4", `data: {…"row":{"n":4}}`, "")
}

func TestSilenceIsFilled(t *testing.T) {
	r := newRig(t, results.Limits{}, func(o *server.Options) { o.KeepAlive = time.Millisecond })
	r.expect("POST /v1/streams/trades", "ts,sym,price\n2026-03-04,A,5", "200 …")
	r.feed("GET /v1/queries/alert/results?after=0&id=u2", "", acceptEvents).expect(": keep-alive", "id: 1", "")
	if got, err := r.feed("GET /v1/queries/numbers/results", "").Peek(2); string(got) != "  " {
		t.Errorf("NDJSON was kept alive with %q, %v", got, err)
	}
}

func TestManyQueriesShareOneAnswer(t *testing.T) {
	r := newRig(t, results.Limits{})
	follower := r.feed("GET /v1/results?query=NEW*&query=prices", "")
	r.addRules("queries: [{name: new/big, sql: SELECT n FROM loose WHERE n > 1}]")
	r.expect("POST /v1/streams/loose", "n\n1", "200 …")
	r.expect("POST /v1/streams/loose", "n\n2", "200 …")
	r.expect("POST /v1/streams/trades", "ts,sym,price\n2026-03-04,A,50", "200 …")
	follower.expect(`{"query":"new/big","seq":1,"cursor":"…{"n":2}}`, `{"query":"prices","seq":1,"cursor":"…`)
	for _, c := range [][2]string{
		{"follow=false&query=numbers&after=1", `200 {"query":"numbers","seq":2,"cursor":"…{"n":2}}`},
		{"follow=false&tag.customer=Initech", `200 {"query":"alert","id":"u2",…{"price":50}}`},
		{"follow=false&query=none", `200`},
		{"after=99", `400 …the latest cursor is 6…`},
		{"query=[a", `400 …query cannot be \"[a\"…`},
		{"tag.=x", `400 …unknown parameter…`},
	} {
		r.expect("GET /v1/results?"+c[0], "", c[1])
	}
}

func TestDeletingAQueryEndsItsFollowers(t *testing.T) {
	r := newRig(t, results.Limits{})
	for range 2 {
		r.addRules("queries: [{name: brief, sql: SELECT n FROM loose}]")
		lines, events := r.feed("GET /v1/queries/brief/results", ""), r.feed("GET /v1/queries/brief/results?after=0", "", acceptEvents)
		r.expect("POST /v1/streams/loose", "n\n1", "200 …")
		if err := r.machine.RemoveQuery("brief"); err != nil {
			t.Fatal(err)
		}
		lines.expect(`{"query":"brief","seq":1,…`)
		lines.expectEnd()
		events.expect("id: 1", "data: …", "", "event: end", "data: {}", "")
		events.expectEnd()
	}
}

func TestAClientThatNeverReadsIsDropped(t *testing.T) {
	r := newRig(t, results.Limits{}, func(o *server.Options) { o.Patience = 50 * time.Millisecond })
	r.addRules("streams: {notes: {columns: {text: string}}}\nqueries: [{name: said, sql: SELECT text FROM notes}]")
	stalled := r.feed("GET /v1/queries/said/results", "")
	r.waitFor("the follower to be dropped", func() bool {
		r.expect("POST /v1/streams/notes", "text\n"+strings.Repeat("x", 500_000), "200 …")
		return r.api.Stats().Followers == 0
	})
	if _, err := io.Copy(io.Discard, stalled); err == nil {
		t.Error("the answer ended as if it were whole")
	}
}
