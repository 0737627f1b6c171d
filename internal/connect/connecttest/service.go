package connecttest

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/eddyq/eddyq/internal/service"
)

// folderVariable makes a test binary a service, and names that service's folder.
const folderVariable = "EDDYQ_CONNECTTEST_FOLDER"

var mainHasRun bool

// Main is the body of a TestMain. With it [Start] can run the test binary as the service, so that nothing is built.
func Main(m *testing.M) {
	dir := os.Getenv(folderVariable)
	if mainHasRun = true; dir == "" {
		m.Run()
	} else if err := serve(dir); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve(dir string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	go func() { // so that it does not outlive a test that has crashed
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	address, err := service.ParseAddress("127.0.0.1:0", false)
	if err != nil {
		return err
	}
	config := service.Config{
		RulesPath: filepath.Join(dir, "rules.yaml"), Address: address, Workers: 2, Backoff: Backoff,
		Log: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
	config.Storage.Path = filepath.Join(dir, "data")
	s, err := service.Open(config)
	if err != nil {
		return err
	}
	return s.Run(ctx)
}

// A Service is an eddyq process with a rule file and a data folder. Its methods fail the test on any error.
type Service struct {
	*Process        // the latest
	*Client         // whose URL changes with each start
	Dir      string // holds rules.yaml and data

	t       testing.TB
	earlier string // the logs of the processes before
}

// Start runs a service with some rules, in a new folder, until the test ends.
func Start(t testing.TB, rules string) *Service {
	t.Helper()
	return StartIn(t, t.TempDir(), rules)
}

// StartIn is [Start] in a folder that may hold the files that the rules name.
func StartIn(t testing.TB, dir, rules string) *Service {
	t.Helper()
	if !mainHasRun {
		t.Fatal("TestMain must call connecttest.Main")
	}
	s := &Service{Client: NewClient(t, ""), t: t, Dir: dir}
	s.WriteRules(rules)
	s.Restart()
	return s
}

// Restart starts the service again on the same folder. It kills the one before, if that still runs.
func (s *Service) Restart() {
	s.t.Helper()
	if s.Process != nil {
		s.Kill()
		s.earlier = s.Log()
	}
	self, err := os.Executable()
	check(s.t, err)
	command := exec.Command(self)
	command.Env = append(os.Environ(), folderVariable+"="+s.Dir, "GORACE=atexit_sleep_ms=0")
	_, err = command.StdinPipe()
	check(s.t, err)
	s.Process = LaunchCommand(s.t, command)
	s.URL = "http://" + s.AwaitLog(`msg=Listening address=(\S+) `)
}

// Log returns what the service has logged, at the level debug, over all its starts.
func (s *Service) Log() string { return s.earlier + s.Process.Log() }

// WriteRules replaces the rule file, for the next reload or start.
func (s *Service) WriteRules(rules string) {
	s.t.Helper()
	WriteFile(s.t, s.Dir, "rules.yaml", rules)
}

// Reload replaces the rule file, and returns once that is in force.
func (s *Service) Reload(rules string) {
	s.t.Helper()
	s.WriteRules(rules)
	s.must(http.MethodPost, "/-/reload", "")
}
