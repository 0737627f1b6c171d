package queries

import (
	"slices"
	"strings"

	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

// findSource makes an item read what its name means: a query of a WITH, or something that is declared.
func (b *binder) findSource(it *item) {
	name := it.syntax.Name
	if bound := b.sel.with.find(name); bound != nil {
		b.readBinding(it, bound)
		return
	}
	if !b.findDeclared(it, name) {
		return
	}
	// What follows # chooses a way of naming a view, and is no part of its name.
	if name.Quoted && name.Text != it.name && !strings.HasPrefix(name.Text, it.name+"#") {
		b.fail(name.Span, "unknown stream or table "+quote(name.Text), "case matters in quotes; "+didYouMean(it.name))
	}
	it.known, it.stream = true, it.Source.IsStream()
	b.sel.uses.add(&uses{named: []plan.Source{it.Source}, arrival: it.arrival})
}

func (b *binder) findDeclared(it *item, name cql.Name) bool {
	switch source := b.scope.Lookup(name.Text).(type) {
	case *plan.Stream:
		it.name, it.columns, it.Source = source.Name, source.Columns, source
		b.addSources(it, source)
		return true
	case *plan.Table:
		it.name, it.columns, it.Source = source.Name, source.Columns, source
		b.addSources(it, source)
		return true
	}
	if w := b.scope.Window(name.Text); w != nil {
		it.name, it.columns, it.Source, it.Window, it.Of = w.Name, w.Stream.Columns, w.Stream, w.Window, w
		it.windowed, it.partition = true, w.Window.Partition
		b.addSources(it, w.Stream)
		return true
	}
	switch named := b.scope.Query(name.Text); {
	case named == nil:
		b.fail(name.Span, "unknown stream or table "+quote(name.Text), b.sourceHint(name.Text))
	case len(named.Params) > 0:
		b.fail(name.Span, quote(name.Text)+" is a template, so it cannot stand in a FROM",
			"write its SQL here as a subquery, or give it constants in place of its parameters")
	default:
		it.name, it.columns, it.Source, it.periodic = named.query.Name, named.query.Columns, named.asSource(), named.periodic
		b.addSources(it, named.Sources...)
		return true
	}
	return false
}

// addSources notes the streams and tables under an item.
func (c *checker) addSources(it *item, sources ...plan.Source) {
	c.sources = union(c.sources, sources)
	for _, source := range sources {
		if table, isTable := source.(*plan.Table); !isTable || table.Time != plan.NoTime {
			c.timedReads++
		}
		if stream, ok := source.(*plan.Stream); ok && stream.Time == plan.NoTime {
			it.arrival = stream
		}
	}
}

func (b *binder) sourceHint(name string) string {
	if b.isMuted() {
		return ""
	}
	names := slices.Clone(b.scope.Names())
	for bound := b.sel.with; bound != nil; bound = bound.earlier {
		names = append(names, bound.name)
	}
	if slices.Sort(names); len(names) == 0 {
		return "declare it under streams or tables"
	}
	return choose(name, names, "declare it under streams or tables; the names are")
}
