package queries

import (
	"fmt"

	"github.com/eddyq/eddyq/internal/column"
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
	if b.errors == before && !q.flawed && q.Select.IsLinkedByKeys() {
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

// previous binds previous(x BY keys WITHIN length), all of which must read one stream.
func (b *binder) previous(e *cql.Previous) operand {
	inner := *b
	inner.clause = "previous"
	args := append([]operand{orString(inner.bind(e.X))}, inner.bindAll(e.By)...)
	for i, key := range args[1:] {
		args[1+i] = b.comparable(orString(key), "BY")
	}
	within := plan.NewConst(column.Null(column.Interval))
	if e.Within != nil {
		within = b.span(e.Within, "WITHIN", delayLength)
	}
	all := apply(plan.And, column.Bool, args...)
	if !all.valid() || within == nil || b.sel.doubtful || !b.nest(e.Span) {
		return operand{}
	}
	it := b.sel.onlyItem(all.Items())
	switch {
	case it == nil || logical.ReachesOut(all.Expr):
		return b.fail(e.Span, b.text(e.Span)+" must read the columns of one stream in this FROM, and nothing else", "move the rest outside it")
	case !it.stream:
		return b.fail(e.Span, "previous needs a stream, but the rows of "+b.describe(it)+" have no order", "use it on a stream, or on ISTREAM(…)")
	case e.Within != nil:
		b.measuresTime(it, e.Within.Place())
	}
	return operand{Expr: logical.NewPrevious(it.slot, within, all.Args[0], all.Args[1:])}
}

// onlyItem returns the item whose bit is set, or nil if there are several. With none it is the only item, or the driver.
func (s *selection) onlyItem(items uint16) *item {
	for _, it := range s.items {
		if items == 1<<it.slot || items == 0 && (it == s.driver || len(s.items) == 1) {
			return it
		}
	}
	return nil
}
