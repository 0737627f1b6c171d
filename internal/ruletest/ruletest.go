// Package ruletest runs users' tests of their rules: rows at given times, and the results that must come of them.
//
// [Load] checks a test file against its rules, so that running it finds only differences. Each test then gets a
// machine of its own, which works as the service's does, but whose clock moves only when the test moves it.
package ruletest

import (
	"slices"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// A Test is one test that has passed every check.
type Test struct {
	Name    string
	Defined catalog.Position

	file         *rulefile.TestFile
	start, until int64
	instances    []instance
	arrivals     []arrival // in the order of their times
	expected     []expectation
}

// An instance is a row of parameters for a template, as text.
type instance struct {
	template string
	names    []string
	row      *column.Batch
}

// An arrival is one row for a stream, or one change to a table.
type arrival struct {
	at      int64
	place   catalog.Position
	source  string
	values  []column.Value
	deletes bool
}

// An expectation is all the results that one query must give.
type expectation struct {
	query   string
	columns []column.Field
	grain   int64 // what its instants are rounded down to
	results []pattern
}

// Load reads a test file and its rules. There are no tests if any problem is an error.
func Load(path string) ([]*Test, catalog.Problems) {
	file, problems := rulefile.LoadTests(path)
	if !file.HasRules() {
		return nil, problems
	}
	rules, ofRules := catalog.FromRules(file.Rules())
	c := checker{rules: rules, problems: slices.Concat(problems, ofRules)}
	tests := make([]*Test, len(file.Tests))
	for i, written := range file.Tests {
		tests[i] = c.test(file, written)
	}
	if problems = c.problems.Sorted(); problems.HasErrors() {
		return nil, problems
	}
	return tests, problems
}
