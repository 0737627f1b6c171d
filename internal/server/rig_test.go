package server_test

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/server/results"
)

const rules = `
limits: {request_size: 1MiB}
streams:
  trades: {columns: {ts: timestamp, sym: string, price: double}, time: ts, lateness: 2s}
  loose: {columns: {n: int}, on_error: skip}
  wide: {columns: {a: int, b: int, c: int, d: int, e: int, f: int, g: int, h: int}}
tables:
  listings: {columns: {sym: string, sector: string}, key: [sym]}
windows: {latest: {stream: wide, window: ROWS 1}}
queries:
  - {name: prices, sql: SELECT price FROM trades}
  - {name: numbers, sql: SELECT n FROM loose}
  - {name: sectors, sql: "SELECT l.sector FROM trades t JOIN listings l ON t.sym = l.sym"}
  - name: alert
    sql: SELECT price FROM trades WHERE price > :level
    params: [{id: u1, level: 1}, {id: u2, level: 10, customer: Initech}]
`

// A rig is a server on loopback, whose clock stands at noon.
type rig struct {
	*httptest.Server
	t       testing.TB
	api     *server.Server
	machine *machine.Machine
}

func newRig(t testing.TB, kept results.Limits, change ...func(*server.Options)) *rig {
	r := newUnservedRig(t, kept, change...)
	r.Server = httptest.NewServer(r.api)
	r.Client().Transport.(*http.Transport).ExpectContinueTimeout = time.Minute
	t.Cleanup(r.Close)
	return r
}

// newUnservedRig returns a rig with no listener.
func newUnservedRig(t testing.TB, kept results.Limits, change ...func(*server.Options)) *rig {
	c, problems := catalog.Parse("rules.yaml", []byte(rules), "")
	if c == nil {
		t.Fatal(problems)
	}
	now := func() time.Time { return time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC) }
	store := results.NewStore(kept)
	m, err := machine.New(c, machine.Options{Now: now, Deliver: store.Append, Removed: store.Remove})
	if err != nil {
		t.Fatal(err)
	}
	options := server.Options{Machine: m, Results: store, Metrics: http.NotFoundHandler(), Log: slog.New(slog.DiscardHandler), Now: now, Workers: 1}
	for _, apply := range change {
		apply(&options)
	}
	return &rig{t: t, api: server.New(options), machine: m}
}

// start sends "METHOD PATH", with headers such as "Origin: x", and returns once the answer has begun.
func (r *rig) start(call string, body io.Reader, headers ...string) (*http.Response, error) {
	method, path, _ := strings.Cut(call, " ")
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.URL+path, body)
	if err != nil {
		return nil, err
	}
	for _, header := range headers {
		if name, value, _ := strings.Cut(header, ": "); name == "Host" {
			request.Host = value
		} else {
			request.Header.Set(name, value)
		}
	}
	return r.Client().Do(request)
}

// send returns the answer as "STATUS BODY", or else the error.
func (r *rig) send(call string, body io.Reader, headers ...string) string {
	response, err := r.start(call, body, headers...)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return strings.TrimSpace(response.Status[:4] + string(text))
}

// expect checks an answer, in which … stands for any text.
func (r *rig) expect(call, body, want string, headers ...string) {
	r.t.Helper()
	r.match(call, r.send(call, strings.NewReader(body), headers...), want)
}

func (r *rig) match(call, got, want string) {
	r.t.Helper()
	parts := strings.Split(want, "…")
	rest, ok := strings.CutPrefix(got, parts[0])
	for i := 1; ok && i < len(parts); i++ {
		_, rest, ok = strings.Cut(rest, parts[i])
	}
	if !ok || rest != "" && !strings.HasSuffix(want, "…") {
		r.t.Errorf("%s\n got %.1000s\nwant %s", call, got, want)
	}
}

// follow returns the body of a request for results, once the server has placed the reader.
func (r *rig) follow(path string) io.Reader {
	response, err := r.start("GET "+path, nil)
	if err != nil || response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") != "application/x-ndjson" {
		r.t.Fatal(response, err)
	}
	r.t.Cleanup(func() { response.Body.Close() })
	return response.Body
}
