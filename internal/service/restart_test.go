package service_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/durable/faulty"
	"github.com/eddyq/eddyq/internal/service"
)

// A host is a site that can be stopped and started, on a disk that loses what was not synced.
type host struct {
	site
	disk  *faulty.FS
	rules string // the name of the rule file, if it is given one
	stop  func()
}

func newHost(t *testing.T, files ...string) *host {
	h := &host{site: site{t: t, dir: t.TempDir()}, disk: faulty.New(1), rules: "rules.yaml"}
	h.write(files...)
	h.start()
	t.Cleanup(func() { h.stop() })
	return h
}

func (h *host) start() {
	c := config(h.t, "", "127.0.0.1:0")
	if c.Storage.FS, c.Storage.Path = h.disk, "data"; h.rules != "" {
		c.RulesPath = filepath.Join(h.dir, h.rules)
	}
	running, err := service.Open(c)
	if h.stop = func() {}; err != nil {
		h.t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(h.t.Context())
	ended := make(chan error, 1)
	go func() { ended <- running.Run(ctx) }()
	h.running, h.url, h.stop = running, running.URL(), func() {
		http.DefaultClient.CloseIdleConnections()
		if cancel(); <-ended != nil {
			h.t.Error("the service failed")
		}
	}
}

func (h *host) crash() {
	left := h.disk.Reboot()
	h.stop()
	h.disk = left
	h.start()
}

// restarts are the ways for a service to go down and come up again.
var restarts = map[string]func(*host){
	"crash": (*host).crash,
	"stop": func(h *host) {
		h.stop()
		h.start()
		if got := h.running.Machine().StorageStats(); got.Replayed != 0 {
			h.t.Errorf("%d records were applied again after a clean stop", got.Replayed)
		}
	},
}

func eachRestart(t *testing.T, test func(t *testing.T, restart func(*host))) {
	for name, restart := range restarts {
		t.Run(name, func(t *testing.T) { test(t, restart) })
	}
}

// post sends rows with an idempotency key, and returns the answer as "STATUS REPLAYED BODY".
func (h *host) post(key, rows string) string {
	request, _ := http.NewRequestWithContext(h.t.Context(), http.MethodPost, h.url+"/v1/streams/s", strings.NewReader(rows))
	request.Header.Set("Idempotency-Key", key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		h.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %t %s", response.StatusCode, response.Header.Get("Idempotent-Replayed") != "", text)
}

const durable = `
streams: {s: {columns: {k: string, n: int}, on_error: skip}}
tables: {tiers: {columns: {k: string, tier: int}, key: [k], file: tiers.csv}}
queries:
  - {name: total, sql: "SELECT sum(n) AS total FROM s [ROWS 3]"}
  - {name: first, sql: "SELECT n FROM s WHERE n > :level", once: true}
`

func TestARestartCarriesOn(t *testing.T) {
	eachRestart(t, func(t *testing.T, restart func(*host)) {
		h := newHost(t, "rules.yaml", durable, "tiers.csv", "k,tier\na,1\n")
		h.expect("POST /v1/queries/first/params", "id,level,owner\nlow,1,ann\nhigh,50.5,bo\ngone,60,cy\n", "200 ")
		h.expect("DELETE /v1/queries/first/params/gone", "", "200 ")
		h.expect("POST /v1/sql", "SELECT t.tier FROM s JOIN tiers t ON s.k = t.k INTO looked;", "200 ")
		h.expect("POST /v1/tables/tiers", "k,tier\nb,2\n", "200 ")
		h.expect("POST /v1/streams/s", "k,n\na,1\nb,2\nb,many\n", `"rejected":1`)
		reads := []string{
			"/v1/results?query=*&follow=false", "/v1/queries/total/rows", "/v1/tables/tiers/rows", "/v1/queries/first/params",
			"/v1/streams/s/rejected", "/v1/tables/tiers", "/v1/queries/first", "/v1/queries/looked/results?follow=false",
		}
		var before []string
		for _, path := range reads {
			before = append(before, h.expect("GET "+path, "", "200 "))
		}
		restart(h)
		for i, path := range reads {
			h.expect("GET "+path, "", before[i])
		}
		h.expect("POST /v1/streams/s", "k,n\nb,10\nb,100\n", "200 ")
		h.expect("GET /v1/queries/total/rows", "", `"total":112`)
		h.expect("GET /v1/queries/looked/results?follow=false&after=3", "", `"seq":4`, `"tier":2`)
		if got := h.expect("GET /v1/queries/first/results?follow=false&after=1", "", `"id":"high"`, `"seq":2`); strings.Count(got, "\n") != 1 {
			t.Errorf("only one instance was left to fire: %s", got)
		}
		h.expect("DELETE /v1/queries/total", "", "409 ")
		h.expect("DELETE /v1/queries/looked", "", "200 ")
	})
}

func TestKeysOutlastARestart(t *testing.T) {
	eachRestart(t, func(t *testing.T, restart func(*host)) {
		h := newHost(t, "rules.yaml", durable, "tiers.csv", "k,tier\n")
		const rows = "k,n\na,5\na,many\n"
		first := h.post("one", rows)
		if !strings.HasPrefix(first, "200 false") || !strings.Contains(first, "first_rejected") {
			t.Fatal(first)
		}
		restart(h)
		if again := h.post("one", rows); again != strings.Replace(first, "false", "true", 1) {
			t.Errorf("got %s after %s", again, first)
		}
		if other := h.post("one", "k,n\na,6\n"); !strings.HasPrefix(other, "422 ") {
			t.Error(other)
		}
		h.expect("GET /v1/queries/total/rows", "", `"total":5`)
	})
}

func TestRulesEditedWhileDownAreAReload(t *testing.T) {
	eachRestart(t, func(t *testing.T, restart func(*host)) {
		h := newHost(t, "rules.yaml", durable, "tiers.csv", "k,tier\na,1\n")
		h.expect("POST /v1/streams/s", "k,n\na,5\n", "200 ")
		h.write("rules.yaml", strings.Replace(durable, "name: first", "name: second", 1), "tiers.csv", "k,tier\nz,9\n")
		restart(h)
		h.expect("GET /v1/queries/first", "", "404 ")
		h.expect("GET /v1/queries/second", "", "200 ")
		h.expect("GET /v1/queries/total/rows", "", `"total":5`)
		table := h.expect("GET /v1/tables/tiers/rows", "", `"tier":9`)
		if strings.Contains(table, `"tier":1`) {
			t.Errorf("the table kept a row of its old file: %s", table)
		}

		// With no rule file the definitions stay, and recovery needs none of their files.
		if err := os.Remove(filepath.Join(h.dir, "tiers.csv")); err != nil {
			t.Fatal(err)
		}
		h.rules = ""
		restart(h)
		h.expect("GET /v1/tables/tiers/rows", "", table)
		h.expect("GET /v1/queries/total/rows", "", `"total":5`)
	})
}

func TestAFullDiskAppliesNothing(t *testing.T) {
	h := newHost(t, "rules.yaml", durable, "tiers.csv", "k,tier\n")
	h.expect("POST /v1/streams/s", "k,n\na,1\n", "200 ")
	h.disk.SetRoom(0)
	if got := h.post("key", "k,n\na,10\n"); !strings.HasPrefix(got, "507 ") || !strings.Contains(got, "nothing was applied") {
		t.Error(got)
	}
	h.expect("PUT /v1/queries/q", "sql: SELECT n FROM s", "507 ")
	h.expect("POST /v1/queries/first/params", "id,level\na,1\n", "507 ")
	h.expect("POST /v1/streams/s/truncate", "", "507 ")
	h.expect("POST /-/reload", "", "507 ")
	h.expect("GET /-/ready", "", "503 ")
	h.expect("GET /-/healthy", "", "200 ")
	h.expect("GET /metrics", "", "eddyq_log_writable 0")
	h.expect("GET /v1/queries/total/rows", "", `"total":1}`)

	h.disk.SetRoom(-1)
	poll := time.NewTicker(20 * time.Millisecond) // as a load balancer would, which sends nothing until then
	defer poll.Stop()
	for deadline := time.Now().Add(time.Minute); !strings.HasPrefix(h.expect("GET /-/ready", ""), "200 "); {
		if now := <-poll.C; now.After(deadline) {
			t.Fatal("the service did not become ready")
		}
	}
	if got := h.post("key", "k,n\na,10\n"); !strings.HasPrefix(got, "200 false") {
		t.Error(got)
	}
	h.crash()
	h.expect("GET /v1/queries/total/rows", "", `"total":11}`)
	h.expect("GET /v1/queries/q", "", "404 ")
}

func TestTruncate(t *testing.T) {
	h := newHost(t, "rules.yaml", durable, "tiers.csv", "k,tier\n")
	const empty = `eddyq_history_bytes{stream="s"} 0`
	for call, body := range map[string]string{"POST /v1/streams/S/truncate": "", "POST /v1/sql": "TRUNCATE s;"} {
		h.expect("POST /v1/streams/s", "k,n\na,1\n", "200 ")
		if strings.Contains(h.expect("GET /metrics", ""), empty) {
			t.Error("the stream retained nothing")
		}
		h.expect(call, body, `200 `, `"updated":["s"]`)
		h.crash()
		h.expect("GET /metrics", "", empty)
	}
	h.expect("GET /v1/queries/total/rows", "", `"total":2}`)
	h.expect("POST /v1/sql", "TRUNCATE tiers;", "404 ", "only a stream")
	h.expect("POST /v1/sql", "TRUNCATE nothing;", "404 ", "no stream")
}
