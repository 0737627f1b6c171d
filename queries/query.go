package queries

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/logical"
	"github.com/eddyq/eddyq/queries/plan"
)

// A query is a bound query. Whether it runs row by row depends on where it stands, and is settled afterwards.
type query struct {
	logical.Query
	span     cql.Span
	outputs  []output
	sel      *selection // if it is a SELECT
	arms     []*query   // if it is a set operation
	uses     uses
	periodic bool // its rows are stamped with the end of the period that they sum up
	overTime bool // it is the RSTREAM that an OVER TIME stands for
	flawed   bool // it has an error, so its outputs may be invalid or missing
}

// A setting is what surrounds a query.
type setting struct {
	closure *closure // of the nearest subquery in an expression, or nil
	with    *binding // the latest name that a WITH gave, or nil
	inFrom  bool     // whether it is an item of another query
}

// uses is what the text of a query holds, at any depth, that matters to the queries around it.
type uses struct {
	named      []plan.Source // the streams, tables and named queries, each once
	slides     []plan.Window
	instants   []instantUse // those that nothing has given a meaning yet
	arrival    *plan.Stream // a stream that is stamped on arrival, if it reads any
	bare       bool         // whether a relation in it reads a bare stream
	correlated bool         // whether it reads a column of a query around it
}

func (u *uses) add(inner *uses) {
	u.named, u.instants = union(u.named, inner.named), union(u.instants, inner.instants)
	for _, w := range inner.slides {
		u.addSlide(w)
	}
	if u.arrival == nil {
		u.arrival = inner.arrival
	}
	u.bare, u.correlated = u.bare || inner.bare, u.correlated || inner.correlated
}

func (u *uses) addSlide(w plan.Window) {
	if !slices.ContainsFunc(u.slides, func(other plan.Window) bool { return other.Slide == w.Slide }) {
		u.slides = append(u.slides, w)
	}
}

// union appends those of more that a short list lacks.
func union[T comparable](list, more []T) []T {
	for _, x := range more {
		if !slices.Contains(list, x) {
			list = append(list, x)
		}
	}
	return list
}

// query binds a query, and leaves it to be settled.
func (c *checker) query(syntax cql.Query, in setting) *query {
	before := c.errors
	var q *query
	switch syntax := syntax.(type) {
	case *cql.Select:
		q = c.selectQuery(syntax, nil, in)
	case *cql.Top:
		if s, isSelect := syntax.Query.(*cql.Select); isSelect {
			q = c.selectQuery(s, syntax, in)
		} else {
			q = c.selectAll(c.query(syntax.Query, in), syntax, in)
		}
	case *cql.Streamed:
		q = c.streamed(syntax.Operator, syntax.Keyword, c.query(syntax.Query, in))
	case *cql.SetOperation:
		q = c.setOperation(syntax, in)
	case *cql.With:
		q = c.query(syntax.Query, c.with(syntax, in))
	}
	q.span, q.flawed = syntax.Place(), q.flawed || c.errors > before
	return q
}

// whole binds a query that is a stream or a relation in its own right.
func (c *checker) whole(syntax cql.Query, in setting) *query {
	before := c.errors
	q := c.query(syntax, in)
	c.settle(q, q.mayBeStream(), allRows)
	q.flawed = q.flawed || c.errors > before
	return q
}

// mayBeStream reports whether a query is a stream if it stands by itself.
func (q *query) mayBeStream() bool {
	switch {
	case q.sel != nil:
		return q.sel.mayBeDriven()
	case q.Set != nil:
		return q.Set.Operator == logical.UnionAll && !slices.ContainsFunc(q.arms, func(arm *query) bool { return !arm.mayBeStream() })
	}
	return true
}

// settle makes a query a stream or a relation, and reports what that rules out. The demand matters only to a relation.
func (c *checker) settle(q *query, asStream bool, wanted demand) {
	for i := range q.outputs {
		q.setOutput(i, c.orStringUnlessOpen(q.outputs[i].operand))
	}
	switch {
	case q.sel != nil:
		q.IsStream = asStream
		c.settleSelect(q, wanted)
	case q.Set != nil:
		if q.IsStream, q.periodic = asStream, true; q.Set.Operator != logical.UnionAll {
			wanted = summary
		}
		for _, arm := range q.arms {
			c.settle(arm, asStream, wanted)
			q.uses.add(&arm.uses)
			q.periodic = q.periodic && arm.periodic
		}
	case !asStream:
		q.uses.bare = true
		c.warnOfUnbounded(q.span, c.text(q.span)+" is a stream with no window", wanted)
	}
	q.Correlated = q.uses.correlated || len(q.uses.instants) > 0
}

// setOutput replaces the value of an output, as when its use has given it a type.
func (q *query) setOutput(i int, x operand) {
	if q.outputs[i].operand = x; q.sel != nil {
		q.Select.Outputs[i] = x.Expr
	}
}

func (q *query) columns() []column.Field {
	fields := make([]column.Field, len(q.outputs))
	for i, o := range q.outputs {
		fields[i] = column.Field{Name: o.name, Type: o.Type}
	}
	return fields
}

// passedOn returns the outputs of a query that has those of q, with types that can no longer change.
func (q *query) passedOn() []output {
	outputs := slices.Clone(q.outputs)
	for i, o := range outputs {
		if o.valid() {
			outputs[i].Expr = plan.NewColumn(0, i, o.Type)
		}
	}
	return outputs
}
