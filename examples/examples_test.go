// Package examples tests that each example, here and in the manual, gives the output that is shown for it.
package examples

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/eddyq/eddyq"
)

var update = flag.Bool("update", false, "rewrite each expected.txt, and the outputs in the recipes")

func TestExamples(t *testing.T) {
	binary, commands := build(t), readCommands(t)
	rules, _ := filepath.Glob("*/rules.[sy]*l")
	if len(rules) == 0 || len(rules) != len(commands) {
		t.Fatalf("the README has %d commands, for %d examples", len(commands), len(rules))
	}
	for _, args := range commands {
		dir := path.Dir(args[0])
		t.Run(dir, func(t *testing.T) {
			table, expected := run(t, binary, append([]string{"run", "--format=table"}, args...)...), filepath.Join(dir, "expected.txt")
			if *update {
				check(t, os.WriteFile(expected, []byte(table), 0o644))
			}
			want, err := os.ReadFile(expected)
			check(t, err)
			compare(t, "the command", table, string(want))
			run(t, binary, "test", dir)
			compare(t, "the library", runLibrary(t, args), run(t, binary, append([]string{"run", "--format=json"}, args...)...))
		})
	}
}

var built struct {
	sync.Once
	dir string
}

func TestMain(m *testing.M) {
	defer func() { os.RemoveAll(built.dir) }()
	m.Run()
}

// build returns the path of the eddyq command, which is built once for all the tests.
func build(t *testing.T) string {
	built.Do(func() {
		var err error
		built.dir, err = os.MkdirTemp("", "eddyq-examples-") //nolint:usetesting // it outlasts the test
		check(t, err)
		run(t, "go", "build", "-o", built.dir, "../cmd/eddyq")
	})
	return filepath.Join(built.dir, "eddyq")
}

// readCommands returns the arguments of each `eddyq run` in the README.
func readCommands(t *testing.T) (commands [][]string) {
	readme, err := os.ReadFile("README.md")
	check(t, err)
	for line := range strings.Lines(string(readme)) {
		if args, found := strings.CutPrefix(line, "eddyq run "); found {
			commands = append(commands, strings.Fields(args))
		}
	}
	return commands
}

// run returns a program's output. A warning is a failure, since an example should give none.
func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil || program != "go" && stderr.Len() > 0 {
		t.Fatalf("%s: %v\n%s", cmd, err, stderr.String())
	}
	return stdout.String()
}

func runLibrary(t *testing.T, args []string) string {
	engine, err := eddyq.Open(eddyq.Options{Recorded: true})
	check(t, err)
	defer engine.Close()
	var lines strings.Builder
	_, err = engine.SubscribeAll(func(r eddyq.Result) { lines.WriteString(r.String() + "\n") })
	check(t, errors.Join(err, engine.DefineFile(args[0])))
	for _, arg := range args[1:] {
		source, name, named := strings.Cut(arg, "=")
		if !named {
			source, name = "", arg
		}
		file, err := os.Open(name)
		check(t, err)
		_, err = engine.Load(source, file)
		check(t, errors.Join(err, file.Close()))
	}
	check(t, engine.Finish())
	return lines.String()
}

// compare ignores the order of lines, as that between queries is not defined.
func compare(t *testing.T, what, got, want string) {
	t.Helper()
	sorted := func(text string) []string {
		return slices.Sorted(strings.Lines(strings.ReplaceAll(text, "\r\n", "\n")))
	}
	if got == "" || !slices.Equal(sorted(got), sorted(want)) {
		t.Errorf("%s gave\n%s\nand not\n%s", what, got, want)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
