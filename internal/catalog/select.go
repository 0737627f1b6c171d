package catalog

import "github.com/eddyq/eddyq/queries/rulefile"

// CheckSelect checks one SELECT against c, as a query with a name that no definition has, and does not add it.
// The query is nil if any problem is an error.
func (c *Catalog) CheckSelect(file, name, sql string) (*Query, Problems) {
	rules, problems := rulefile.ParseSelect(file, name, sql, c.Limits)
	if problems.HasErrors() {
		return nil, problems
	}
	def, d := rules.Queries[0], newDraft(c, rules)
	q := newQuery(def)
	d.added.Queries = []*Query{q}
	problems = append(problems, d.check()...)
	if params := q.Params(); len(params) > 0 {
		problems = append(problems, def.SQL.At(params[0].Offset).Problem("a SELECT with no name cannot have the parameter :"+params[0].Name,
			"write the value in its place, or add INTO and a name to make a template"))
	}
	if problems = problems.Sorted(); problems.HasErrors() {
		return nil, problems
	}
	return q, problems
}

// IsSelect reports whether a text is for [Catalog.CheckSelect], rather than a [Script].
func IsSelect(text []byte) bool { return rulefile.IsSelect(text) }
