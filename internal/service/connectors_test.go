package service_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/connect/connecttest"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
)

func TestMain(m *testing.M) {
	natstest.Main()
	connecttest.Main(m)
}

func TestAFullSinkThatBlocksRefusesRowsWhole(t *testing.T) {
	dir := t.TempDir()
	obstacle := connecttest.WriteFile(t, dir, "out", "a file, where the sink needs a folder")
	s := connecttest.StartIn(t, dir, `
streams: {s: {columns: {text: string}}}
queries: [{name: q, sql: SELECT text FROM s, to: log}]
sinks: {log: {file: {path: out/log.ndjson}, queue_size: 1MiB, when_full: block}}`)
	s.Post("/v1/streams/s", "text\n"+strings.Repeat(strings.Repeat("x", 1000)+"\n", 1100))
	if status, answer, err := s.Do(http.MethodPost, "/v1/streams/s", "text\nrefused\n"); status != http.StatusTooManyRequests || !strings.Contains(answer, "when_full") {
		t.Errorf("a row got %d %s, %v", status, answer, err)
	}
	connecttest.Eventually(t, "a failure", func() bool { return s.Sink("log").State == "retrying" })
	if got := s.Sink("log"); got.Backlog != 1100 || got.LastError == "" || len(s.Results("q")) != 1100 || s.Metric(`eddyq_sink_blocking{sink="log"}`) != 1 {
		t.Errorf("the sink is %+v", got)
	}
	if status, answer, _ := s.Do(http.MethodGet, "/v1/sinks/lag/refused", ""); status != http.StatusNotFound || !strings.Contains(answer, "log") {
		t.Errorf("a misspelled sink got %d %s", status, answer)
	}

	if err := os.Remove(obstacle); err != nil {
		t.Fatal(err)
	}
	connecttest.Eventually(t, "an empty queue", func() bool { return s.Sink("log").Backlog == 0 })
	s.Post("/v1/streams/s", "text\ntaken\n")
	connecttest.Eventually(t, "the last result", func() bool { return s.Sink("log").Delivered == 1101 })
	if text, _ := os.ReadFile(filepath.Join(obstacle, "log.ndjson")); !strings.HasSuffix(string(text), "\"taken\"}}\n") || strings.Contains(string(text), "refused") {
		t.Error("the file has the wrong results")
	}
}
