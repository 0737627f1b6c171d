package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/eddyq/eddyq/internal/replay"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// createRejects creates the list of bad rows, unless that would overwrite something that the run reads.
func createRejects(path, ruleFile string, input *replay.Replay) (*os.File, error) {
	if path == "-" {
		return nil, errors.New("standard output is for the results: name a file")
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		same := func(file string) bool {
			other, err := os.Stat(file)
			return err == nil && os.SameFile(info, other)
		}
		if input.Reads(path) || ruleFile != "" && slices.ContainsFunc(filesOfRules(ruleFile), same) {
			return nil, fmt.Errorf("%q is read by this run, and would be overwritten: name another file", path)
		}
	}
	return os.Create(path)
}

// filesOfRules returns a rule file, those that it includes and those of its parameters.
func filesOfRules(path string) []string {
	rules, _ := rulefile.Load(path, rulefile.DefaultLimits()) // its problems have been told
	files := append(rules.Files, path)
	for _, q := range rules.Queries {
		if q.Params != nil {
			files = append(files, q.Params.File.Value)
		}
	}
	return files
}
