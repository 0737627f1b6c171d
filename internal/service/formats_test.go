package service_test

import (
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/server/results"
	"github.com/eddyq/eddyq/internal/store"
)

var makeSample = flag.Bool("make-sample", false, "make the samples of the present formats, if there are none")

// TestEveryFormatOpens opens a data folder of each format that there has been. Each sample has:
//
//	before.txt   the script that made it
//	data         the folder, as a backup: a checkpoint, and more of the log
//	after.txt    a script to go on with
//	answers.txt  what that gave in the service that made the folder, which never stopped
//
// Never make a sample again. If this test fails, users' folders no longer open: raise store.Version and write a migration.
func TestEveryFormatOpens(t *testing.T) {
	for version := 1; version <= store.Version; version++ {
		dir := filepath.Join("testdata", fmt.Sprint("format-", version))
		if _, err := os.Stat(filepath.Join(dir, "data")); err != nil && *makeSample && version == store.Version {
			s := openSample(t, t.TempDir())
			s.play(filepath.Join(dir, "before.txt"))
			_, err := store.Unpack(vfs.Default, filepath.Join(dir, "data"), s.request("GET /v1/backup", "").Body)
			s.must(err)
			s.must(os.WriteFile(filepath.Join(dir, "answers.txt"), []byte(s.play(filepath.Join(dir, "after.txt"))), 0o644))
		}
		copied := t.TempDir()
		if err := os.CopyFS(copied, os.DirFS(filepath.Join(dir, "data"))); err != nil {
			t.Fatalf("%v: see \"Changing a format\" in docs/storage.md", err)
		}
		wantAnswers(t, dir, openSample(t, copied).play(filepath.Join(dir, "after.txt")))
	}
}

func wantAnswers(t *testing.T, dir, text string) {
	answers, err := os.ReadFile(filepath.Join(dir, "answers.txt"))
	check(t, err)
	got, want := strings.Split(text, "\n"), strings.Split(string(answers), "\n")
	for i := range max(len(got), len(want)) {
		if i >= min(len(got), len(want)) || got[i] != want[i] {
			t.Fatalf("%s/answers.txt:%d: got\n%s", dir, i+1, strings.Join(got[min(i, len(got)):min(i+3, len(got))], "\n"))
		}
	}
}

// A sample is a service whose clock stands still until a script moves it.
type sample struct {
	*testing.T
	now     time.Time
	machine *machine.Machine
	api     *server.Server
}

func (s *sample) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func openSample(t *testing.T, dir string) *sample {
	s := &sample{T: t, now: time.Date(2026, 3, 4, 10, 0, 0, 0, time.UTC)}
	folder, err := store.Open(store.Options{Path: dir})
	s.must(err)
	t.Cleanup(func() { folder.Close() })
	now, latest := func() time.Time { return s.now }, results.NewStore(results.Limits{})
	s.machine, err = machine.Open(folder, machine.Options{
		Now: now, Deliver: latest.Append, Release: latest.Release, Removed: latest.Remove, Results: latest.Transfer,
	})
	s.must(err)
	s.api = server.New(server.Options{
		Machine: s.machine, Results: latest, Log: slog.New(slog.DiscardHandler), Now: now, AnyHost: true,
		Backup: func(w io.Writer) error { return folder.Backup(w, s.now) },
	})
	return s
}

// request takes "METHOD PATH", and perhaps an idempotency key after that.
func (s *sample) request(call, body string) *httptest.ResponseRecorder {
	words, answer := strings.Fields(call), httptest.NewRecorder()
	request := httptest.NewRequestWithContext(s.Context(), words[0], words[1], strings.NewReader(body))
	if len(words) > 2 {
		request.Header.Set("Idempotency-Key", words[2])
	}
	if s.api.ServeHTTP(answer, request); answer.Code >= http.StatusMultipleChoices {
		s.Fatalf("%s: %s", call, answer.Body)
	}
	return answer
}

// play runs a script, and returns what its GETs gave. Its paragraphs each have a command, and then its body.
func (s *sample) play(path string) string {
	script, err := os.ReadFile(path)
	s.must(err)
	var answers strings.Builder
	for paragraph := range strings.SplitSeq(strings.TrimSpace(string(script)), "\n\n") {
		switch command, body, _ := strings.Cut(paragraph, "\n"); strings.Fields(command)[0] {
		case "at":
			s.now, err = time.Parse(time.DateTime, strings.TrimPrefix(command, "at "))
			s.machine.Tick()
		case "reload":
			_, err = s.machine.Edit(catalog.ReloadText("rules.yaml", body))
		case "checkpoint":
			err = s.machine.Checkpoint()
		case "results": // of the queries and views that it lists
			for name := range strings.FieldsSeq(body) {
				answers.WriteString(s.request("GET /v1/"+name+"/results?after=0&follow=false", "").Body.String())
			}
		case http.MethodGet:
			fmt.Fprintf(&answers, "%s\n%s", command, s.request(command, "").Body)
		default:
			s.request(command, body)
		}
		for more := true; more && err == nil; {
			more, err = s.machine.Step(machine.StepBytes)
		}
		s.must(err)
	}
	return answers.String()
}
