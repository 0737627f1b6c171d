package service_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/service"
)

const rules = `
streams: {beats: {columns: {device: string}}}
queries:
  - {name: silent, sql: "SELECT DSTREAM(device) FROM beats [RANGE 30ms]"}
  - {name: echo, sql: SELECT device FROM beats}
`

func config(t *testing.T, rules, at string) service.Config {
	address, err := service.ParseAddress(at, false)
	if err != nil {
		t.Fatal(err)
	}
	return service.Config{Rules: rules, Address: address, Log: slog.New(slog.DiscardHandler)}
}

// start returns a running service's URL, and a function that stops it.
func start(t *testing.T, rules string, log io.Writer) (url string, stop func()) {
	c := config(t, rules, "127.0.0.1:0")
	c.Log = slog.New(slog.NewTextHandler(log, nil))
	s, err := service.Open(c)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- s.Run(ctx) }()
	return s.URL(), func() {
		cancel()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	}
}

func call(t *testing.T, url, body string) io.Reader {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, _ := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatal(response, err)
	}
	t.Cleanup(func() { response.Body.Close() })
	return response.Body
}

func TestTimeAloneGivesResults(t *testing.T) {
	url, stop := start(t, rules, io.Discard)
	defer stop()
	follower := bufio.NewReader(call(t, url+"/v1/queries/silent/results", ""))
	call(t, url+"/v1/streams/beats", `{"device":"d1"}`)
	if line, err := follower.ReadString('\n'); !strings.Contains(line, `"row":{"device":"d1"}`) {
		t.Errorf("got %q, %v", line, err)
	}
	scraped, _ := io.ReadAll(call(t, url+"/metrics", ""))
	// Only the echo had a row's arrival to count from.
	for _, want := range []string{"eddyq_results_total 2\n", "eddyq_result_latency_seconds_count 1\n"} {
		if !strings.Contains(string(scraped), want) {
			t.Errorf("the metrics lack %q", want)
		}
	}
}

func TestFailuresAreLoggedAndCounted(t *testing.T) {
	var log strings.Builder
	rules := `
streams: {s: {columns: {n: int}}}
limits: {instant_results: 2}
views: [{name: total, sql: SELECT sum(n) AS n FROM s}]
queries:
  - {name: first, sql: SELECT n FROM s, once: true}
  - name: pairs
    sql: SELECT w.n FROM s, s [ROWS 9] w WHERE w.n > :least
    params:`
	for i := range 12 {
		rules += fmt.Sprintf("\n      - {id: i%d, least: 0}", i)
	}
	url, stop := start(t, rules, &log)
	call(t, url+"/v1/streams/s", "n\n1\n2\n3\n4\n")
	scraped, _ := io.ReadAll(call(t, url+"/metrics", ""))
	total, _ := io.ReadAll(call(t, url+"/v1/queries/total/results?follow=false", ""))
	stop()
	got := string(scraped) + string(total) + log.String()
	for want, times := range map[string]int{
		`eddyq_queries{state="failed"} 12`: 1, `eddyq_queries{state="running"} 1` + "\n": 1, `"op":"+","row":{"n":10}`: 1,
		`eddyq_views{state="IDLE"} 1`: 1, "query=pairs id=i": 10, "raise limits.instant_results": 10, "query=pairs count=2": 1, "query=first": 0,
	} {
		if n := strings.Count(got, want); n != times {
			t.Errorf("%q is there %d times, not %d; the log is\n%s", want, n, times, log.String())
		}
	}
}

func TestAReaderThatNeverReadsDoesNotHoldUpAStop(t *testing.T) {
	url, stop := start(t, rules, io.Discard)
	call(t, url+"/v1/queries/echo/results", "")
	call(t, url+"/v1/streams/beats", "device\n"+strings.Repeat(strings.Repeat("d", 1<<16)+"\n", 400))
	began := time.Now()
	if stop(); time.Since(began) > 10*time.Second {
		t.Errorf("the stop took %v", time.Since(began))
	}
}

func TestAnAddressInUseIsReported(t *testing.T) {
	url, stop := start(t, rules, io.Discard)
	defer stop()
	if _, err := service.Open(config(t, rules, strings.TrimPrefix(url, "http://"))); err == nil || !strings.Contains(err.Error(), "--web.listen-address") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyLoopbackIsAllowedUnasked(t *testing.T) {
	for text, want := range map[string]string{
		"127.0.0.1:8339": "", "[::1]:0": "",
		":8339": "--web.insecure", "0.0.0.0:8339": "--web.insecure", "[::]:8339": "--web.insecure",
		"8339": "HOST:PORT", "127.0.0.1:99999": "invalid port",
	} {
		_, err := service.ParseAddress(text, false)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
		if _, err := service.ParseAddress(text, true); want == "--web.insecure" && err != nil {
			t.Errorf("%s, when insecure: %v", text, err)
		}
	}
}
