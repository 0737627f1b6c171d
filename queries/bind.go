package queries

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

// A binder turns the expressions of one clause into a plan's. A clause that sees other names gets a copy.
type binder struct {
	*checker
	sel    *selection
	frame  *frame
	clause string // names the place, if an aggregate cannot stand in it
}

// An operand is a bound expression and the text that it came from.
//
// It is invalid if an error has been reported in it. Its type is Unknown if it is NULL, or a choice among
// NULLs, until its use gives it one. The same goes for a parameter whose type is still being inferred.
type operand struct {
	*plan.Expr
	at cql.Span
}

func (x operand) valid() bool { return x.Expr != nil }

func (x operand) isStringLiteral() bool {
	return x.Op == plan.Const && x.Type == column.String && !x.Value.Null
}

func allValid(xs []operand) bool {
	for _, x := range xs {
		if !x.valid() {
			return false
		}
	}
	return true
}

// apply returns op of args, which is invalid if any of them is.
func apply(op plan.Op, t column.Type, args ...operand) operand {
	if !allValid(args) {
		return operand{}
	}
	if len(args) == 2 { // the commonest case, in one allocation
		both := &struct {
			call plan.Expr
			args [2]*plan.Expr
		}{args: [2]*plan.Expr{args[0].Expr, args[1].Expr}}
		both.call.Op, both.call.Type, both.call.Args = op, t, both.args[:]
		return operand{Expr: &both.call}
	}
	exprs := make([]*plan.Expr, len(args))
	for i, arg := range args {
		exprs[i] = arg.Expr
	}
	return operand{Expr: plan.NewCall(op, t, exprs...)}
}

func constant(v column.Value) operand { return operand{Expr: plan.NewConst(v)} }

func negateIf(not bool, x operand) operand {
	if not {
		return apply(plan.Not, column.Bool, x)
	}
	return x
}

func (b *binder) bind(e cql.Expr) operand {
	x := operand{b.bindNode(e).Expr, e.Place()}
	if b.notes != nil && x.valid() {
		x.Expr = x.Marked(b.noteExpr(e))
	}
	return x
}

func (b *binder) bindAll(list []cql.Expr) []operand {
	xs := make([]operand, len(list))
	for i, e := range list {
		xs[i] = b.bind(e)
	}
	return xs
}

// bindShared binds an expression of which the plan will hold some more copies.
func (b *binder) bindShared(e cql.Expr, copies int) operand {
	before := b.repeated
	x := b.bind(e)
	if x.valid() && !b.repeat(x.at, copies*(x.at.End-x.at.Offset+b.repeated-before)) {
		return operand{}
	}
	return x
}

// condition binds an expression that user needs to be a Bool.
func (b *binder) condition(e cql.Expr, user string) operand {
	return b.need(b.bind(e), column.Bool, user)
}

func (b *binder) bindNode(e cql.Expr) operand {
	switch e := e.(type) {
	case *cql.Ref:
		if f, ok := b.resolve(e); ok {
			return operand{Expr: b.read(f.item, b.work.column(f), e.Span)}
		}
		return operand{}
	case *cql.Literal:
		return b.literal(e)
	case *cql.Interval:
		return b.interval(e)
	case *cql.Param:
		return b.param(e)
	case *cql.Paren:
		return b.bindNode(e.X)
	case *cql.Unary:
		return b.unary(e)
	case *cql.Binary:
		return b.binary(e)
	case *cql.Chain:
		return b.chain(e)
	case *cql.Is:
		return b.is(e)
	case *cql.Distinct:
		return negateIf(!e.Not, b.compare(plan.Same, b.bind(e.Left), b.bind(e.Right)))
	case *cql.Between:
		return b.between(e)
	case *cql.In:
		return b.in(e)
	case *cql.Like:
		return b.like(e)
	case *cql.Quantified:
		return b.quantified(e)
	case *cql.Element:
		return b.element(e)
	case *cql.Array:
		return b.array(e)
	case *cql.Call:
		return b.call(e)
	case *cql.Case:
		return b.caseExpr(e)
	case *cql.Cast:
		return b.cast(e)
	case *cql.Extract:
		return b.extract(e)
	case *cql.Zoned:
		return b.fail(e.Span, "AT TIME ZONE works only in extract, since a timestamp has no zone: "+b.text(e.Span),
			"write extract(hour FROM ts AT TIME ZONE 'Europe/Paris') or date_trunc('day', ts, 'Europe/Paris')")
	case *cql.Previous:
		return b.previous(e)
	case *cql.Subquery:
		return b.subquery(e)
	}
	return b.fail(e.Place(), b.text(e.Place())+" is not a value", "name a column")
}

func (b *binder) unary(e *cql.Unary) operand {
	if e.Operator == cql.Not {
		return negateIf(true, b.condition(e.X, "NOT"))
	}
	x := b.signed(b.bind(e.X), "the sign "+string(e.Operator))
	if !x.valid() {
		return x
	}
	if x = b.inArithmetic(x); e.Operator == cql.Plus {
		return x
	}
	return apply(plan.Negate, x.Type, x)
}

var comparisons = map[cql.Operator]plan.Op{
	cql.Equal: plan.Equal, cql.NotEqual: plan.NotEqual, cql.Less: plan.Less, cql.LessEqual: plan.LessEqual,
	cql.Greater: plan.Greater, cql.GreaterEqual: plan.GreaterEqual,
}

func (b *binder) binary(e *cql.Binary) operand {
	left, right := b.bind(e.Left), b.bind(e.Right)
	if op, ok := comparisons[e.Operator]; ok {
		return b.compare(op, left, right)
	}
	return b.arithmetic(e, left, right)
}

// chain flattens terms of its own kind, such as a BETWEEN in an AND, and keeps their order.
func (b *binder) chain(e *cql.Chain) operand {
	op, t := plan.And, column.Bool
	switch e.Operator {
	case cql.Or:
		op = plan.Or
	case cql.Concat:
		op, t = plan.Join, column.String
	}
	terms, valid := make([]*plan.Expr, 0, len(e.Terms)+1), true
	for _, term := range e.Terms {
		switch x := b.need(b.bind(term), t, string(e.Operator)); {
		case !x.valid():
			valid = false
		case x.Op == op:
			terms = append(terms, x.Args...)
		default:
			terms = append(terms, x.Expr)
		}
	}
	if !valid {
		return operand{}
	}
	return operand{Expr: plan.NewCall(op, t, terms...)}
}
