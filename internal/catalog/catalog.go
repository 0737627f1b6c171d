// Package catalog holds the definitions in force: streams, tables, windows, queries and views, in one namespace.
//
// It turns what package rulefile read into what the engine takes, by checking each query's SQL against the
// sources and typing each template's parameters. A change applies wholly or not at all.
package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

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
)

// A Catalog is a set of definitions that have passed every check. Callers only read its fields.
// Nothing else may use it during Add or RemoveQuery.
type Catalog struct {
	Sources []*Source // in the order of their definition
	Windows []*Window // likewise
	Queries []*Query  // likewise, views among them
	Limits  Limits

	names   namespace
	indexes map[string]Position // by folded name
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
	return &Catalog{Limits: rulefile.DefaultLimits(), indexes: map[string]Position{}}
}

// Load reads a rule file and those that it includes. The catalog is nil if any problem is an error.
func Load(path string) (*Catalog, Problems) {
	c := New()
	added, problems := c.add(rulefile.Load(path, c.Limits))
	if added == nil {
		return nil, problems
	}
	return c, problems
}

// Parse is [Load] for a file in memory. Problems call it name, and its paths are relative to dir.
func Parse(name string, text []byte, dir string) (*Catalog, Problems) {
	c := New()
	added, problems := c.Add(name, text, dir)
	if added == nil {
		return nil, problems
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
	problems = slices.Concat(problems, d.declare(), d.checkWindows(), d.checkIndexes(), d.check()).Sorted()
	if problems.HasErrors() {
		return nil, problems
	}
	d.settle()
	c.Sources, c.Windows = append(c.Sources, d.added.Sources...), append(c.Windows, d.added.Windows...)
	c.Queries, c.Limits = append(c.Queries, d.added.Queries...), rules.Limits
	maps.Copy(c.indexes, d.indexes)
	if len(c.names) == 0 {
		c.names = d.names
	} else {
		maps.Copy(c.names, d.names)
	}
	return d.added, problems
}

// Source returns the stream or table with a name, ignoring case, or nil.
func (c *Catalog) Source(name string) *Source { return c.names[fold(name)].source }

// Window returns the materialized window with a name, ignoring case, or nil.
func (c *Catalog) Window(name string) *Window { return c.names[fold(name)].window }

// Query returns the query or view with a name, ignoring case, or nil.
func (c *Catalog) Query(name string) *Query { return c.names[fold(name)].query }

// ErrInUse is wrapped by the error for removing a query that another reads.
var ErrInUse = errors.New("remove its readers first")

// RemoveQuery removes a query or a view that no other reads, and frees its name.
func (c *Catalog) RemoveQuery(name string) error {
	q := c.Query(name)
	if q == nil {
		if kind, _ := c.names[fold(name)].describe(); kind != "" {
			return fmt.Errorf("%q is a %s, not a query", name, kind)
		}
		return fmt.Errorf("there is no query named %q", name)
	}
	if q.readers > 0 {
		first := c.Queries[slices.IndexFunc(c.Queries, func(other *Query) bool { return slices.Contains(other.Reads, q) })]
		readers := strconv.Quote(first.Name)
		if q.readers > 1 {
			readers += fmt.Sprintf(" and %d more", q.readers-1)
		}
		return fmt.Errorf("the %s %q is read by %s: %w", q.Kind(), q.Name, readers, ErrInUse)
	}
	for _, input := range q.Reads {
		input.readers--
	}
	delete(c.names, fold(name))
	i := slices.Index(c.Queries, q)
	c.Queries = slices.Delete(c.Queries, i, i+1)
	return nil
}
