package queries

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

// A result is a planned query: the node that gives its rows, and what its columns are called.
// It is zero if there were errors.
type result struct {
	node    *plan.Node
	columns []column.Field
}

// query plans a query under a stream operator, which is empty if none is written.
// Where a part is unsupported it still walks what it can, to report the errors there.
func (c *checker) query(q cql.Query, operator cql.StreamOperator) result {
	switch q := q.(type) {
	case *cql.Select:
		return c.selectQuery(q, operator)
	case *cql.Streamed:
		if operator != "" {
			c.unsupported(q.Keyword, nestedOperators)
		}
		return c.query(q.Query, q.Operator)
	case *cql.Top:
		c.unsupported(q.Keyword, topRows)
		c.query(q.Query, operator)
	case *cql.SetOperation:
		c.unsupported(q.Keyword, setOperations)
		for _, arm := range q.Arms {
			c.query(arm, operator)
		}
	case *cql.With:
		c.unsupported(q.Keyword, withQueries)
	}
	return result{}
}

func (c *checker) selectQuery(s *cql.Select, operator cql.StreamOperator) result {
	c.refuseSummaries(s)
	from := c.from(s)
	if from == nil {
		return result{}
	}
	if operator == "" {
		from.chooseDriver()
	}
	b := binder{checker: c, query: s, from: from, hasInstant: from.driven || operator == cql.RStream || from.doubtful}
	b.frame = b.joinAll(s.From)
	var where *plan.Expr
	if s.Where != nil {
		where = b.condition(s.Where, "WHERE").Expr
	}
	if len(from.conditions) > 0 {
		where = plan.Conjoin(where.Conjuncts(from.conditions))
	}
	outputs := b.outputs(s.Outputs)
	if c.errors > 0 {
		return result{}
	}
	c.warnOfGrowth(from, operator)

	block := &plan.Block{Driven: from.driven, Items: from.planItems(), Where: where}
	block.Select = make([]*plan.Expr, len(outputs))
	columns := make([]column.Field, len(outputs))
	for i, o := range outputs {
		block.Select[i], columns[i] = o.Expr, column.Field{Name: o.name, Type: o.Type}
	}
	return result{node: c.deliver(block, operator), columns: columns}
}

// refuseSummaries refuses the clauses that would put an operator between the block and the results.
func (c *checker) refuseSummaries(s *cql.Select) {
	if s.Distinct.Written() {
		c.unsupported(s.Distinct, distinctRows)
	}
	if s.Period != nil {
		c.unsupported(s.Period.Span, periods)
	}
	if s.GroupBy != nil {
		c.unsupported(s.GroupBy.Keyword, grouping)
	}
	if s.Having != nil {
		c.unsupported(s.Having.Keyword, grouping)
	}
}

// deliver returns the node that gives a block's rows in the form that the query asks for.
func (c *checker) deliver(block *plan.Block, operator cql.StreamOperator) *plan.Node {
	switch {
	case block.Driven:
		return newNode(plan.Rows, block)
	case operator == cql.IStream:
		return newNode(plan.IStream, block)
	case operator == cql.DStream:
		return newNode(plan.DStream, block)
	case operator == cql.RStream:
		return rstream(block, c.sources)
	}
	return newNode(plan.Changes, block)
}

func newNode(operator plan.Operator, inputs ...*plan.Block) *plan.Node {
	types := make([]column.Type, len(inputs[0].Select))
	for i, e := range inputs[0].Select {
		types[i] = e.Type
	}
	return &plan.Node{Operator: operator, Inputs: inputs, Columns: types}
}

// isPlain reports whether a query is a plain filter: one declared stream, looked up in untimed tables alone.
func isPlain(root *plan.Node) bool {
	if root.Operator != plan.Rows || len(root.Inputs) != 1 {
		return false
	}
	items := root.Inputs[0].Items
	for _, item := range items[1:] {
		if table, ok := item.Source.(*plan.Table); !ok || table.Time != plan.NoTime {
			return false
		}
	}
	_, declared := items[0].Source.(*plan.Stream)
	return declared
}

// warnOfGrowth warns of each stream whose rows would all be kept for ever.
func (c *checker) warnOfGrowth(from *from, operator cql.StreamOperator) {
	const bound = "give it a window such as [RANGE 1h], [ROWS 1000] or [PARTITION BY key ROWS 1]"
	for _, it := range from.items {
		if !it.source.IsStream() || it.window.Rows != nil || it.window.Range != nil || from.driven && it.slot == 0 {
			continue
		}
		at, alone := it.syntax.Span, len(from.items) == 1
		switch {
		case alone && operator == cql.IStream:
		case alone && operator == cql.DStream:
			c.warn(at, "no row ever leaves "+c.text(at)+", so DSTREAM gives nothing", bound)
		case it.isBare():
			c.warn(at, quote(it.syntax.Name.Text)+" has no window, so the query's state grows with every row", bound)
		default:
			c.warn(at, c.text(at)+" is unbounded, so the query's state grows with every row", bound)
		}
	}
}
