package catalog

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"

	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// A Change is an edit that has passed every check. It is good until the catalog next changes.
type Change struct {
	Summary
	Gone        Addition  // deleted or replaced
	Added       *Addition // created, or replacing
	Renewed     []*Source // they keep their rows and their readers, but may be parsed otherwise
	Successions []Succession
	Alters      []Alter   // in the order written. A view to be rebuilt is among the Successions too.
	Truncated   []*Source // the streams whose history is to go

	checked *draft
	dropped map[string]bool // by folded name
	stated  map[string]bool // likewise, what the edit defines
	touches []func()        // to the definitions that stay
}

// Drops reports whether the change deletes what has a name, even if it then creates it again.
func (ch *Change) Drops(name string) bool { return ch.dropped[fold(name)] }

// A Succession is a query that goes on under its name. If New is Old, only its instances change.
type Succession struct {
	Old, New  *Query
	Instances []*plan.Instances // those that the edit gives

	all    bool            // whether the edit has the say over every instance
	listed map[string]bool // or else over these, which the old definition gave
}

// newSuccession returns the succession in which stated has the params that the edit gives.
func newSuccession(old, next, stated *Query) Succession {
	s := Succession{Old: old, New: next, Instances: stated.instances, all: old.FromFile && (old.HasParams || stated.HasParams)}
	if stated.HasParams && old.listed != nil {
		s.listed = old.listed.ids
	}
	return s
}

// Withdraws reports whether an instance that Old has is to go, unless the edit gives it again.
func (s *Succession) Withdraws(id []byte) bool { return s.all || s.listed[string(id)] }

// Given returns the ids of Instances.
func (s *Succession) Given() map[string]bool { return idsOf(s.Instances) }

func idsOf(groups []*plan.Instances) map[string]bool {
	ids := map[string]bool{}
	for _, group := range groups {
		for row := range group.IDs.Len() {
			ids[string(group.IDs.Text(row))] = true
		}
	}
	return ids
}

// Limits returns the limits that are in force after the change.
func (ch *Change) Limits() Limits { return ch.checked.rules.Limits }

// Commit makes a change that [Catalog.Plan] gave.
func (c *Catalog) Commit(ch *Change) {
	for _, q := range ch.Gone.Queries {
		c.expel(q)
	}
	for _, w := range ch.Gone.Windows {
		delete(c.names, fold(w.Name))
	}
	for _, s := range ch.Gone.Sources {
		delete(c.names, fold(s.Name))
	}
	for _, s := range ch.Renewed {
		c.names[fold(s.Name)] = definition{source: s}
	}
	if len(ch.Gone.Windows) > 0 {
		c.Windows = slices.DeleteFunc(c.Windows, func(w *Window) bool { return c.Window(w.Name) == nil })
	}
	if len(ch.Gone.Sources)+len(ch.Renewed) > 0 {
		for i, s := range c.Sources {
			c.Sources[i] = c.Source(s.Name)
		}
		c.Sources = slices.DeleteFunc(c.Sources, func(s *Source) bool { return s == nil })
	}
	for _, touch := range ch.touches {
		touch()
	}
	c.admit(ch.checked)
}

// all yields every definition, in an order that depends only on the changes so far.
func (c *Catalog) all() iter.Seq[definition] {
	return func(yield func(definition) bool) {
		for _, s := range c.Sources {
			if !yield(definition{source: s}) {
				return
			}
		}
		for _, w := range c.Windows {
			if !yield(definition{window: w}) {
				return
			}
		}
		for _, q := range c.Queries {
			if !yield(definition{query: q}) {
				return
			}
		}
	}
}

// A listing remembers the params that came in a request, to tell them from the instances posted since.
type listing struct {
	digest [sha256.Size]byte
	ids    map[string]bool
}

// list notes that q's instances came from params.
func (q *Query) list(params *rulefile.Params) {
	q.listed = &listing{digest: digest(params), ids: idsOf(q.instances)}
}

func (l *listing) is(params *rulefile.Params) bool { return l != nil && l.digest == digest(params) }

func digest(params *rulefile.Params) [sha256.Size]byte {
	hash := sha256.New()
	for _, row := range params.Rows {
		for _, cell := range row.Cells {
			fmt.Fprintf(hash, "%q%q%t", cell.Name.Value, cell.Value.Value, cell.Null)
		}
		fmt.Fprintln(hash)
	}
	return [sha256.Size]byte(hash.Sum(nil))
}
