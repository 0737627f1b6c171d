package queries

import (
	"fmt"

	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/logical"
	"github.com/eddyq/eddyq/queries/plan"
)

// A closure gathers what a subquery in an expression reads from the query around it.
type closure struct {
	outer    binder
	captures logical.ExprSet
}

// outerFrame returns the names that a query sees beyond its own, or nil.
func (in setting) outerFrame() *frame {
	if in.closure == nil {
		return nil
	}
	return in.closure.outer.frame
}

// read returns a value of an item, for use in b's query. One from a query around it is captured by each subquery between.
func (b *binder) read(it *item, value *plan.Expr, at cql.Span) *plan.Expr {
	s := b.sel
	if it.owner != s {
		s.uses.correlated = true
		return logical.NewCapture(s.closure.captures.Add(s.closure.outer.read(it, value, at)), value.Type)
	}
	if b.clause == "" {
		b.work.mentions = append(b.work.mentions, mention{s, value, at})
	}
	return value
}

// subquery binds EXISTS (…) or a scalar subquery.
func (b *binder) subquery(e *cql.Subquery) operand {
	if e.Exists {
		return b.nested(e.Query, &logical.Subquery{Kind: logical.Exists}, operand{})
	}
	return b.nested(e.Query, &logical.Subquery{Kind: logical.Scalar}, operand{})
}

// some binds x op ANY (…). Its plan tests x up to four times.
func (b *binder) some(op plan.Op, x cql.Expr, syntax cql.Query) operand {
	return b.nested(syntax, &logical.Subquery{Kind: logical.Some, Op: op}, b.bindShared(x, 3))
}

// nested binds a query inside an expression, where it is a relation. Only Some has an x.
func (b *binder) nested(syntax cql.Query, sub *logical.Subquery, x operand) operand {
	if !b.nest(syntax.Place()) {
		return operand{}
	}
	before := b.errors
	in := setting{closure: &closure{outer: *b}, with: b.sel.with}
	q := b.query(syntax, in)
	switch {
	case q.flawed, sub.Kind == logical.Exists:
	case len(q.outputs) != 1:
		b.fail(q.span, fmt.Sprintf("this subquery must have 1 column, but it has %d", len(q.outputs)), "select one value, or write EXISTS")
	case sub.Kind == logical.Some:
		if xs := []operand{x, q.outputs[0].operand}; b.compared(xs) {
			x = xs[0]
			q.setOutput(0, xs[1])
		}
	}
	if q.sel == nil {
		q = b.selectAll(q, nil, in)
	}
	wanted := allRows
	if b.errors == 0 && q.Select.IsLinkedByKeys() {
		wanted = summary
	}
	b.settle(q, false, wanted)
	q.uses.correlated = false // read has marked the queries that are
	b.sel.uses.add(&q.uses)
	if b.sel.hasSubquery = true; q.flawed || b.errors > before || sub.Kind == logical.Some && !x.valid() {
		return operand{}
	}
	sub.Select, sub.Captures, sub.Timed, sub.X = q.Select, in.closure.captures.List, len(q.uses.instants) > 0, x.Expr
	return operand{Expr: b.planner.NewSubquery(sub)}
}
