package queries

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/logical"
	"github.com/eddyq/eddyq/queries/plan"
)

var aggregates = map[string]plan.Function{
	"count": plan.Count, "sum": plan.Sum, "avg": plan.Avg, "min": plan.Min, "max": plan.Max, "first": plan.First, "last": plan.Last,
	"median": plan.Median, "percentile": plan.Percentile, "variance": plan.Variance, "stddev": plan.Stddev,
}

// aggregate binds a call of an aggregate. FILTER becomes a CASE around the argument, since NULLs are skipped.
func (b *binder) aggregate(e *cql.Call, name string, f plan.Function) operand {
	inner := *b
	inner.clause = "another aggregate"
	args := inner.bindAll(e.Args)
	filter := constant(column.BoolValue(true))
	if e.Filter != nil {
		inner.clause = "FILTER"
		filter = inner.condition(e.Filter, "FILTER")
	}
	if !b.mayAggregate(e, name, f) || !allValid(args) || !filter.valid() {
		return operand{}
	}
	if e.Star {
		if args = []operand{constant(column.BoolValue(true))}; e.Filter == nil {
			return operand{Expr: logical.NewAggregate(f, false, column.Int)}
		}
	}
	x, t := b.argument(f, name, args[0])
	// Dropping duplicates changes no extreme.
	distinct := e.Distinct && (f < plan.Min || f > plan.Last)
	if distinct {
		x = b.comparable(x, "DISTINCT")
	}
	if !x.valid() {
		return x
	}
	var extra []*plan.Expr
	switch f {
	case plan.First, plan.Last:
		extra = append(extra, b.arrivalOrder(x))
	case plan.Percentile:
		if extra = append(extra, b.fraction(args[1])); extra[0] == nil {
			return operand{}
		}
	}
	if e.Filter != nil {
		x = apply(plan.Case, x.Type, filter, x, constant(column.Null(x.Type)))
	}
	if logical.IsOuter(x.Expr) {
		return b.fail(e.Span, b.text(e.Span)+" reads only the columns of an outer query", "move it out of the subquery")
	}
	b.sel.keepsValues = b.sel.keepsValues || distinct || f == plan.Median || f == plan.Percentile
	return operand{Expr: logical.NewAggregate(f, distinct, t, append([]*plan.Expr{x.Expr}, extra...)...)}
}

// mayAggregate checks the place and the form of a call.
func (b *binder) mayAggregate(e *cql.Call, name string, f plan.Function) bool {
	usage, arity := name+"(x)", 1
	switch f {
	case plan.Count:
		usage = "count(*) or count(x)"
	case plan.Percentile:
		usage, arity = "percentile(x, 0.99)", 2
	}
	if b.clause != "" {
		hint := "compute it in a subquery in FROM, and use its column here"
		if b.clause == "WHERE" {
			hint = "WHERE tests single rows; test a group in HAVING"
		}
		b.fail(e.Span, "the aggregate "+b.text(e.Span)+" cannot be used in "+b.clause, hint)
		return false
	}
	b.sel.body.Grouped = true
	switch {
	case e.Star && f != plan.Count:
		b.fail(e.Span, name+" cannot take *", "write "+usage)
	case !e.Star && len(e.Args) != arity:
		b.fail(e.Span, name+" takes "+count(arity, "argument"), "write "+usage)
	default:
		return true
	}
	return false
}

// argument returns a valid operand as an aggregate takes it, and the type of the result.
func (c *checker) argument(f plan.Function, name string, x operand) (operand, column.Type) {
	switch f {
	case plan.Count:
		return orString(x), column.Int
	case plan.Sum, plan.Avg:
		if x.Type != column.Interval {
			x = c.numeric(x, name)
		}
	case plan.Min, plan.Max:
		x = c.comparable(c.orStringUnlessOpen(x), name)
	case plan.First, plan.Last:
		x = c.orStringUnlessOpen(x)
	case plan.Median, plan.Percentile:
		return c.need(x, column.Double, name), column.Double
	default:
		return c.numeric(x, name), column.Double
	}
	if !x.valid() || f == plan.Avg && x.Type == column.Int {
		return x, column.Double
	}
	return x, x.Type
}

func (c *checker) fraction(x operand) *plan.Expr {
	if x = c.need(x, column.Double, "percentile"); x.valid() && !logical.IsFixed(x.Expr) {
		return c.fail(x.at, "percentile needs a constant or a parameter as its fraction, not "+c.text(x.at), "write percentile(x, 0.99)").Expr
	}
	c.require(fraction, x)
	return x.Expr
}

// arrivalOrder returns what orders the values of x for first and last: the Position of an item that x reads.
// Of several it takes the first window, or else the first stream.
func (b *binder) arrivalOrder(x operand) *plan.Expr {
	if len(b.sel.items) == 0 {
		return plan.NewConst(column.IntValue(0))
	}
	rank := func(it *item) int {
		return int(4*uint64(x.Items()>>it.slot&1) + column.BoolWord(it.windowed) + column.BoolWord(it.stream))
	}
	return logical.NewPosition(slices.MaxFunc(b.sel.items, func(a, b *item) int { return rank(a) - rank(b) }).slot)
}
