package file_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eddyq/eddyq/internal/connect/connecttest"
)

func TestMain(m *testing.M) { connecttest.Main(m) }

func must(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func TestTheExampleSurvivesKillsAndRotations(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("../../../examples/connect-file")))
	rules, err := os.ReadFile(filepath.Join(dir, "rules.yaml"))
	must(t, err)
	log, want := filepath.Join(dir, "access.log"), []string{"/cart"}
	s := connecttest.StartIn(t, dir, string(rules))
	connecttest.Eventually(t, "the example's result", func() bool { return s.Sink("failures").Delivered == 1 })
	for round := range 4 {
		f, err := os.OpenFile(log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
		must(t, err)
		for i := range 6000 {
			want = append(want, fmt.Sprint("/", len(want)))
			_, err := fmt.Fprintf(f, `{"path":%q,"status":500}`+"\n", want[len(want)-1])
			if must(t, err); i == 5000 {
				connecttest.Eventually(t, "some rows", func() bool { return s.Source("requests").Messages > 3 })
				s.Kill()
			}
		}
		must(t, f.Close())
		must(t, os.Rename(log, fmt.Sprint(log, "-", 20260301+round)))
		s.Restart()
	}
	var text []byte
	connecttest.Eventually(t, "the last result", func() bool {
		text, _ = os.ReadFile(filepath.Join(dir, "failures.ndjson"))
		return strings.HasSuffix(string(text), fmt.Sprintf(`%q,"status":500}}`+"\n", want[len(want)-1]))
	})
	seen := 0
	for line := range strings.Lines(string(text)) {
		var result struct {
			Seq int
			Row struct{ Path string }
		}
		must(t, json.Unmarshal([]byte(line), &result))
		if result.Seq > min(seen+1, len(want)) || result.Row.Path != want[result.Seq-1] {
			t.Fatalf("after %d results came %s", seen, line)
		}
		seen = max(seen, result.Seq)
	}
}

func TestASourceWaitsForASinkThatBlocks(t *testing.T) {
	dir := t.TempDir()
	obstacle := connecttest.WriteFile(t, dir, "out", "in the way of the sink's folder")
	connecttest.WriteFile(t, dir, "in.csv", "v\n"+strings.Repeat(strings.Repeat("x", 200)+"\n", 30_000))
	s := connecttest.StartIn(t, dir, `
streams: {s: {columns: {v: string}, source: {file: {path: in.csv}}}}
queries: [{name: q, sql: SELECT v FROM s, to: [out]}]
sinks: {out: {file: {path: out/all.ndjson}, queue_size: 1MiB, when_full: block}}`)
	connecttest.Eventually(t, "the wait", func() bool { return strings.Contains(s.Source("s").LastError, "when_full: block") })
	must(t, os.Remove(obstacle))
	connecttest.Eventually(t, "the end", func() bool { return s.Source("s").Lag == 0 && s.Sink("out").Backlog == 0 })
	if got := s.Sink("out"); got.Delivered != 30_000 || got.Dropped != 0 {
		t.Errorf("the sink has %+v", got)
	}
}
