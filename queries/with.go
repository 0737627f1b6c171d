package queries

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/queries/cql"
)

// A binding is a query that a WITH has named. It is bound and planned once, however many items read it.
type binding struct {
	name    string
	query   *query
	closure *closure // in which it was bound
	earlier *binding
}

// find returns the latest binding of a name, from b backwards, or nil.
func (b *binding) find(name cql.Name) *binding {
	for b != nil && !name.Matches(b.name) {
		b = b.earlier
	}
	return b
}

// with returns a setting with the names of a WITH. Each query sees the names before its own.
func (c *checker) with(syntax *cql.With, in setting) setting {
	for i, entry := range syntax.Bindings {
		if !c.nest(entry.Name.Span) {
			break
		}
		if slices.ContainsFunc(syntax.Bindings[:i], func(b cql.Binding) bool { return strings.EqualFold(b.Name.Text, entry.Name.Text) }) {
			c.fail(entry.Name.Span, "two queries in WITH are called "+quote(entry.Name.Text), "give each its own name")
		}
		q := c.whole(entry.Query, in)
		c.rename(q, entry)
		c.refuseDuplicates(q)
		in.with = &binding{name: entry.Name.Text, query: q, closure: in.closure, earlier: in.with}
	}
	return in
}

// rename gives the first columns of a query the names in parentheses after its own.
func (c *checker) rename(q *query, entry cql.Binding) {
	for i, name := range entry.Columns {
		if i < len(q.outputs) {
			q.outputs[i].name, q.outputs[i].at = name.Text, name.Span
		} else if !q.flawed {
			c.fail(name.Span, fmt.Sprintf("%s has only %s, so there is none to call %s", quote(entry.Name.Text), count(len(q.outputs), "column"),
				quote(name.Text)), "remove the name, or select another column")
			return
		}
	}
}

func (b *binder) readBinding(it *item, bound *binding) {
	if it.name = bound.name; bound.query.uses.correlated && bound.closure != b.sel.closure {
		b.fail(it.syntax.Name.Span, quote(it.name)+" uses columns of an outer query, so a further subquery cannot read it",
			"move the WITH into this subquery")
		return
	}
	b.readQuery(it, bound.query)
}
