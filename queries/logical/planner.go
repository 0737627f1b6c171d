package logical

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// A Planner plans one query. The zero Planner is ready to use.
type Planner struct {
	subqueries []*Subquery
	variables  int
	source     plan.Source // for unit
	top        scope       // for whatever is not correlated
}

// NewSubquery returns the expression for a subquery.
func (p *Planner) NewSubquery(s *Subquery) *plan.Expr {
	e := &plan.Expr{Op: opSubquery, Type: column.Bool, Index: len(p.subqueries), Args: plus(s.Captures)}
	p.subqueries = append(p.subqueries, s)
	if s.Timed {
		e.Args = append(e.Args, now)
	}
	switch s.Kind {
	case Scalar:
		e.Type = s.Select.Outputs[0].Type
	case Some:
		e.Args = append(e.Args, s.X)
	}
	return e
}

// Plan returns the node that gives the results of a query, which is not correlated. No other node reads it.
// The source is any stream or table that the query reads.
func (p *Planner) Plan(q *Query, source plan.Source, isTemplate bool) *plan.Node {
	if p.source = source; isTemplate && q.IsStream && q.Streamed == nil {
		return newNode(plan.Rows, p.rowByRow(q, true)...)
	}
	return p.build(q, &p.top)
}

// node returns the one node of a query that others read. If it is correlated, the scope's hidden columns come first.
func (p *Planner) node(q *Query, sc *scope) *plan.Node {
	if !q.Correlated {
		sc = &p.top
	}
	n := sc.nodes[q]
	if n == nil {
		if n = p.build(q, sc); sc.nodes == nil {
			sc.nodes = make(map[*Query]*plan.Node)
		}
		sc.nodes[q] = n
	}
	return n
}

func (p *Planner) build(q *Query, sc *scope) *plan.Node {
	switch {
	case q.Streamed != nil && q.Streamed.Operator == plan.Rows:
		return p.rstream(q.Streamed)
	case q.Streamed != nil:
		return newNode(q.Streamed.Operator, p.relation(q.Streamed.Query, sc)...)
	case q.IsStream:
		return newNode(plan.Rows, p.rowByRow(q, false)...)
	}
	return newNode(plan.Changes, p.relation(q, sc)...)
}

// rowByRow returns the driven blocks that give a stream.
func (p *Planner) rowByRow(q *Query, needsOrigin bool) []*plan.Block {
	switch {
	case q.Select != nil && needsOrigin:
		return []*plan.Block{p.withOrigin(q.Select)}
	case q.Select != nil:
		return []*plan.Block{p.selection(q.Select, &p.top, nil)}
	case q.Set != nil:
		var blocks []*plan.Block
		for _, arm := range q.Set.Arms {
			blocks = append(blocks, convert(p.rowByRow(arm, needsOrigin), q.Set.Types)...)
		}
		return blocks
	}
	n := p.node(q, &p.top)
	return []*plan.Block{flowOver(n, true).block(columnsOf(n.Columns))}
}

// relation returns the blocks whose bag union is a query, or all the rows so far if it is a stream.
// They select the scope's hidden columns, and then the query's.
func (p *Planner) relation(q *Query, sc *scope) []*plan.Block {
	switch {
	case q.IsStream:
		n := p.node(q, sc)
		f := sc.divide(flowOver(n, false))
		return []*plan.Block{f.block(plus(each(sc.hidden, f.eval), columnsOf(n.Columns)...))}
	case q.Set != nil:
		return p.set(q.Set, sc)
	}
	return []*plan.Block{p.selection(q.Select, sc, nil)}
}

// variable returns a name that is used nowhere else.
func (p *Planner) variable(t column.Type) *plan.Expr {
	p.variables++
	return &plan.Expr{Op: opVariable, Type: t, Index: p.variables}
}

func (p *Planner) variableLike(e *plan.Expr) *plan.Expr { return p.variable(e.Type) }

// name binds a new variable in f to a value over its items.
func (p *Planner) name(f *flow, value *plan.Expr) *plan.Expr {
	v := p.variableLike(value)
	f.bind(v, value)
	return v
}

func newNode(operator plan.Operator, inputs ...*plan.Block) *plan.Node {
	return &plan.Node{Operator: operator, Inputs: inputs, Columns: inputs[0].Types()}
}

// unit returns a relation that always has one row, with no columns: the one group of none of a source's rows.
func (p *Planner) unit() *plan.Node {
	item := plan.Item{Source: p.source}
	if p.source.IsStream() {
		item.Window = nowWindow
	}
	return &plan.Node{Operator: plan.Group, Always: true, Inputs: []*plan.Block{{Items: []plan.Item{item}, Where: no}}}
}

// columnsOf returns all the columns of a block's first item.
func columnsOf(types []column.Type) []*plan.Expr {
	columns := make([]*plan.Expr, len(types))
	for i, t := range types {
		columns[i] = plan.NewColumn(0, i, t)
	}
	return columns
}

func typesOf(list []*plan.Expr) []column.Type { return (&plan.Block{Select: list}).Types() }
