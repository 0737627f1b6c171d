package catalog

import (
	"fmt"

	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// A draft is a change to a catalog while it is checked. It leaves the catalog alone.
type draft struct {
	base  *Catalog
	rules *rulefile.Rules
	added *Addition // with an entry for each of the rules' sources and queries
	names namespace
	doubt map[*Source]doubt
}

// A doubt says how far the errors in a source's declaration spoil the checking of a query that reads it.
type doubt uint8

const (
	sound  doubt = iota
	flawed       // its columns are known, so errors are real, but warnings may not be
	broken       // nothing can be checked against it
)

func newDraft(base *Catalog, rules *rulefile.Rules) *draft {
	return &draft{
		base: base, rules: rules, added: &Addition{Files: rules.Files},
		names: make(namespace, len(rules.Sources)+len(rules.Queries)), doubt: map[*Source]doubt{},
	}
}

func (d *draft) lookup(name string) definition {
	name = fold(name)
	if def, ok := d.names[name]; ok {
		return def
	}
	return d.base.names[name]
}

// declare gives every definition its name, before any SQL is checked, so that their order is free.
func (d *draft) declare() (problems Problems) {
	claim := func(name rulefile.Text, def definition) {
		const format, hint = "duplicate name %s: there is a %s of that name at %s",
			"streams, tables and queries share one namespace, which ignores case"
		switch other := d.lookup(name.Value); {
		case other.source != nil:
			message := fmt.Sprintf(format, rulefile.Quote(name.Value), other.source.Kind(), other.source.Defined)
			problems = append(problems, name.Problem(message, hint))
			if def.source != nil {
				d.doubt[other.source] = broken // a query may mean either
			}
		case other.query != nil:
			message := fmt.Sprintf(format, rulefile.Quote(name.Value), "query", other.query.Defined)
			problems = append(problems, name.Problem(message, hint))
			d.rules.Incomplete = d.rules.Incomplete || def.source != nil
		default:
			d.names[fold(name.Value)] = def
		}
	}
	for _, def := range d.rules.Sources {
		s := newSource(def)
		d.added.Sources = append(d.added.Sources, s)
		switch {
		case def.Broken:
			d.doubt[s] = broken
		case def.Flawed:
			d.doubt[s] = flawed
		}
		claim(def.Name, definition{source: s})
	}
	d.added.Queries = make([]*Query, len(d.rules.Queries))
	for i, def := range d.rules.Queries {
		q := &Query{Name: def.Name.Value, SQL: def.SQL.Value, Description: def.Description, HasParams: def.Params != nil}
		d.added.Queries[i] = q
		if q.Name != "" {
			q.Defined = def.Name.Position()
			claim(def.Name, definition{query: q})
		}
	}
	return problems
}

// A scope shows a draft to the checker of one query, and notes what the query named.
type scope struct {
	*draft
	worst doubt
}

// Lookup implements [queries.Scope].
func (s *scope) Lookup(name string) plan.Source {
	def := s.lookup(name)
	if def.query != nil {
		return &plan.Node{} // the checker refuses a query in a FROM, whatever its columns
	}
	if def.source == nil {
		if s.rules.Incomplete {
			s.worst = broken
		}
		return nil
	}
	doubt := s.doubt[def.source]
	if s.worst = max(s.worst, doubt); doubt == broken {
		return nil
	}
	return def.source.Plan()
}

// Names implements [queries.Scope].
func (s *scope) Names() []string {
	var names []string
	for _, sources := range [][]*Source{s.base.Sources, s.added.Sources} {
		for _, source := range sources {
			names = append(names, source.Name)
		}
	}
	return names
}
