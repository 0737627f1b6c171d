package rulefile

import (
	"slices"
	"strings"

	"github.com/eddyq/eddyq/queries/cql"
)

// A Drop removes a definition that was there before the statements.
type Drop struct {
	Kind     string // stream, table, window, index, query or view
	Name     Text
	IfExists bool
}

var dropKinds = map[cql.Action]string{
	cql.DropStream: "stream", cql.DropTable: "table", cql.DropWindow: "window",
	cql.DropIndex: "index", cql.DropQuery: "query", cql.DropView: "view",
}

// ParseStatements reads the statements of a request, which unlike those of a file may drop things.
func ParseStatements(text []byte, limits Limits) (*Rules, Problems) {
	d := &decoder{loader: newLoader(limits), file: newFile(Body, "", text)}
	d.live, d.file.script = true, true
	if d.statements(); d.errors == 0 && isBlank(string(d.file.text)) {
		d.fail(Place{d.file, 1, 1}, "there is no statement", "send SQL, such as SELECT * FROM STREAM")
	}
	return d.finish()
}

func isBlank(script string) bool {
	for range cql.Statements(script) {
		return false
	}
	return true
}

// act reads a statement that defines nothing.
func (r *scriptReader) act(s *cql.Statement, name Text) {
	kind, drops := dropKinds[s.Action]
	switch {
	case s.Action == cql.Truncate:
		r.rules.Truncates = append(r.rules.Truncates, name)
	case !drops:
		r.rules.Alters = append(r.rules.Alters, Alter{s.Action, name, s.Force})
	case !r.takeBack(kind, name.Value):
		r.rules.Drops = append(r.rules.Drops, Drop{kind, name, s.IfExists})
	}
}

// takeBack undoes what an earlier statement of the same script defined, and reports whether there was one.
func (r *scriptReader) takeBack(kind, name string) bool {
	is := func(other Text) bool { return strings.EqualFold(other.Value, name) }
	switch rules := &r.rules; kind {
	case "stream", "table":
		return remove(&rules.Sources, func(s *Source) bool { return is(s.Name) && s.Table == (kind == "table") })
	case "window":
		remove(&rules.Indexes, func(i *Index) bool { return is(i.Window) })
		return remove(&rules.Windows, func(w *Window) bool { return is(w.Name) })
	case "index":
		return remove(&rules.Indexes, func(i *Index) bool { return is(i.Name) })
	case "view":
		// One that may have stood in for an older view leaves that one to be dropped.
		conditional := slices.ContainsFunc(rules.Queries, func(q *Query) bool {
			return is(q.Name) && q.View != nil && (q.View.OrReplace || q.View.IfNotExists)
		})
		if conditional {
			rules.Drops = append(rules.Drops, Drop{kind, Text{name, r.start.place}, true})
		}
		return remove(&rules.Queries, func(q *Query) bool { return is(q.Name) && q.View != nil })
	}
	delete(r.into, strings.ToLower(name))
	return remove(&r.rules.Queries, func(q *Query) bool { return is(q.Name) && q.View == nil })
}

func remove[T any](list *[]T, matches func(T) bool) bool {
	before := len(*list)
	*list = slices.DeleteFunc(*list, matches)
	return len(*list) < before
}
