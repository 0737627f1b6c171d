package service_test

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/service"
)

const rules = `
streams: {beats: {columns: {device: string}}}
queries:
  - {name: silent, sql: "SELECT DSTREAM(device) FROM beats [RANGE 30ms]"}
  - {name: echo, sql: SELECT device FROM beats}
`

func config(t *testing.T, at string) service.Config {
	c, problems := catalog.Parse("rules.yaml", []byte(rules), "")
	address, err := service.ParseAddress(at, false)
	if c == nil || err != nil {
		t.Fatal(problems, err)
	}
	return service.Config{Rules: c, Address: address, Log: slog.New(slog.DiscardHandler)}
}

// start returns a running service's URL, and a function that stops it.
func start(t *testing.T) (url string, stop func()) {
	s, err := service.Open(config(t, "127.0.0.1:0"))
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
	url, stop := start(t)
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

func TestAReaderThatNeverReadsDoesNotHoldUpAStop(t *testing.T) {
	url, stop := start(t)
	call(t, url+"/v1/queries/echo/results", "")
	call(t, url+"/v1/streams/beats", "device\n"+strings.Repeat(strings.Repeat("d", 1<<16)+"\n", 400))
	began := time.Now()
	if stop(); time.Since(began) > 10*time.Second {
		t.Errorf("the stop took %v", time.Since(began))
	}
}

func TestAnAddressInUseIsReported(t *testing.T) {
	url, stop := start(t)
	defer stop()
	if _, err := service.Open(config(t, strings.TrimPrefix(url, "http://"))); err == nil || !strings.Contains(err.Error(), "--web.listen-address") {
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
