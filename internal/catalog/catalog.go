// Package catalog holds the definitions in force: streams, tables and queries, in one namespace.
//
// It turns what package rulefile read into what the engine takes, by checking each query's SQL against the
// sources and typing each template's parameters. A change applies wholly or not at all.
package catalog

import (
	"fmt"
	"maps"
	"slices"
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
	// Limits bound what eddyq accepts. A catalog's are never zero.
	Limits = rulefile.Limits
)

// A Catalog is a set of definitions that have passed every check. Callers only read its fields.
// Nothing else may use it during Add or RemoveQuery.
type Catalog struct {
	Sources []*Source // in the order of their definition
	Queries []*Query  // likewise
	Limits  Limits

	names namespace
}

// A namespace finds definitions by folded name.
type namespace map[string]definition

// A definition is a source or a query.
type definition struct {
	source *Source
	query  *Query
}

func fold(name string) string { return strings.ToLower(name) }

// An Addition lists what one change added.
type Addition struct {
	Sources []*Source
	Queries []*Query
	Files   []string // the rule files that were read
}

// New returns an empty catalog with the default limits.
func New() *Catalog { return &Catalog{Limits: rulefile.DefaultLimits()} }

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

// Add puts the definitions of a rule file on top of c, whose sources its queries may read. If any problem is
// an error, the addition is nil and c is unchanged.
func (c *Catalog) Add(name string, text []byte, dir string) (*Addition, Problems) {
	return c.add(rulefile.Parse(name, text, dir, c.Limits))
}

func (c *Catalog) add(rules *rulefile.Rules, problems Problems) (*Addition, Problems) {
	d := newDraft(c, rules)
	problems = slices.Concat(problems, d.declare(), d.check()).Sorted()
	if problems.HasErrors() {
		return nil, problems
	}
	c.Sources, c.Queries = append(c.Sources, d.added.Sources...), append(c.Queries, d.added.Queries...)
	c.Limits = rules.Limits
	if len(c.names) == 0 {
		c.names = d.names
	} else {
		maps.Copy(c.names, d.names)
	}
	return d.added, problems
}

// Source returns the stream or table with a name, ignoring case, or nil.
func (c *Catalog) Source(name string) *Source { return c.names[fold(name)].source }

// Query returns the query with a name, ignoring case, or nil.
func (c *Catalog) Query(name string) *Query { return c.names[fold(name)].query }

// RemoveQuery removes a query, and frees its name.
func (c *Catalog) RemoveQuery(name string) error {
	q := c.Query(name)
	if q == nil {
		if s := c.Source(name); s != nil {
			return fmt.Errorf("%q is a %s, not a query", name, s.Kind())
		}
		return fmt.Errorf("there is no query named %q", name)
	}
	delete(c.names, fold(name))
	i := slices.Index(c.Queries, q)
	c.Queries = slices.Delete(c.Queries, i, i+1)
	return nil
}
