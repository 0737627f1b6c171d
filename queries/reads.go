package queries

import "github.com/eddyq/eddyq/queries/cql"

// A Reference is a name in a FROM.
type Reference struct {
	Name        string
	Offset, End int // bytes into the text
}

// Reads returns the names in a query's FROMs, less those that a WITH defines, in the order of the text.
// It checks nothing, and stops at a mistake in the syntax.
func Reads(sql string, limits Limits) []Reference {
	w := borrowWorkspace()
	defer w.release()
	names, whole := w.parser.Reads(sql, cql.Limits(limits), cql.PipesJoin)
	if !whole {
		if others, _ := w.parser.Reads(sql, cql.Limits(limits), cql.PipesOr); len(others) > len(names) {
			names = others
		}
	}
	references := make([]Reference, len(names))
	for i, name := range names {
		references[i] = Reference{Name: name.Text, Offset: name.Offset, End: name.End}
	}
	return references
}
