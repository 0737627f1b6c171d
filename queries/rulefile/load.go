package rulefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"gopkg.in/yaml.v3"
)

// Load reads a rule file and those that it includes: statements if its name ends in .sql, and otherwise YAML.
// They may change the given limits, of which RuleFileSize applies here. The Rules hold whatever could be read,
// even if there are errors.
func Load(path string, limits Limits) (*Rules, Problems) {
	l := newLoader(limits)
	l.loadRoot(path)
	return l.finish()
}

func (l *loader) loadRoot(path string) {
	l.load(path, func(message, hint string) Problem { return Problem{File: path, Message: message, Hint: hint} })
}

// Parse is [Load] for a file in memory. Problems call it name, and its paths are relative to dir.
func Parse(name string, text []byte, dir string, limits Limits) (*Rules, Problems) {
	l := newLoader(limits)
	l.parse(newFile(name, dir, text))
	return l.finish()
}

func (l *loader) finish() (*Rules, Problems) {
	l.attachOutputs()
	return &l.rules, l.problems.Sorted()
}

// A loader gathers the definitions and the problems of all the files.
type loader struct {
	rules    Rules
	problems Problems
	errors   int // counts repeats too, so a rise tells that something just read was wrong

	store store
	live  bool // the text came in a request, so it may drop things, and may name no file

	reported map[report]bool   // an anchor's mistakes are met again at each alias
	loaded   map[string]bool   // by real path
	limitsAt map[string]Place  // where each limit was set
	into     map[string]*Query // those that SELECT … INTO defines, by folded name
	outputs  []*Output
}

type report struct {
	place   Place
	message string
}

func newLoader(limits Limits) *loader {
	return &loader{
		rules:    Rules{Limits: limits},
		store:    disk{},
		reported: map[report]bool{},
		loaded:   map[string]bool{},
		limitsAt: map[string]Place{},
		into:     map[string]*Query{},
	}
}

// fail reports an error.
func (l *loader) fail(at Place, message, hint string) {
	l.errors++
	if r := (report{at, message}); !l.reported[r] {
		l.reported[r] = true
		l.problems = append(l.problems, at.Problem(message, hint))
	}
}

// load reads a file, unless it has been read already. If it cannot, blame makes the problem.
func (l *loader) load(path string, blame func(message, hint string) Problem) {
	identity := l.store.identity(path)
	if l.loaded[identity] {
		return
	}
	l.loaded[identity] = true

	limit := l.rules.Limits.RuleFileSize
	text, err := l.store.read(path, limit)
	var problem Problem
	switch {
	case errors.Is(err, errTooLarge):
		problem = blame(fmt.Sprintf("%q is larger than the limit of %s", path, formatSize(limit)),
			"split it, or include it from a file that raises rule_file_size under limits")
	case err != nil:
		problem = blame(CannotRead(path, err), "")
	default:
		l.rules.Files = append(l.rules.Files, path)
		l.parse(newFile(path, filepath.Dir(path), text))
		return
	}
	l.problems, l.rules.Incomplete = append(l.problems, problem), true
}

// parse reads every document of a file, and then the files that it includes.
func (l *loader) parse(f *file) {
	d := &decoder{loader: l, file: f}
	if f.script {
		d.statements()
		return
	}
	d.documents()
	for _, pattern := range d.includes {
		l.include(pattern)
	}
}

// A decoder reads one file. Nothing that it returns refers to a node, so they go when it is done.
type decoder struct {
	*loader
	file     *file
	includes []Text

	stretches map[*yaml.Node]stretch // by the item that stands for each
}

var topLevel = section[struct{}]{name: "a rule file", extensions: true, keys: []key[struct{}]{
	{name: "include", read: func(d *decoder, _ *struct{}, e entry) { d.includeList(e) }},
	{name: "streams", read: func(d *decoder, _ *struct{}, e entry) { d.sources(e, &streamSection) }},
	{name: "tables", read: func(d *decoder, _ *struct{}, e entry) { d.sources(e, &tableSection) }},
	{name: "windows", read: func(d *decoder, _ *struct{}, e entry) { d.windows(e) }},
	{name: "queries", read: func(d *decoder, _ *struct{}, e entry) { d.queries(e, &querySection) }},
	{name: "views", read: func(d *decoder, _ *struct{}, e entry) { d.queries(e, &viewSection) }},
	{name: "sinks", read: func(d *decoder, _ *struct{}, e entry) { d.sinks(e) }},
	{name: "limits", read: func(*decoder, *struct{}, entry) {}}, // read ahead of the rest
}}

func (d *decoder) documents() {
	roots := d.skim()
	if roots == nil {
		roots = d.syntax()
	}
	d.definitions(roots, roots)
}

// definitions reads what some mappings define, if the nodes to be measured are within the limit on expansion.
func (d *decoder) definitions(roots, measured []*yaml.Node) {
	var documents [][]entry
	for _, root := range roots {
		if isNull(root) {
			continue
		}
		hint := "start with streams: or queries:"
		if root.Kind == yaml.ScalarNode && statementStart.Match(d.file.text) {
			hint = statementsHint
		}
		entries, ok := d.mapping(root, "a rule file", hint)
		documents = append(documents, entries)
		d.rules.Incomplete = d.rules.Incomplete || !ok
		// A file may raise the limit on its own expansion.
		if e, ok := find(entries, "limits"); ok {
			d.limits(e)
		}
	}
	if !d.checkExpansion(measured) {
		d.rules.Incomplete = true
		return
	}
	for _, entries := range documents {
		for _, e := range topLevel.read(d, entries, nil, Place{}) {
			if e.value.Kind != yaml.ScalarNode {
				d.rules.Incomplete = true
			}
		}
	}
}

var errTooLarge = errors.New("too large")

func readFile(path string, limit int) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.Size() > int64(limit):
		return nil, errTooLarge
	}
	// A pipe has no size, so the limit is checked again.
	text := bytes.NewBuffer(make([]byte, 0, int(info.Size())+bytes.MinRead))
	if _, err := text.ReadFrom(io.LimitReader(f, int64(limit)+1)); err != nil {
		return nil, err
	}
	if text.Len() > limit {
		return nil, errTooLarge
	}
	return text.Bytes(), nil
}

// CannotRead returns the message for a file that could not be opened or read.
func CannotRead(path string, err error) string {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Sprintf("cannot read %q: no such file", path)
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Sprintf("cannot read %q: %v", path, err)
}
