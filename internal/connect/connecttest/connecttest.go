// Package connecttest runs eddyq and outside servers as real processes on loopback, for tests that kill them.
//
// It imports every connector, so a connector's tests use it from an external test package:
//
//	func TestMain(m *testing.M) { connecttest.Main(m) }
//
//	func TestSomething(t *testing.T) {
//		s := connecttest.Start(t, rules)
//		s.Post("/v1/streams/s", "n\n1\n")
//		s.Kill()
//		s.Restart()
//		connecttest.Eventually(t, "the delivery", func() bool { return s.Sink("ops").Delivered == 1 })
//	}
package connecttest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
)

// patience only bounds how long a failing test takes, so it is ample for a busy machine.
const patience = time.Minute

// Backoff is short, so that a test does not wait for a retry.
var Backoff = connect.Backoff{First: 10 * time.Millisecond, Longest: 100 * time.Millisecond}

// Eventually waits for a condition, and fails the test if that does not come to hold.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := 2 * time.Millisecond; !holds(); pause = min(2*pause, 50*time.Millisecond) {
		if (<-time.After(pause)).After(deadline) {
			t.Fatalf("waited %v in vain for %s", patience, what)
		}
	}
}

// Need returns the path of a program. If there is none it skips the test, or under CI=true fails it.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	check(t, err)
	return path
}

// WriteFile writes a file in a folder, and returns its path.
func WriteFile(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
