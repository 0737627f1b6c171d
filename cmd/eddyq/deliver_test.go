//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/connect/connecttest"
)

func TestRunDelivers(t *testing.T) {
	refuser := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnprocessableEntity) }))
	defer refuser.Close()
	const file = "file: {path: out.ndjson}, queue_size: 1MiB"
	for _, c := range []struct {
		name, sink, args string
		interruptAt      string // what it prints first
		status, lines    int
		says             string
	}{
		{name: "not unasked", sink: file, args: "s=many.csv"},
		{name: "more than the queue holds", sink: file, args: "--deliver s=many.csv", lines: 50000},
		{name: "from a source", sink: file, args: "--deliver -f json", interruptAt: `"n":2`, status: 130, lines: 2},
		{name: "interrupted", sink: "file: {path: many.csv/out}", args: "--deliver s=in.ndjson", interruptAt: `waiting for the sink "out" to take 2 results`, status: 1, says: "interrupted before"},
		{name: "refused", sink: "webhook: {url: '" + refuser.URL + "'}", args: "--deliver s=in.ndjson", status: 1, says: "refused 2 results"},
		{name: "files beside sources", sink: file, args: "--deliver other=in.ndjson", status: 2, says: "either files or sources"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			connecttest.WriteFile(t, dir, "many.csv", "n\n"+strings.Repeat("1\n", 50000))
			connecttest.WriteFile(t, dir, "in.ndjson", "{\"n\":1}\n{\"n\":2}\n")
			connecttest.WriteFile(t, dir, "rules.yaml", fmt.Sprintf(`
streams: {s: {columns: {n: int}, source: {file: {path: in.ndjson}}}, other: {columns: {n: int}}}
queries: [{name: q, sql: SELECT n FROM s, to: out}]
sinks: {out: {%s}}`, c.sink))
			command := exec.Command("eddyq", strings.Fields("run rules.yaml -f count "+c.args)...)
			command.Dir = dir
			run := connecttest.LaunchCommand(t, command)
			if c.interruptAt != "" {
				run.AwaitLog(c.interruptAt)
				_ = command.Process.Signal(os.Interrupt) // the status shows it
			}
			err := run.Wait()
			sent, _ := os.ReadFile(filepath.Join(dir, "out.ndjson"))
			if lines := strings.Count(string(sent), "\n"); command.ProcessState.ExitCode() != c.status || lines != c.lines || !strings.Contains(run.Log(), c.says) {
				t.Errorf("it ended with %v and %d results sent, want %+v", err, lines, c)
			}
		})
	}
}
