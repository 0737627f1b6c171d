package rulefile

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// A TestFile holds tests of some rules. Its names and values are as written, since only the rules give them a meaning.
type TestFile struct {
	Start Text // empty if it is not set
	Tests []*Test

	file  *file
	rules *entry
}

// A Test gives rows at certain times, and says what results they must give.
type Test struct {
	Name         Text
	Start, Until Text // empty if they are not set
	Params       []NamedRows
	Steps        []Step
	Expect       []NamedRows
	Silent       bool // expect: nothing
}

// A Step is the rows that arrive at one time.
type Step struct {
	At   Text // empty if it is not set
	Rows []NamedRows
}

// NamedRows are rows under the name of a stream, a table or a query.
type NamedRows struct {
	Name Text
	Rows []Row
}

const (
	testFileHint  = "start with rules: and tests:"
	testHint      = "write a list of tests, each with a name, rows and expect"
	stepHint      = "write a list such as [{at: 10s, trades: {price: 12.5}}]"
	expectHint    = "list the results under each query's name, or write expect: nothing"
	rowsHint      = "put a row, or a list of rows, under the name of its stream or table, as in trades: {price: 12.5}"
	resultsHint   = "write a result such as {price: 12.5}, a list of them, or [] for none"
	instancesHint = "list the instances under each template's name, as in above: [{id: a, level: 12.5}]"
)

var testFileSection = section[TestFile]{name: "a test file", extensions: true, keys: []key[TestFile]{
	{name: "rules", required: true, read: func(_ *decoder, f *TestFile, e entry) { f.rules = &e }},
	{name: "start", read: func(d *decoder, f *TestFile, e entry) { f.Start, _ = d.text(e) }},
	{name: "tests", required: true, read: (*decoder).tests},
}}

var testSection = section[Test]{name: "a test", keys: []key[Test]{
	{name: "name", required: true, read: func(d *decoder, t *Test, e entry) { t.Name, _ = d.text(e) }},
	{name: "start", read: func(d *decoder, t *Test, e entry) { t.Start, _ = d.text(e) }},
	{name: "params", read: func(d *decoder, t *Test, e entry) {
		entries, _ := d.mapping(e.value, "params", instancesHint)
		t.Params = d.namedRows(entries, instancesHint)
	}},
	{name: "rows", read: (*decoder).steps},
	{name: "until", read: func(d *decoder, t *Test, e entry) { t.Until, _ = d.text(e) }},
	{name: "expect", required: true, read: (*decoder).expect},
}}

// LoadTests reads a test file. The result holds whatever could be read, even if there are errors.
func LoadTests(path string) (*TestFile, Problems) {
	limits, tests := DefaultLimits(), &TestFile{}
	text, err := readFile(path, limits.RuleFileSize)
	if errors.Is(err, errTooLarge) {
		return tests, Problems{{File: path, Message: "the file is larger than the limit of " + formatSize(limits.RuleFileSize), Hint: "split it"}}
	} else if err != nil {
		return tests, Problems{{File: path, Message: CannotRead(path, err)}}
	}
	tests.file = newFile(path, filepath.Dir(path), text)
	d := &decoder{loader: newLoader(limits), file: tests.file}
	d.testFile(tests)
	return tests, d.problems.Sorted()
}

func (d *decoder) testFile(into *TestFile) {
	top, roots := Place{d.file, 1, 1}, slices.DeleteFunc(d.syntax(), isNull)
	switch {
	case d.errors > 0:
	case len(roots) == 0:
		d.fail(top, "the test file is empty", testFileHint)
	case len(roots) > 1:
		d.fail(d.place(roots[1]), "a test file has one YAML document, and this is a second", "move it to a file of its own")
	case d.checkExpansion(roots) && d.is(roots[0], yaml.MappingNode, "a test file", testFileHint):
		entries, _ := d.mapping(roots[0], "", "")
		if len(entries) > 0 && !slices.ContainsFunc(entries, func(e entry) bool { return testFileSection.has(e.key.Value) }) &&
			slices.ContainsFunc(entries, func(e entry) bool { return topLevel.has(e.key.Value) }) {
			d.fail(top, "this is a rule file, not a test file", "a test file names it after rules:, and lists its tests after tests:")
			return
		}
		testFileSection.read(d, entries, into, top)
	}
}

// HasRules reports whether the file was read as far as its rules.
func (f *TestFile) HasRules() bool { return f.rules != nil }

// Rules reads the rules under test afresh: the files that are named, or the definitions written in place.
func (f *TestFile) Rules() (*Rules, Problems) {
	d := &decoder{loader: newLoader(DefaultLimits()), file: f.file}
	if n := f.rules.value; n.Kind == yaml.MappingNode {
		d.definitions([]*yaml.Node{n}, nil) // the whole file's expansion has been checked
	} else {
		d.includes, _ = d.texts(*f.rules)
	}
	for _, pattern := range d.includes {
		d.include(pattern)
	}
	return d.finish()
}

func (d *decoder) tests(f *TestFile, list entry) {
	if !d.is(list.value, yaml.SequenceNode, "tests", testHint) {
		return
	}
	if len(list.value.Content) == 0 {
		d.fail(list.key.Place, "tests is empty", testHint)
	}
	named := map[string]Place{}
	for _, item := range list.value.Content {
		if !d.is(target(item), yaml.MappingNode, "a test", testHint) {
			continue
		}
		entries, _ := d.mapping(target(item), "", "")
		t := &Test{}
		testSection.read(d, entries, t, d.place(item))
		if first, taken := named[t.Name.Value]; taken {
			d.fail(t.Name.Place, fmt.Sprintf("there is a test named %s already, at %s", Quote(t.Name.Value), first.Position()), "")
		} else if t.Name.Value != "" {
			named[t.Name.Value] = t.Name.Place
		}
		f.Tests = append(f.Tests, t)
	}
}

func (d *decoder) steps(t *Test, list entry) {
	if !d.is(list.value, yaml.SequenceNode, "rows", stepHint) {
		return
	}
	for _, item := range list.value.Content {
		entries, _ := d.mapping(target(item), "an item of rows", stepHint)
		var step Step
		if at, ok := find(entries, "at"); ok {
			step.At, _ = d.text(at)
		}
		step.Rows = d.namedRows(slices.DeleteFunc(entries, func(e entry) bool { return e.key.Value == "at" }), rowsHint)
		t.Steps = append(t.Steps, step)
	}
}

func (d *decoder) expect(t *Test, e entry) {
	if t.Silent = strings.EqualFold(e.value.Value, "nothing"); t.Silent {
		return
	}
	entries, ok := d.mapping(e.value, "expect", expectHint)
	if ok && len(entries) == 0 {
		d.fail(e.key.Place, "expect names no query, so the test could not fail", expectHint)
	}
	t.Expect = d.namedRows(entries, resultsHint)
}

// namedRows reads the row, or the list of rows, under each name. It leaves out a name that has neither.
func (d *decoder) namedRows(entries []entry, hint string) (all []NamedRows) {
	for _, e := range entries {
		if e.value.Kind != yaml.MappingNode && !d.is(e.value, yaml.SequenceNode, Quote(e.key.Value), hint) {
			continue
		}
		named := NamedRows{Name: e.key}
		for _, item := range oneOrMany(e.value) {
			if row, ok := d.row(item, "a row", hint); ok {
				named.Rows = append(named.Rows, row)
			}
		}
		all = append(all, named)
	}
	return all
}
