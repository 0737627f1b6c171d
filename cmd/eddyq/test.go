package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/replay"
	"github.com/eddyq/eddyq/internal/ruletest"
)

type testCommand struct {
	Files   []string `arg:"" name:"file" sep:"none" help:"A test file, or a folder, which stands for every *.test.yaml under it."`
	Only    string   `name:"run" placeholder:"TEXT" help:"Run only the tests whose names contain this, ignoring case."`
	Verbose bool     `short:"v" help:"List the tests that pass too."`
}

// Help implements [kong.HelpProvider].
func (*testCommand) Help() string {
	return `It exits 1 if a test fails, and 2 if a test file or its rules have errors. A test file looks like this:

	rules: rules.yaml
	tests:
	  - name: a device that stops is reported
	    rows:
	      - {at: 0s, readings: {device: pump, celsius: 70}}
	    until: 10m
	    expect:
	      silent: [{_ts: 3m, device: pump}]
	      overheated: []

Examples:

	eddyq test rules.test.yaml
	eddyq test . --run 'stops' --verbose`
}

func (c *testCommand) Run(con *console) error {
	tests, err := c.load(con)
	if err != nil {
		return err
	}
	failed := 0
	for _, t := range tests {
		difference, err := t.Run()
		if _, ok := errors.AsType[*codec.Error](err); ok {
			return dataError{err}
		} else if err != nil {
			return err
		}
		if difference != "" {
			failed++
			fmt.Fprintf(con.stdout, "FAIL  %s: %q\n%s", t.Defined, t.Name, difference)
		} else if c.Verbose {
			fmt.Fprintf(con.stdout, "ok    %s: %q\n", t.Defined, t.Name)
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %s failed", failed, counted(len(tests), "test", "tests"))
	}
	_, err = fmt.Fprintln(con.stdout, counted(len(tests), "test", "tests"), "passed")
	return err
}

// load checks every file before any test runs, so that all their errors come at once.
func (c *testCommand) load(con *console) (tests []*ruletest.Test, err error) {
	paths, err := findTestFiles(c.Files)
	if err != nil {
		return nil, usageError{err}
	}
	var problems catalog.Problems
	for _, path := range paths {
		more, found := ruletest.Load(path)
		tests, problems = append(tests, more...), append(problems, found...)
	}
	if problems = problems.Sorted(); problems.HasErrors() {
		return nil, problems
	}
	warn(con, problems)
	tests = slices.DeleteFunc(tests, func(t *ruletest.Test) bool {
		return !strings.Contains(strings.ToLower(t.Name), strings.ToLower(c.Only))
	})
	if len(tests) == 0 {
		return nil, usageError{fmt.Errorf("--run: no test has %q in its name (--verbose alone lists them)", c.Only)}
	}
	return tests, nil
}

func findTestFiles(args []string) (paths []string, err error) {
	for _, arg := range args {
		matches := replay.Expand(arg)
		if len(matches) == 0 {
			matches = []string{arg} // loading it says what is wrong
		}
		for _, path := range matches {
			found := []string{filepath.Clean(path)}
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				if found, err = testFilesUnder(path); err != nil {
					return nil, err
				}
			}
			paths = append(paths, slices.DeleteFunc(found, func(path string) bool { return slices.Contains(paths, path) })...)
		}
	}
	return paths, nil
}

// testFilesUnder passes over names that begin with a dot, such as .git and editors' lock files.
func testFilesUnder(folder string) (paths []string, err error) {
	err = fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		switch hidden := path != "." && strings.HasPrefix(entry.Name(), "."); {
		case err != nil:
			return fmt.Errorf("%s: %w", folder, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && (strings.HasSuffix(path, ".test.yaml") || strings.HasSuffix(path, ".test.yml")):
			paths = append(paths, filepath.Join(folder, path))
		}
		return nil
	})
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("there is no *.test.yaml under %q", folder)
	}
	return paths, err
}
