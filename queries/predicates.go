package queries

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

// canCompare reports whether two types can be compared. JSON cannot, since equal values may differ in their text.
func canCompare(s, t column.Type) bool {
	return s == t && s.Elem() != column.JSON || s.IsNumber() && t.IsNumber()
}

// ordered unifies operands that will be compared with each other.
func (c *checker) ordered(xs []operand) (column.Type, bool) {
	t, ok := c.unify(xs, c.incomparable)
	if ok && !canCompare(t, t) {
		c.fail(xs[0].at, "cannot compare "+c.text(xs[0].at)+", which is "+article(t), "compare what json_value takes out of it")
		return t, false
	}
	return t, ok
}

// compared is ordered, for operands whose type does not show in the result and so must be settled here.
func (c *checker) compared(xs []operand) bool {
	t, ok := c.ordered(xs)
	if ok && t == column.Unknown {
		for i, x := range xs {
			xs[i] = orString(x)
		}
	}
	return ok
}

func (c *checker) incomparable(first, other operand) {
	// The one to change is more often the constant, and never the plain value that is compared with a whole array.
	if other.Op != plan.Const && (first.Op == plan.Const || first.Op == plan.Param) || first.Type.IsArray() || first.Type == column.JSON {
		first, other = other, first
	}
	c.fail(other.at, "cannot compare "+c.text(first.at)+", which is "+article(first.Type)+", with "+
		c.text(other.at)+", which is "+article(other.Type), c.conversionHint(other, first.Type))
}

func (c *checker) compare(op plan.Op, left, right operand) operand {
	xs := [...]operand{left, right}
	if !c.compared(xs[:]) {
		return operand{}
	}
	return apply(op, column.Bool, xs[:]...)
}

func (b *binder) is(e *cql.Is) operand {
	if e.What == cql.Null {
		return negateIf(e.Not, apply(plan.IsNull, column.Bool, orString(b.bind(e.X))))
	}
	user := "IS TRUE"
	if e.What == cql.False {
		user = "IS FALSE"
	}
	return negateIf(e.Not, apply(plan.IsTrue, column.Bool, negateIf(e.What == cql.False, b.condition(e.X, user))))
}

func (b *binder) between(e *cql.Between) operand {
	xs := [...]operand{b.bindShared(e.X, 1), b.bind(e.Low), b.bind(e.High)}
	if !b.compared(xs[:]) {
		return operand{}
	}
	low, high := apply(plan.GreaterEqual, column.Bool, xs[0], xs[1]), apply(plan.LessEqual, column.Bool, xs[0], xs[2])
	return negateIf(e.Not, apply(plan.And, column.Bool, low, high))
}

func (b *binder) in(e *cql.In) operand {
	if e.Query != nil {
		return negateIf(e.Not, b.some(plan.Equal, e.X, e.Query))
	}
	xs := append(make([]operand, 0, 1+len(e.List)), b.bind(e.X))
	for _, value := range e.List {
		xs = append(xs, b.bind(value))
	}
	if !b.compared(xs) {
		return operand{}
	}
	return negateIf(e.Not, apply(plan.In, column.Bool, xs...))
}

func (b *binder) like(e *cql.Like) operand {
	op, user := plan.Like, "LIKE"
	if e.IgnoreCase {
		op, user = plan.ILike, "ILIKE"
	}
	xs := []operand{b.need(b.bind(e.X), column.String, user), b.need(b.bind(e.Pattern), column.String, user)}
	if e.Escape != nil {
		xs = append(xs, b.need(b.bind(e.Escape), column.String, "ESCAPE"))
		if b.require(likeEscape, xs[2]) {
			b.require(likePattern, xs[1], xs[2])
		}
	}
	return negateIf(e.Not, apply(op, column.Bool, xs...))
}
