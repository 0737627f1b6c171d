package queries

import (
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

// PrepareWindow checks a materialized window over a stream, given what would stand between its brackets.
// The window is nil if any of the problems is an error. Its Indexes and OnDisk are left for the caller.
func PrepareWindow(name, window string, stream *plan.Stream, limits Limits) (*plan.Materialized, []Problem) {
	w := borrowWorkspace()
	defer w.release()
	in := input{name: name, sql: window, limits: cql.Limits(limits).OrDefaults()}
	syntax, tree, err := w.parser.ParseWindow(window, in.limits)
	if err != nil {
		return nil, []Problem{{Offset: err.Offset, End: err.End, Message: err.Message, Hint: err.Hint}}
	}
	c := w.walk(in, checking, nil)
	it := &item{syntax: &cql.Item{Span: syntax.Span, Window: syntax}, name: stream.Name, columns: stream.Columns, known: true, stream: true}
	switch {
	case len(tree.Params) > 0:
		c.fail(tree.Params[0].Span, "a materialized window cannot have the parameter :"+tree.Params[0].Text,
			"write a constant, or put the window in the template itself")
	case syntax.Delay != nil:
		c.fail(syntax.Span, "DELAY is not a window, so it cannot be materialized", "write it in the FROM of a query")
	case syntax.Preceding.Written():
		c.fail(syntax.Preceding, "PRECEDING depends on a query's driving row, so it cannot be materialized", "write it in the FROM of a query")
	default:
		c.window(it, syntax)
		if w := it.Window; w.Rows == nil && w.Range == nil && w.Reach == nil && c.errors == 0 {
			c.warn(syntax.Span, "the window "+quote(name)+" is unbounded, so it grows with every row", "give it a limit such as RANGE 1h or ROWS 1000")
		}
	}
	if c.errors > 0 {
		return nil, c.problems
	}
	return &plan.Materialized{Name: name, Stream: stream, Window: it.Window}, c.problems
}
