package queries

import (
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/queries/plan"
)

func isTime(t column.Type) bool { return t == column.Timestamp || t == column.Interval }

// need returns x as a value of type t, or reports that user cannot take it.
func (c *checker) need(x operand, t column.Type, user string) operand {
	if !x.valid() {
		return x
	}
	if t == column.Int {
		c.infer(x.Expr, t, required)
	}
	if x = c.adapt(x, t); !x.valid() {
		return x
	}
	switch {
	case t == column.Double && x.Type.IsNumber():
		return castTo(c.inArithmetic(x), t)
	case x.Type == t:
		return x
	}
	wanted := article(t)
	if t == column.Double {
		wanted = "a number"
	}
	return c.mismatch(x, wanted, user, c.conversionHint(x, t))
}

func (c *checker) mismatch(x operand, wanted, user, hint string) operand {
	return c.fail(x.at, user+" needs "+wanted+", but "+c.text(x.at)+" is "+article(x.Type), hint)
}

// adapt gives type t to a valid operand that takes its type from its use. It leaves any other as it is.
func (c *checker) adapt(x operand, t column.Type) operand {
	switch {
	case x.Type == column.Unknown:
		c.infer(x.Expr, t, implied)
		return operand{retype(x.Expr, t), x.at}
	case isTime(t) && x.isStringLiteral():
		return c.timeLiteral(x.Value.Text, t, x.at)
	}
	return x
}

// orString makes a String of an operand whose use says nothing about its type.
func orString(x operand) operand {
	if x.valid() {
		x.Expr = retype(x.Expr, column.String)
	}
	return x
}

// retype gives type t to the parts of e that have none.
func retype(e *plan.Expr, t column.Type) *plan.Expr {
	switch {
	case e.Type != column.Unknown:
		return e
	case e.Op == plan.Const:
		return plan.NewConst(column.Null(t))
	}
	typed := *e
	typed.Type, typed.Args = t, make([]*plan.Expr, len(e.Args))
	for i, arg := range e.Args {
		typed.Args[i] = retype(arg, t)
	}
	return &typed
}

func castTo(x operand, t column.Type) operand {
	switch {
	case x.Type == t:
	case x.Op == plan.Const && x.Value.Null:
		x.Expr = plan.NewConst(column.Null(t))
	default:
		x.Expr = plan.NewCall(plan.Cast, t, x.Expr)
	}
	return x
}

// unify adapts operands to their common type and returns it, or reports those that have no place in it.
// Ints and Doubles may mix, and stay as they are. The type is Unknown if no operand has one.
func (c *checker) unify(xs []operand, complain func(first, other operand)) (column.Type, bool) {
	// A string literal may be a time, so it decides only if nothing else does.
	var first operand
	for _, x := range xs {
		if x.valid() && x.Type != column.Unknown && (!first.valid() || first.isStringLiteral() && !x.isStringLiteral()) {
			first = x
		}
	}
	if !first.valid() {
		return column.Unknown, allValid(xs)
	}
	common := first.Type
	for i, x := range xs {
		if x.valid() {
			x = c.adapt(x, first.Type)
		}
		switch {
		case !x.valid(), x.Type == first.Type:
		case x.Type.IsNumber() && first.Type.IsNumber():
			common = column.Double
		default:
			complain(first, x)
			x = operand{}
		}
		xs[i] = x
	}
	return common, allValid(xs)
}

// conversionHint tells how to make a value of type t from x.
func (c *checker) conversionHint(x operand, t column.Type) string {
	text := c.text(x.at)
	isLiteral := x.Op == plan.Const
	switch {
	case x.Op == plan.Param:
		return "another use makes " + text + " " + article(x.Type) + "; use two parameters"
	case x.isStringLiteral() && (t.IsNumber() || t == column.Bool):
		if _, err := literal.Parse(t, []byte(x.Value.Text)); err == nil || t == column.Int && isNumeral(x.Value.Text) {
			return "remove the quotes"
		}
		if t == column.Bool {
			return "write true, false or a comparison"
		}
		return "write a number, with no quotes"
	case x.Type == column.JSON && t == column.String:
		return "take a string out of it with json_value(" + text + ", '$.key')"
	case x.Type == column.JSON && !t.IsArray():
		return "write CAST(json_value(" + text + ", '$.key') AS " + t.String() + ")"
	case x.Type.IsArray() && !t.IsArray():
		return "take one element with " + text + "[1], or test them all with x = ANY(" + text + ")"
	case t == column.Bool && isLiteral:
		return "write true, false or a comparison"
	case t == column.Bool:
		return "compare it with something, or write " + text + " IS NOT NULL"
	case isLiteral && t == column.String && !strings.Contains(text, "'"):
		return "put it in single quotes: '" + text + "'"
	case isLiteral && x.Type.IsNumber() && t == column.Interval:
		return "give it a unit, as in " + text + "s or " + text + "m"
	case isLiteral && x.Type.IsNumber() && t == column.Timestamp:
		return "write a time in quotes, such as '2026-03-04 05:06', or CAST(" + text + " AS timestamp) for Unix seconds"
	case x.Type == column.Interval && t == column.Timestamp:
		return "count back from a timestamp, as in now() - " + text
	case isTime(x.Type) && t.IsNumber():
		return "extract(epoch FROM " + text + ") gives seconds"
	case t == column.Int && x.Type == column.Double && x.Has(plan.Param):
		return "a parameter in arithmetic is a double; write CAST(" + text + " AS int)"
	case plan.CanCast(x.Type, t):
		return "write CAST(" + text + " AS " + t.String() + ")"
	}
	return "use " + article(t) + " instead"
}

func isNumeral(text string) bool {
	_, err := literal.ParseDouble([]byte(text))
	return err == nil
}
