// Package catalog holds the definitions in force: streams, tables, windows, queries and views, in one namespace.
//
// It turns what package rulefile read into what the engine takes, by checking each query's SQL against the
// sources and typing each template's parameters. A change applies wholly or not at all.
package catalog

import (
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/queries/connectors"
	"github.com/eddyq/eddyq/queries/rulefile"
)

type (
	// A Problem is an error or a warning, with its place.
	Problem = rulefile.Problem
	// Problems are in the order of their places.
	Problems = rulefile.Problems
	// A Position is a file, a line and a column.
	Position = rulefile.Position
	// Limits bound what eddyq accepts. Only Memory can be zero in a catalog's.
	Limits = rulefile.Limits
	// A Snapshot holds a rule file and all the files that it names.
	Snapshot = rulefile.Snapshot
)

// A Catalog is a set of definitions that have passed every check. Callers only read its fields.
// Nothing else may use it during Add or Commit. Others may read it during Plan, of which one runs at a time.
type Catalog struct {
	Sources []*Source          // in the order of their definition
	Windows []*Window          // likewise
	Queries []*Query           // likewise until one is removed, for which see InOrder; views are among them
	Sinks   []*connectors.Sink // in the order of their definition. A reload replaces the list, and changes none of it.
	Limits  Limits
	Path    string // of the rule file, if it was loaded from one

	names   namespace
	readers map[string]map[*Query]struct{} // by the folded name that their SQL has
	stored  bool                           // see NewStored
	share   partition.Share                // see Enter
	serial  uint64                         // of the latest query or source
}

// A namespace finds definitions by folded name.
type namespace map[string]definition

// A definition is a source, a window or a query, or the lack of one.
type definition struct {
	source *Source
	window *Window
	query  *Query
}

// describe returns the kind of a definition, and its place. The kind is empty if there is none.
func (d definition) describe() (kind string, defined Position) {
	switch {
	case d.source != nil:
		return d.source.Kind(), d.source.Defined
	case d.window != nil:
		return "window", d.window.Defined
	case d.query != nil:
		return d.query.Kind(), d.query.Defined
	}
	return "", Position{}
}

func (d definition) name() string {
	switch {
	case d.source != nil:
		return d.source.Name
	case d.window != nil:
		return d.window.Name
	}
	return d.query.Name
}

// fromFile returns the definition's mark of having come from the rule file.
func (d definition) fromFile() *bool {
	switch {
	case d.source != nil:
		return &d.source.FromFile
	case d.window != nil:
		return &d.window.FromFile
	}
	return &d.query.FromFile
}

func fold(name string) string { return strings.ToLower(name) }

// An Addition lists what one change added.
type Addition struct {
	Sources []*Source
	Windows []*Window
	Queries []*Query
	Files   []string // the rule files that were read
}

// InputsFirst returns the queries with each after those that it reads, and otherwise in their order.
func (a *Addition) InputsFirst() []*Query {
	ordered := slices.Clone(a.Queries)
	slices.SortStableFunc(ordered, func(a, b *Query) int { return a.level - b.level })
	return ordered
}

// New returns an empty catalog with the default limits.
func New() *Catalog {
	return &Catalog{Limits: rulefile.DefaultLimits(), readers: map[string]map[*Query]struct{}{}}
}

// Load reads a rule file and those that it includes. The catalog is nil if any problem is an error.
func Load(path string) (*Catalog, Problems) {
	c, problems := FromRules(rulefile.Load(path, rulefile.DefaultLimits()))
	if c != nil {
		c.Path = path
	}
	return c, problems
}

// Parse is [Load] for a file in memory. Problems call it name, and its paths are relative to dir.
func Parse(name string, text []byte, dir string) (*Catalog, Problems) {
	return FromRules(rulefile.Parse(name, text, dir, rulefile.DefaultLimits()))
}

// FromRules is [Load] for rules that have been read, with the problems that reading them gave.
func FromRules(rules *rulefile.Rules, problems Problems) (*Catalog, Problems) {
	c := New()
	added, problems := c.add(rules, problems)
	if added == nil {
		return nil, problems
	}
	for _, def := range c.names {
		*def.fromFile() = true
	}
	return c, problems
}

// Add puts the definitions of a rule file on top of c, whose definitions its queries may read. If any problem is
// an error, the addition is nil and c is unchanged.
func (c *Catalog) Add(name string, text []byte, dir string) (*Addition, Problems) {
	return c.add(rulefile.Parse(name, text, dir, c.Limits))
}

func (c *Catalog) add(rules *rulefile.Rules, problems Problems) (*Addition, Problems) {
	d := newDraft(c, rules)
	if problems = slices.Concat(problems, d.checkFiles(), d.checkKeys(), d.declareSinks(), d.checkAll()).Sorted(); problems.HasErrors() {
		return nil, problems
	}
	c.admit(d)
	return d.added, problems
}

// Source returns the stream or table with a name, ignoring case, or nil.
func (c *Catalog) Source(name string) *Source { return c.names[fold(name)].source }

// Window returns the materialized window with a name, ignoring case, or nil.
func (c *Catalog) Window(name string) *Window { return c.names[fold(name)].window }

// Query returns the query or view with a name, ignoring case, or nil.
func (c *Catalog) Query(name string) *Query { return c.names[fold(name)].query }

// Kind returns what has a name, ignoring case: a stream, table, window, query or view, or "" for nothing.
func (c *Catalog) Kind(name string) string {
	kind, _ := c.names[fold(name)].describe()
	return kind
}
