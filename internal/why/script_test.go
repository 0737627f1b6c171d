package why_test

import (
	"flag"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/server/results"
)

var update = flag.Bool("update", false, "rewrite the answers in the scripts")

// TestScripts runs the scripts in testdata. Each begins with a rule file, and each section is a POST to a path
// under /v1. A section that asks why has the row on its first line, and then the verdict and the answer.
func TestScripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no scripts", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { runScript(t, path) })
	}
}

func runScript(t *testing.T, path string) {
	script, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	post := serve(t, script.Comment)
	for i, section := range script.Files {
		if !strings.Contains(section.Name, "/why") {
			post(section.Name, string(section.Data), "application/json")
			continue
		}
		row, want, _ := strings.Cut(string(section.Data), "\n")
		_, verdict, _ := strings.Cut(post(section.Name, row, "application/json"), `"verdict":"`)
		verdict, _, _ = strings.Cut(verdict, `"`)
		got := verdict + ": " + post(section.Name, row, "text/plain") + "\n"
		if script.Files[i].Data = []byte(row + "\n" + got); !*update && strings.TrimSpace(got) != strings.TrimSpace(want) {
			t.Errorf("%s with %s\ngot:\n%swant:\n%s", section.Name, row, got, want)
		}
	}
	if *update {
		if err := os.WriteFile(path, append([]byte(strings.TrimSpace(string(txtar.Format(script)))), '\n'), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// serve returns a function that posts to a service with some rules, and returns its answer.
func serve(t *testing.T, rules []byte) func(path, body, accept string) string {
	c, problems := catalog.Parse("rules.yaml", rules, "")
	if c == nil {
		t.Fatal(problems)
	}
	now := func() time.Time { return time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC) }
	store := results.NewStore(results.Limits{})
	m, err := machine.New(c, machine.Options{Now: now, Deliver: store.Append})
	if err != nil {
		t.Fatal(err)
	}
	api := server.New(server.Options{Machine: m, Results: store, Metrics: http.NotFoundHandler(), Log: slog.New(slog.DiscardHandler), Now: now, Workers: 1})
	return func(path, body, accept string) string {
		request, answer := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "http://localhost/v1/"+path, strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("Accept", accept)
		if api.ServeHTTP(answer, request); answer.Code != http.StatusOK {
			t.Errorf("%s: %d %s", path, answer.Code, answer.Body)
		}
		return answer.Body.String()
	}
}
