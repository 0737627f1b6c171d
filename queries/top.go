package queries

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/logical"
	"github.com/eddyq/eddyq/queries/plan"
)

// top binds an ORDER BY and a LIMIT, if there are any. A name there is an output if there is one, and else a column.
func (b *binder) top(top *cql.Top) {
	if top == nil {
		return
	}
	s := b.sel
	for _, key := range top.Order {
		x, isOutput := b.outputFor(key.Expr, "ORDER BY", true)
		if !isOutput {
			x = orString(b.bind(key.Expr))
			s.summed = append(s.summed, x)
		}
		if x = b.comparable(x, "ORDER BY"); !x.valid() {
			continue
		}
		if s.body.Distinct && !slices.ContainsFunc(s.outputs, func(o output) bool { return !o.valid() || o.Equals(x.Expr) }) {
			b.fail(x.at, "with DISTINCT, ORDER BY can use only the outputs, and "+b.text(x.at)+" is not one", "select it too, or use GROUP BY")
		}
		if top.Limit != nil {
			s.body.Order = append(s.body.Order, x.Expr)
			s.body.Sorts = append(s.body.Sorts, plan.Sort{Descending: key.Descending, NullsFirst: key.NullsFirst})
		}
	}
	if top.Limit == nil {
		b.warn(top.Keyword, "ORDER BY has no effect without LIMIT", "the results of an instant are sorted by their columns; add LIMIT n to keep the first n rows")
		return
	}
	inner := *b
	inner.clause = "LIMIT"
	limit := b.need(inner.bind(top.Limit), column.Int, "LIMIT")
	if limit.valid() && !logical.IsFixed(limit.Expr) {
		b.fail(limit.at, "LIMIT needs a constant or a parameter, not "+b.text(limit.at), "write LIMIT 10")
	}
	b.require(rowLimit, limit)
	s.body.Limit = limit.Expr
}
