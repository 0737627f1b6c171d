package queries

import (
	"cmp"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

// number stands for Int or Double in a signature.
const number = column.Double

// A signature is one meaning of an arithmetic operator.
type signature struct {
	op                  plan.Op
	left, right, result column.Type
	swap                bool // the plan has the operands the other way round
}

// signatures has the likelier meanings of each operator first.
var signatures = []signature{
	{plan.Add, number, number, number, false},
	{plan.Add, column.Timestamp, column.Interval, column.Timestamp, false},
	{plan.Add, column.Interval, column.Interval, column.Interval, false},
	{plan.Add, column.Interval, column.Timestamp, column.Timestamp, true},
	{plan.Subtract, number, number, number, false},
	{plan.Subtract, column.Timestamp, column.Interval, column.Timestamp, false},
	{plan.Subtract, column.Timestamp, column.Timestamp, column.Interval, false},
	{plan.Subtract, column.Interval, column.Interval, column.Interval, false},
	{plan.Multiply, number, number, number, false},
	{plan.Multiply, column.Interval, number, column.Interval, false},
	{plan.Multiply, number, column.Interval, column.Interval, true},
	{plan.Divide, number, number, number, false},
	{plan.Divide, column.Interval, number, column.Interval, false},
	{plan.Modulo, number, number, number, false},
}

var arithmeticOps = map[cql.Operator]plan.Op{
	cql.Plus: plan.Add, cql.Minus: plan.Subtract, cql.Times: plan.Multiply, cql.Divide: plan.Divide, cql.Modulo: plan.Modulo,
}

// fitting returns the meanings of op that take two operands and give a result, which may be Unknown.
func fitting(op plan.Op, left, right *plan.Expr, result column.Type) []signature {
	var fit []signature
	for _, s := range signatures {
		if s.op == op && typeFits(result, s.result) && fits(left, right, s.left) && fits(right, left, s.right) {
			fit = append(fit, s)
		}
	}
	return fit
}

func typeFits(have, want column.Type) bool {
	return have == want || have == column.Unknown || have == column.Int && want == number
}

// fits reports whether e can be an operand of type t. Beside a time, a string literal may be another.
func fits(e, beside *plan.Expr, t column.Type) bool {
	if (operand{Expr: e}).isStringLiteral() && isTime(t) && isTime(beside.Type) {
		_, err := literal.Parse(t, []byte(e.Value.Text))
		return err == nil
	}
	return typeFits(e.Type, t)
}

// inferOperands infers what the meanings agree on, and guesses the rest from the first.
func (c *checker) inferOperands(meanings []signature, left, right *plan.Expr, how evidence) {
	if len(meanings) == 0 {
		return
	}
	first, forLeft, forRight := meanings[0], how, how
	for _, s := range meanings {
		if s.left != first.left {
			forLeft = likely
		}
		if s.right != first.right {
			forRight = likely
		}
	}
	c.infer(left, first.left, forLeft)
	c.infer(right, first.right, forRight)
}

func (c *checker) arithmetic(e *cql.Binary, left, right operand) operand {
	if !left.valid() || !right.valid() {
		return operand{}
	}
	op := arithmeticOps[e.Operator]
	meanings := fitting(op, left.Expr, right.Expr, column.Unknown)
	switch {
	case len(meanings) == 0:
		return c.fail(e.Span, "cannot compute "+c.text(e.Span)+": "+string(e.Operator)+" does not take "+
			article(left.Type)+" and "+article(right.Type), c.arithmeticHint(op, left, right))
	case len(meanings) > 1 && (c.isOpen(left.Expr) || c.isOpen(right.Expr)):
		c.inferOperands(meanings, left.Expr, right.Expr, implied)
		return apply(op, column.Unknown, left, right)
	}
	s := meanings[0]
	left, right = c.arithmeticOperand(left, s.left), c.arithmeticOperand(right, s.right)
	if s.result == number {
		t := max(left.Type, right.Type) // Double, unless both are Ints
		return apply(op, t, castTo(left, t), castTo(right, t))
	}
	if s.swap {
		left, right = right, left
	}
	return apply(op, s.result, left, right)
}

func (c *checker) arithmeticOperand(x operand, t column.Type) operand {
	if t == number {
		t = column.Int // so that a NULL widens nothing
	}
	return c.inArithmetic(c.adapt(x, t))
}

// signed returns x if it is a number or an interval.
func (c *checker) signed(x operand, user string) operand {
	switch {
	case !x.valid(), x.Type == column.Interval:
		return x
	case c.isOpen(x.Expr):
		c.infer(x.Expr, number, likely)
		return x
	}
	return c.numeric(x, user)
}

// numeric returns x if it is an Int or a Double.
func (c *checker) numeric(x operand, user string) operand {
	if !x.valid() {
		return x
	}
	if x = c.adapt(x, column.Int); !x.Type.IsNumber() {
		return c.mismatch(x, "a number", user, c.conversionHint(x, number))
	}
	return x
}

func (c *checker) arithmeticHint(op plan.Op, left, right operand) string {
	sum := op == plan.Add || op == plan.Subtract
	switch {
	case op == plan.Add && left.Type == column.String && right.Type == column.String:
		return "join strings with ||"
	case sum && isTime(left.Type) && right.isStringLiteral():
		return "write a length of time such as 5m or INTERVAL '5 minutes'"
	case sum && isTime(left.Type) && !isTime(right.Type):
		return c.conversionHint(right, column.Interval)
	case sum && isTime(right.Type) && !isTime(left.Type):
		return c.conversionHint(left, column.Interval)
	case sum && isTime(left.Type):
		return "an interval can be added to a timestamp or taken from it, and two timestamps differ by an interval"
	case cmp.Or(left.Type, number).IsNumber():
		return c.conversionHint(right, number)
	}
	return c.conversionHint(left, number)
}
