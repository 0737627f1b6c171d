package service_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/connect/connecttest"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
	"github.com/eddyq/eddyq/internal/service"
	"github.com/eddyq/eddyq/internal/store"
)

const (
	anyPort    = "127.0.0.1:0"
	keyedRules = `
streams: {s: {columns: {k: string, n: int}, partition_by: k}}
queries:
  - {name: echo, sql: SELECT n FROM s}
`
	fourRows = "k,n\na,1\nb,2\nc,3\nd,4\n"
)

func TestANodeChecksRolesAtItsFront(t *testing.T) {
	t.Parallel()
	token := func(role string) string { return role + strings.Repeat("-", 32) }
	bearer := func(role string) string { return "Authorization: Bearer " + token(role) }
	var tokens strings.Builder
	roles := []string{"read", "write", "params", "admin"}
	for _, role := range roles {
		fmt.Fprintln(&tokens, role, role, token(role))
	}
	c := config(t, keyedRules+`  - {name: above, sql: "SELECT n FROM s WHERE n > :least"}`, anyPort)
	var err error
	c.Access, err = service.LoadAccess("", connecttest.WriteFile(t, t.TempDir(), "tokens", tokens.String()))
	check(t, err)
	n := startNode(t, c, joining(natstest.Start(t), 2))
	n.want(http.StatusOK, "", "GET /-/healthy", "")
	for _, step := range []struct{ role, call, body string }{
		{"write", "POST /v1/streams/s", fourRows},
		{"params", "POST /v1/queries/above/params", "id,least\ni,1\n"},
		{"read", "GET /v1/queries/echo/results?follow=false", ""},
		{"read", "GET /v1/cluster", ""},
		{"read", "GET /metrics", ""},
		{"read", "POST /v1/sql", "SELECT n FROM s"},
		{"admin", "POST /v1/sql", "CREATE VIEW v AS SELECT n FROM s"},
		{"admin", "POST /v1/views/v/pause", ""},
		{"admin", "PUT /v1/queries/more", "{sql: SELECT k FROM s}"},
		{"admin", "POST /-/reload", ""},
	} {
		n.want(http.StatusUnauthorized, "", step.call, step.body)
		for _, other := range roles {
			if other != step.role && other != "admin" {
				n.want(http.StatusForbidden, "", step.call, step.body, bearer(other))
			}
		}
		response := n.open(step.call, step.body, bearer(step.role)) // a SELECT's answer has no end
		if response.Body.Close(); response.StatusCode != http.StatusOK {
			t.Errorf("%s as %s: got %s", step.call, step.role, response.Status)
		}
	}
	// A partition checks no roles, so nothing that passes for a SELECT may carry a statement.
	for call, sql := range map[string]string{
		"POST /v1/sql": "SELECT n FROM s; DROP VIEW v", "POST /v1/sql?only=select": "DROP VIEW v", "POST /v1/sql?only=": "DROP VIEW v",
	} {
		if got := n.send(call, sql, bearer("read")); got.status/100 != 4 {
			t.Errorf("%s with %q: got %v", call, sql, got)
		}
	}
	n.want(http.StatusOK, "PAUSED", "GET /v1/views/v", "", bearer("read"))
}

func TestClientsCannotPassForNodes(t *testing.T) {
	t.Parallel()
	broker := natstest.Start(t)
	n := startNode(t, config(t, keyedRules, anyPort), joining(broker, 2))
	for i, partition := range []string{"0", "1", "99"} {
		headers := []string{"Eddyq-Partition: " + partition, "Eddyq-Passing: true", "Eddyq-Absent: true", "Eddyq-Place: 3"}
		n.want(http.StatusOK, `"accepted":4`, "POST /v1/streams/s", fourRows, headers...)
		const call = "GET /v1/queries/echo/results?after=0&follow=false"
		want := n.send(call, "").text
		if got := n.send(call, "", headers...).text; got != want || strings.Count(got, "\n") != 4*(i+1) || !strings.Contains(got, `"partition":0`) || !strings.Contains(got, `"partition":1`) {
			t.Errorf("with %v came\n%s\nand without them\n%s", headers, got, want)
		}
		for _, route := range []string{"part", "probe", "vet", "outcome", "catch-up", "fates", "headcount"} {
			for _, prefix := range []string{"/internal/", "/v1/../internal/", "/v1/streams/s/%2e%2e/%2e%2e/%2e%2e/internal/"} {
				n.want(http.StatusNotFound, "there is nothing at", "POST "+prefix+route, "{}", headers...)
			}
		}
		n.want(http.StatusNotFound, "stream", "POST /v1/streams/..%2f..%2finternal%2ffates", "{}", headers...)
	}
}

func TestAReloadAtOneNodeReachesAll(t *testing.T) {
	t.Parallel()
	broker, dir := natstest.Start(t), t.TempDir()
	var nodes []*node
	for _, name := range []string{"a.yaml", "b.yaml"} {
		c := config(t, "", anyPort)
		c.RulesPath = connecttest.WriteFile(t, dir, name, keyedRules)
		nodes = append(nodes, startNode(t, c, joining(broker, 2)))
	}
	a, b := nodes[0], nodes[1]
	connecttest.Eventually(t, "a partition each", func() bool { return len(slices.Compact(a.owners())) == 2 })
	for _, n := range nodes {
		n.Get("/v1/queries") // which waits for its rules
	}
	connecttest.WriteFile(t, dir, "a.yaml", keyedRules+`  - {name: total, sql: "SELECT sum(n) AS n FROM s [ROWS 9]"}`)
	a.want(http.StatusInternalServerError, "a.yaml:5", "POST /-/reload", "")
	b.want(http.StatusNotFound, "", "GET /v1/queries/total", "")

	connecttest.WriteFile(t, dir, "a.yaml", strings.Replace(keyedRules, "echo, sql: SELECT n", "tens, sql: SELECT n * 10 AS n", 1))
	a.want(http.StatusOK, "tens", "POST /-/reload", "")
	b.Post("/v1/streams/s", fourRows)
	for _, n := range nodes {
		n.wantResults("tens", `{"n":10}`, `{"n":20}`, `{"n":30}`, `{"n":40}`)
		n.want(http.StatusNotFound, "", "GET /v1/queries/echo", "")
	}
}

func TestANodeWithNoPartitionTakesEveryWrite(t *testing.T) {
	t.Parallel()
	join := joining(natstest.Start(t), 1)
	join.Lease = time.Minute // so the partition stays where it is
	owner := startNode(t, config(t, "", anyPort), join)
	owner.owners()
	n := startNode(t, config(t, keyedRules, anyPort), join)
	for _, step := range []struct {
		call, body string
		status     int
		answer     string
	}{
		{"POST /v1/streams/s", fourRows, 200, `"accepted":4`},
		{"POST /v1/streams/s", "k,n\na,many\n", 400, "many"},
		{"PUT /v1/streams/timed", "{columns: {ts: timestamp, k: string}, time: ts, broadcast: true}", 200, "created"},
		{"PUT /v1/tables/names", "{columns: {k: string, name: string}, key: [k]}", 200, "created"},
		{"PUT /v1/windows/last", "{stream: s, window: PARTITION BY k ROWS 1}", 200, "created"},
		{"PUT /v1/queries/named", `{sql: "SELECT name FROM timed t JOIN names n ON t.k = n.k WHERE t.k = :k"}`, 200, "created"},
		{"PUT /v1/views/kept", "{sql: SELECT n FROM s}", 200, "created"},
		{"POST /v1/sql", "CREATE VIEW large AS SELECT n FROM s WHERE n > 3", 200, "large"},
		{"POST /v1/tables/names", "k,name\na,apple\nb,bean\n", 200, `"accepted":2`},
		{"POST /v1/queries/named/params", "id,k\nx/1,a\ny,b\n", 200, ""},
		{"DELETE /v1/queries/named/params/x/1", "", 200, `"removed":1`},
		{"POST /v1/streams/timed", "ts,k\n2026-03-04 10:00:00,a\n2026-03-04 10:00:01,b\n", 200, `"accepted":2`},
		{"POST /v1/streams/timed/advance", `{"to": "2026-03-04T10:01:00Z"}`, 200, "10:01:00"},
		{"GET /v1/queries/named/results?after=0&follow=false", "", 200, `"seq":1,`},
		{"GET /v1/views/large/results?after=0&follow=false", "", 200, `{"n":4}`},
		{"POST /v1/views/kept/pause", "", 200, "PAUSED"},
		{"POST /v1/views/kept/resume", "", 200, ""},
		{"POST /v1/views/kept/rebuild", "", 200, ""},
		{"DELETE /v1/views/kept", "", 200, "kept"},
		{"DELETE /v1/windows/last", "", 200, "last"},
		{"POST /v1/streams/timed/truncate", "", 200, ""},
	} {
		n.want(step.status, step.answer, step.call, step.body)
	}
	owner.wantResults("named", `{"name":"bean"}`)
	for _, path := range []string{"/v1/queries/named", "/v1/tables/names", "/v1/streams/timed"} {
		n.want(http.StatusOK, "", "DELETE "+path, "")
		owner.want(http.StatusNotFound, "", "GET "+path, "")
	}
	for _, replayed := range []string{"", "true"} {
		if got := n.send("POST /v1/streams/s", "k,n\ne,5\n", "Idempotency-Key: five"); got.replayed != replayed {
			t.Errorf("got %v, want it replayed: %q", got, replayed)
		}
	}
	owner.wantResults("echo", `{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":4}`, `{"n":5}`)
	if strings.Contains(n.logged(), "Took over") {
		t.Error("the node has had a partition")
	}
}

func TestANodeInMemoryLosesNothingAndWritesNoFile(t *testing.T) {
	t.Parallel()
	join, c := joining(natstest.Start(t), 2), config(t, keyedRules+`
  - {name: before, sql: "SELECT s.k, sum(w.n) AS n FROM s JOIN w ON w.k = s.k WHERE s.n = 0"}
windows: {w: {stream: s, window: RANGE 1h, storage: disk}}`, anyPort)
	n := startNode(t, c, join)
	n.Post("/v1/streams/s", fourRows)
	if _, err := os.Stat("data"); err == nil {
		t.Error("it has made a folder")
	}
	n.stop()
	n = startNode(t, c, join)
	n.Post("/v1/streams/s", "k,n\na,0\nd,0\n")
	n.wantResults("before", `{"k":"a","n":1}`, `{"k":"d","n":4}`)
}

func TestOnlyTheScratchOfDeadNodesIsRemoved(t *testing.T) {
	t.Parallel()
	join, c := joining(natstest.Start(t), 1), config(t, keyedRules, anyPort)
	dir := t.TempDir()
	c.Storage.Path = dir
	wantFolders := func(want ...string) {
		t.Helper()
		entries, err := os.ReadDir(dir)
		check(t, err)
		var got []string
		for _, entry := range entries {
			got = append(got, entry.Name())
		}
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Errorf("there are %v, want %v", got, want)
		}
	}
	live := startNode(t, c, join)
	live.Post("/v1/streams/s", fourRows)
	// A copy is what a killed node leaves: its files, and no process that locks them.
	for _, name := range []string{"scratch-killed", "scratch-starting", "backup"} {
		check(t, os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(dir, "scratch-"+live.id))))
	}
	for _, name := range []string{"scratch-killed", "scratch-" + live.id, "backup"} {
		check(t, os.Chtimes(filepath.Join(dir, name, "LOCK"), time.Time{}, time.Now().Add(-time.Hour)))
	}
	next := startNode(t, c, join)
	wantFolders("backup", "scratch-starting", "scratch-"+live.id, "scratch-"+next.id)
	next.stop()
	live.stop()
	wantFolders("backup", "scratch-starting")
}

func TestANodeTellsOfAnOutageAndOutlastsIt(t *testing.T) {
	t.Parallel()
	broker := natstest.Start(t)
	n := startNode(t, config(t, keyedRules, anyPort), joining(broker, 2))
	n.Post("/v1/streams/s", fourRows)
	broker.Kill()
	n.awaitLog("serves nothing for now")
	n.want(http.StatusServiceUnavailable, "heartbeats", "GET /-/ready", "")
	broker.Restart()
	n.awaitLog("takes this node's heartbeats again")
	n.Post("/v1/streams/s", "k,n\ne,5\n")
	n.wantResults("echo", `{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":4}`, `{"n":5}`)

	broker.Kill()
	connecttest.Eventually(t, "doubt", func() bool { return n.send("GET /-/ready", "").status != http.StatusOK })
	n.stop()
	n.awaitLog("could not hand the partition over")
}

func TestANodeTellsAFullJetStreamFromAnOutage(t *testing.T) {
	t.Parallel()
	broker := natstest.Start(t, "accounts {a {jetstream {max_file: 1MB}, users: [{user: u, password: p}]}}", "no_auth_user: u")
	n := startNode(t, config(t, keyedRules, anyPort), joining(broker, 2))
	n.Post("/v1/streams/s", fourRows)
	js := broker.JetStream()
	ballast, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "ballast"})
	check(t, err)
	connecttest.Eventually(t, "word that it is full", func() bool {
		for size := 1 << 19; size > 0; { // each time, as a purge of the control stream makes a little room
			if _, err := js.Publish(t.Context(), "ballast", make([]byte, size)); cluster.IsFull(err) {
				size /= 2
			} else {
				check(t, err)
			}
		}
		return strings.Contains(n.logged(), "no room, even for") && strings.Contains(n.send("GET /-/ready", "").text, "raise its limits")
	})
	check(t, ballast.Purge(t.Context()))
	n.Post("/v1/streams/s", "k,n\ne,5\n")
	n.wantResults("echo", `{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":4}`, `{"n":5}`)
}

func TestANodeRefusesNewerFormats(t *testing.T) {
	t.Parallel()
	broker := natstest.Start(t)
	join, c := joining(broker, 1), config(t, keyedRules, anyPort)
	n := startNode(t, c, join)
	n.Post("/v1/streams/s", fourRows)
	n.stop()
	js := broker.JetStream()
	state, err := js.KeyValue(t.Context(), "eddyq_state")
	check(t, err)
	// with runs a test while a key holds some text, and checks that this changes none of the partition's data.
	with := func(key, text string, test func()) {
		was, err := state.Get(t.Context(), key)
		check(t, err)
		_, err = state.PutString(t.Context(), key, text)
		check(t, err)
		stored := func() (last []uint64) {
			for _, name := range []string{"KV_eddyq_state", "OBJ_eddyq_objects", "eddyq_log_0", "eddyq_control"} {
				stream, err := js.Stream(t.Context(), name)
				check(t, err)
				last = append(last, stream.CachedInfo().State.LastSeq)
			}
			return last
		}
		before := stored()
		if test(); !slices.Equal(stored(), before) {
			t.Errorf("with %s, the streams went from %v to %v", text, before, stored())
		}
		_, err = state.Put(t.Context(), key, was.Value())
		check(t, err)
	}
	for text, want := range map[string]string{
		fmt.Sprintf(`{"partitions": [1, 2], "format": %d}`, cluster.Format+1): fmt.Sprintf("format %d, and this eddyq knows only %d: run a newer", cluster.Format+1, cluster.Format),
		fmt.Sprintf(`{"format": %d}`, cluster.Format):                         "no cluster's settings", "dark mode": "no cluster's settings",
	} {
		with("settings", text, func() {
			if _, err := service.OpenNode(t.Context(), c, join); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s gave %v", text, err)
			}
		})
	}
	with("checkpoint.0", fmt.Sprintf(`{"owner": "someone", "version": %d}`, store.Version+1), func() {
		n := startNode(t, c, join)
		n.awaitLog(fmt.Sprintf("format version %d, and this eddyq reads only up to %d: run a newer eddyq", store.Version+1, store.Version))
		n.want(http.StatusServiceUnavailable, "", "GET /-/ready", "")
		n.stop()
	})
	startNode(t, c, join).wantResults("echo", `{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":4}`)
}
