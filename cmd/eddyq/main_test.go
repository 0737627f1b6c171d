package main

import (
	"bufio"
	"errors"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
)

var update = flag.Bool("update", false, "rewrite the expected files of the scripts")

func TestMain(m *testing.M) {
	natstest.Main()
	testscript.Main(m, map[string]func(){"eddyq": main})
}

// TestScripts runs the scripts in testdata. Beside testscript's own commands they have `exits STATUS COMMAND…`.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", UpdateScripts: *update,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func TestResultsFlowUntilTheirReaderLeaves(t *testing.T) {
	rules := filepath.Join(t.TempDir(), "rules.yaml")
	if err := os.WriteFile(rules, []byte("streams: {s: {columns: {n: int}}}\nqueries: [{name: q, sql: SELECT n FROM s}]"), 0o644); err != nil {
		t.Fatal(err)
	}
	var stderr strings.Builder
	run := exec.CommandContext(t.Context(), "eddyq", "run", rules, "-")
	run.Stderr = &stderr
	stdin, errIn := run.StdinPipe()
	stdout, errOut := run.StdoutPipe()
	if err := errors.Join(errIn, errOut, run.Start()); err != nil {
		t.Fatal(err)
	}
	results := bufio.NewReader(stdout)
	for _, row := range []string{`{"n":1}`, `{"n":2}`} {
		if _, err := io.WriteString(stdin, row+"\n"); err != nil {
			t.Fatal(err)
		}
		if line, err := results.ReadString('\n'); !strings.Contains(line, `"row":`+row) {
			t.Fatalf("after %s came %q, %v", row, line, err)
		}
	}
	if err := stdout.Close(); err != nil {
		t.Fatal(err)
	}
	for err := error(nil); err == nil; { // until the run has ended
		_, err = io.WriteString(stdin, `{"n":3}`+"\n")
	}
	if err := run.Wait(); err != nil || stderr.Len() > 0 {
		t.Errorf("the run ended with %v and %q", err, stderr.String())
	}
}

func TestQueryGoesOnFromThePreviewOfAPipe(t *testing.T) {
	var stderr strings.Builder
	query := exec.CommandContext(t.Context(), "eddyq", "query", "SELECT n FROM s", "-")
	query.Stderr = &stderr
	stdin, errIn := query.StdinPipe()
	stdout, errOut := query.StdoutPipe()
	if err := errors.Join(errIn, errOut, query.Start()); err != nil {
		t.Fatal(err)
	}
	results := bufio.NewReader(stdout)
	for _, step := range []struct{ write, want string }{{"n,w\n1,a\n2", `{"n":1}`}, {"3,b\n", `{"n":23}`}} {
		if _, err := io.WriteString(stdin, step.write); err != nil {
			t.Fatal(err)
		}
		if line, err := results.ReadString('\n'); !strings.Contains(line, step.want) {
			t.Fatalf("after %q came %q, %v", step.write, line, err)
		}
	}
	if _, err := io.WriteString(stdin, "4.5,c\n"); err != nil {
		t.Fatal(err)
	}
	if err := query.Wait(); err == nil || !strings.HasPrefix(stderr.String(), "stdin:4: column n") || !strings.Contains(stderr.String(), "first rows") {
		t.Errorf("the query ended with %v and %q", err, stderr.String())
	}
}
