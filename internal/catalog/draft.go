package catalog

import (
	"fmt"
	"slices"

	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/connectors"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// A draft is a change to a catalog while it is checked. It leaves the catalog's definitions alone.
type draft struct {
	base    *Catalog
	rules   *rulefile.Rules
	added   *Addition // with an entry for each of the rules' sources, windows and queries
	names   namespace
	indexes map[string]Position
	doubt   map[definition]doubt
	sinks   []*connectors.Sink // all that there will be

	hidden    map[string]bool     // the folded names of what it takes out of the catalog
	reindexed map[*Window]*Window // for a window that stays, a copy to take its new indexes
}

// A doubt says how far the errors in a definition spoil the checking of a query that reads it.
type doubt uint8

const (
	sound  doubt = iota
	flawed       // its columns are known, so errors are real, but warnings may not be
	broken       // nothing can be checked against it
)

func newDraft(base *Catalog, rules *rulefile.Rules) *draft {
	return &draft{
		base: base, sinks: base.Sinks, rules: rules, added: &Addition{Files: rules.Files},
		names:   make(namespace, len(rules.Sources)+len(rules.Windows)+len(rules.Queries)),
		indexes: map[string]Position{}, doubt: map[definition]doubt{},
	}
}

func (d *draft) lookup(name string) definition {
	name = fold(name)
	if def, ok := d.names[name]; ok || d.hidden[name] {
		return def
	}
	return d.base.names[name]
}

func (d *draft) limits() queries.Limits {
	l := &d.rules.Limits
	return queries.Limits{Text: l.QueryText, Depth: l.QueryDepth, InList: l.InList}
}

// checkAll checks the draft's definitions, and leaves in added those that are to stand.
func (d *draft) checkAll() Problems {
	problems := slices.Concat(d.declare(), d.checkWindows(), d.checkIndexes(), d.check())
	d.added.Queries = slices.DeleteFunc(d.added.Queries, func(q *Query) bool { return q.View != nil && d.lookup(q.Name).query != q })
	return problems
}

// declare gives every definition its name, before any SQL is checked, so that their order is free.
func (d *draft) declare() (problems Problems) {
	for _, def := range d.rules.Sources {
		s := newSource(def)
		d.added.Sources = append(d.added.Sources, s)
		switch {
		case def.Broken:
			d.doubt[definition{source: s}] = broken
		case def.Flawed:
			d.doubt[definition{source: s}] = flawed
		}
		problems = append(problems, d.claim(def.Name, definition{source: s})...)
	}
	for _, def := range d.rules.Windows {
		w := &Window{Name: def.Name.Value, Window: def.Window.Value, Defined: def.Name.Position()}
		d.added.Windows = append(d.added.Windows, w)
		problems = append(problems, d.claim(def.Name, definition{window: w})...)
	}
	d.added.Queries = make([]*Query, len(d.rules.Queries))
	for i, def := range d.rules.Queries {
		q := newQuery(def)
		if d.added.Queries[i] = q; q.Name != "" && !d.succeedView(q) {
			problems = append(problems, d.claim(def.Name, definition{query: q})...)
		}
	}
	for _, output := range d.rules.Unfed {
		problems = append(problems, d.checkUnfed(output)...)
	}
	return problems
}

const oneNamespace = "streams, tables, windows, queries and views share one namespace, which ignores case"

func (d *draft) claim(name rulefile.Text, def definition) Problems {
	other := d.lookup(name.Value)
	if IsViewTable(name.Value) {
		return Problems{name.Problem(rulefile.Quote(name.Value)+" is the name of the system table of views", "choose another")}
	}
	if other == (definition{}) {
		d.names[fold(name.Value)] = def
		return nil
	}
	// A reader may mean either, unless only one of them is a source.
	if other.source == nil || def.source != nil {
		d.doubt[other] = broken
	}
	return Problems{duplicate(name, other, oneNamespace)}
}

func duplicate(name rulefile.Text, other definition, hint string) Problem {
	kind, defined := other.describe()
	return name.Problem(fmt.Sprintf("duplicate name %s: there is a %s of that name at %s", rulefile.Quote(name.Value), kind, defined), hint)
}

// succeedView settles which of two views has a name, if the second says so. The other is checked, and then dropped.
func (d *draft) succeedView(q *Query) bool {
	if q.View == nil {
		return false
	}
	switch other := d.lookup(q.Name).query; {
	case other == nil || other.View == nil:
		return false
	case q.View.OrReplace && d.base.Query(q.Name) != other:
		d.names[fold(q.Name)] = definition{query: q}
		return true
	}
	return q.View.IfNotExists
}
