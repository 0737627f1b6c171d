package logical

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// The kinds of expression that no plan has.
const (
	opAggregate plan.Op = 240 + iota // ([argument[, extra]]); Index is twice the function, plus one for DISTINCT
	opPrevious                       // (the item's Position, within, value, keys…)
	opSubquery                       // (captures…[, now][, x]); Index counts among the Planner's subqueries
	opCapture                        // one of the captures of the subquery that it is in
	opBefore                         // (Position, Position): Less, as PRECEDING has it
	opVariable                       // a name that the planner gives to a value; Index is unique in the query
	opRow                            // a variable that tells apart the outer rows of a subquery
)

var (
	now      = plan.NewCall(plan.Now, column.Timestamp)
	yes      = plan.NewConst(column.BoolValue(true))
	no       = plan.NewConst(column.BoolValue(false))
	zero     = plan.NewConst(column.IntValue(0))
	one      = plan.NewConst(column.IntValue(1))
	countAll = NewAggregate(plan.Count, false, column.Int)
)

// NewAggregate returns an aggregate. Its arguments are those of a [plan.Aggregate]: Arg and Extra, if it has them.
func NewAggregate(f plan.Function, distinct bool, t column.Type, args ...*plan.Expr) *plan.Expr {
	return &plan.Expr{Op: opAggregate, Type: t, Index: 2*int(f) + int(column.BoolWord(distinct)), Args: args}
}

func functionOf(aggregate *plan.Expr) plan.Function { return plan.Function(aggregate.Index / 2) }

// NewPrevious returns previous(value BY keys WITHIN within), all of which read only the given item.
func NewPrevious(item int, within, value *plan.Expr, keys []*plan.Expr) *plan.Expr {
	return plan.NewCall(opPrevious, value.Type, append([]*plan.Expr{NewPosition(item), within, value}, keys...)...)
}

// NewCapture returns, for use inside a subquery, the value of one of its Captures.
func NewCapture(index int, t column.Type) *plan.Expr {
	return &plan.Expr{Op: opCapture, Type: t, Index: index}
}

// NewBefore returns the condition that a row of a window came before the driving row, which is not delayed.
func NewBefore(position, driving *plan.Expr) *plan.Expr { return test(opBefore, position, driving) }

// NewPosition returns the Position of an item.
func NewPosition(item int) *plan.Expr {
	return &plan.Expr{Op: plan.Position, Type: column.Int, Item: item}
}

// IsAggregate reports whether e is an aggregate.
func IsAggregate(e *plan.Expr) bool { return e.Op == opAggregate }

// HasAggregate reports whether e has an aggregate of its own query.
func HasAggregate(e *plan.Expr) bool { return e.Has(opAggregate) }

// ReachesOut reports whether e reads another query, whether one around its own or a subquery.
func ReachesOut(e *plan.Expr) bool { return e.Has(opCapture) || e.Has(opSubquery) }

// IsFixed reports whether e is made of constants and parameters alone.
func IsFixed(e *plan.Expr) bool {
	return !contains(e, func(part *plan.Expr) bool { return part.Op >= opAggregate || part.Op == plan.Now || readsItem(part) })
}

// IsOuter reports whether e reads the query around its own, and no item of its own.
func IsOuter(e *plan.Expr) bool { return e.Items() == 0 && e.Has(opCapture) }

// readsItem reports whether e is a value that an item gives by itself.
func readsItem(e *plan.Expr) bool {
	return e.Op == plan.Column || e.Op == plan.Position || e.Op == opPrevious
}

// isHidden reports whether e, once a scope has entered it, reads the outer row.
func isHidden(e *plan.Expr) bool { return e.Has(opVariable) || e.Has(opRow) }

func isCorrelated(e *plan.Expr) bool { return e.Has(opCapture) || e.Has(plan.Now) }

func contains(e *plan.Expr, is func(*plan.Expr) bool) bool {
	for _, arg := range e.Args {
		if contains(arg, is) {
			return true
		}
	}
	return is(e)
}

func anyHas(list []*plan.Expr, op plan.Op) bool {
	return slices.ContainsFunc(list, func(e *plan.Expr) bool { return e.Has(op) })
}

// walk visits the expressions and their parts, outermost first. It descends where visit returns true.
func walk(list []*plan.Expr, visit func(*plan.Expr) bool) {
	for _, e := range list {
		if visit(e) {
			walk(e.Args, visit)
		}
	}
}

// outermost returns each of the outermost parts of some expressions that pass a test, once.
func outermost(list []*plan.Expr, is func(*plan.Expr) bool) *ExprSet {
	found := &ExprSet{}
	walk(list, func(part *plan.Expr) bool {
		if is(part) {
			found.Add(part)
			return false
		}
		return true
	})
	return found
}

func each(list []*plan.Expr, change func(*plan.Expr) *plan.Expr) []*plan.Expr {
	changed := make([]*plan.Expr, len(list))
	for i, e := range list {
		changed[i] = change(e)
	}
	return changed
}

// plus returns a new list, so that steps can share the one that they were given.
func plus(list []*plan.Expr, more ...*plan.Expr) []*plan.Expr { return slices.Concat(list, more) }

func test(op plan.Op, args ...*plan.Expr) *plan.Expr { return plan.NewCall(op, column.Bool, args...) }

func notNull(e *plan.Expr) *plan.Expr { return test(plan.Not, test(plan.IsNull, e)) }

func null(t column.Type) *plan.Expr { return plan.NewConst(column.Null(t)) }

func nullLike(e *plan.Expr) *plan.Expr { return null(e.Type) }

func isNull(e *plan.Expr) bool { return e.Op == plan.Const && e.Value.Null }

// choose returns CASE WHEN when THEN then ELSE otherwise END. A nil when is true.
func choose(when, then, otherwise *plan.Expr) *plan.Expr {
	if when == nil {
		return then
	}
	return plan.NewCall(plan.Case, then.Type, when, then, otherwise)
}

func cast(e *plan.Expr, t column.Type) *plan.Expr {
	switch {
	case e.Type == t:
		return e
	case isNull(e):
		return null(t)
	}
	return plan.NewCall(plan.Cast, t, e)
}

// countIf returns the number of rows for which a condition holds.
func countIf(condition *plan.Expr) *plan.Expr {
	return NewAggregate(plan.Count, false, column.Int, choose(condition, yes, null(column.Bool)))
}
