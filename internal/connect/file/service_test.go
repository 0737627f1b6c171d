package file_test

import (
	"bytes"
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
	var text []byte
	await := func(path string) {
		connecttest.Eventually(t, "the result for "+path, func() bool {
			text, _ = os.ReadFile(filepath.Join(dir, "failures.ndjson"))
			return bytes.Contains(text, []byte(`"`+path+`"`)) && bytes.HasSuffix(text, []byte("\n"))
		})
	}
	await("/cart")
	for round := range 4 {
		f, err := os.OpenFile(log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
		must(t, err)
		for i := range 6000 {
			want = append(want, fmt.Sprint("/", len(want)))
			_, err := fmt.Fprintf(f, `{"ts":"2026-03-04T09:30:00Z","path":%q,"status":500}`+"\n", want[len(want)-1])
			if must(t, err); i == 5000 {
				await(want[len(want)-5000])
				s.Kill()
			}
		}
		must(t, f.Close())
		must(t, os.Rename(log, fmt.Sprint(log, "-", 20260301+round)))
		s.Restart()
	}
	await(want[len(want)-1])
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
