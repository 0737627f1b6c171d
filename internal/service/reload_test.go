package service_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/service"
)

// A site is a running service and the folder of its rules.
type site struct {
	t        *testing.T
	url, dir string
	running  *service.Service
}

// newSite starts a service on some files, given as names and texts, of which one is rules.yaml.
func newSite(t *testing.T, files ...string) *site {
	s := &site{t: t, dir: t.TempDir()}
	s.write(files...)
	c := config(t, "", "127.0.0.1:0")
	c.RulesPath, c.Storage.Path = filepath.Join(s.dir, "rules.yaml"), filepath.Join(s.dir, "data")
	running, err := service.Open(c)
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- running.Run(t.Context()) }()
	t.Cleanup(func() {
		http.DefaultClient.CloseIdleConnections()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	s.running, s.url = running, running.URL()
	return s
}

func (s *site) write(files ...string) {
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(s.dir, files[i]), []byte(files[i+1]), 0o600); err != nil {
			s.t.Fatal(err)
		}
	}
}

// expect sends "METHOD PATH", and returns the answer as "STATUS BODY", which must have each of the parts.
func (s *site) expect(call, body string, parts ...string) string {
	s.t.Helper()
	method, path, _ := strings.Cut(call, " ")
	request, _ := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	got := response.Status[:4] + string(text)
	for _, part := range parts {
		if !strings.Contains(got, part) {
			s.t.Fatalf("%s\n got %.1000s\nwant %s", call, got, part)
		}
	}
	return got
}

const reloaded = `
streams: {s: {columns: {k: string, n: int}}}
tables:
  keyed: {columns: {k: string, tier: int}, key: [k], file: tiers.csv}
  bag: {columns: {k: string, tier: int}, file: tiers.csv}
queries:
  - {name: tiers, sql: "SELECT tier FROM keyed"}
  - {name: listed, sql: "SELECT count(*) AS c FROM s WHERE n > :level", params: levels.csv}
  - {name: open, sql: "SELECT n FROM s WHERE n > :level"}
  - {name: total, sql: "SELECT sum(n) AS total FROM s [ROWS 9]"}
`

func newReloadSite(t *testing.T, more string) *site {
	s := newSite(t, "rules.yaml", reloaded+more, "tiers.csv", "k,tier\na,1\nb,2\n", "levels.csv", "id,level\nkept,0\nmoved,0\ngone,0\n")
	s.expect("POST /v1/queries/open/params", "id,level\nmine,0\n", "200 ")
	s.expect("POST /v1/streams/s", "k,n\na,5\n", "200 ")
	return s
}

func TestAReloadKeepsWhatDidNotChange(t *testing.T) {
	s := newReloadSite(t, "  - {name: old, sql: SELECT k FROM s}")
	s.expect("PUT /v1/queries/reader", "sql: SELECT ISTREAM(total) FROM total", "200 ")
	s.expect("POST /-/reload", "", `200 {"created":[],"replaced":[],"updated":[],"deleted":[]}`)

	s.write("rules.yaml", strings.Replace(reloaded, "SELECT n FROM", "SELECT k FROM", 1)+"  - {name: new, sql: SELECT k FROM s}",
		"tiers.csv", "k,tier\na,1\nc,3\n", "levels.csv", "id,level\nkept,0\nmoved,1\n")
	s.expect("POST /-/reload", "", `200 {"created":["new"],"replaced":["open"],"updated":["bag","keyed","listed"],"deleted":["old"]}`)
	s.expect("POST /v1/streams/s", "k,n\nb,2\n", "200 ")
	s.expect("GET /v1/queries/total/rows", "", `[{"total":7}]`)
	s.expect("GET /v1/queries/listed/rows?id=kept&id=gone", "", `[{"_id":"kept","c":2}]`)
	s.expect("GET /v1/queries/listed/rows?id=moved", "", `[{"_id":"moved","c":1}]`)
	s.expect("GET /v1/queries/open/results?follow=false&after=1", "", `"id":"mine","seq":2`, `{"k":"b"}`)
	s.expect("GET /v1/queries/reader/results?follow=false", "", `{"total":7}`)
	s.expect("GET /v1/queries/tiers/rows", "", `{"rows":[{"tier":1},{"tier":3}],"seq":4}`)
	s.expect("GET /v1/tables/bag/rows", "", `[{"k":"a","tier":1},{"k":"c","tier":3}]`)
}

func TestAReloadThatFailsChangesNothing(t *testing.T) {
	s := newReloadSite(t, "")
	s.expect("PUT /v1/queries/mine", "sql: SELECT total FROM total", "200 ")
	// Each would also replace a query that holds state.
	changed := strings.Replace(reloaded, "ROWS 9", "ROWS 8", 1)
	for _, c := range [][3]string{
		{"rules.yaml", changed + "  - {name: bad, sql: SELECT m FROM s}", `"line":11,"column":29`},
		{"rules.yaml", changed + "  - {name: mine, sql: SELECT n FROM s}", "was defined over HTTP"},
		{"rules.yaml", changed + "  - {name: bad, sql: SELECT total FROM mine}", "mine"},
		{"rules.yaml", strings.Replace(changed, "name: total", "name: sum", 1), `is read by \"mine\"`},
		{"rules.yaml", strings.Replace(changed, "AS total", "AS sum", 1), "this would break"},
		{"rules.yaml", strings.Replace(changed, `n FROM s WHERE n > :level`, `n FROM s WHERE n > :other`, 1), "do not fit"},
		{"levels.csv", "id,level\nkept,high\n", "levels.csv:2"},
		{"tiers.csv", "k,tier\na,high\n", "tiers.csv:2"},
	} {
		s.write("rules.yaml", changed, "tiers.csv", "k,tier\n", "levels.csv", "id,level\n", c[0], c[1])
		s.expect("POST /-/reload", "", "500 ", c[2])
		s.expect("GET /metrics", "", "\neddyq_config_last_reload_successful 0\n")
		s.expect("GET /v1/queries/total/rows", "", `[{"total":5}]`)
		s.expect("GET /v1/tables/keyed/rows", "", `{"k":"b","tier":2}`)
		s.expect("GET /v1/queries/listed/params/gone", "", "200 ")
	}
	s.write("tiers.csv", "k,tier\n")
	s.expect("POST /-/reload", "", `"replaced":["total","mine"]`)
	s.expect("GET /metrics", "", "\neddyq_config_last_reload_successful 1\n")
}
