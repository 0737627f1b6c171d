package queries

import (
	"cmp"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

// A param is what is known about a parameter.
type param struct {
	typ   column.Type // Double for any number, unless some use requires an Int
	guess column.Type // the likeliest type, should no use decide

	uses, usesAsDouble int
	rules              []rule
	widened            bool // each use casts it to Double
}

// Evidence is how much a use says about a parameter's type.
type evidence uint8

const (
	likely   evidence = iota // ts - :p, where :p could also be a timestamp
	implied                  // x > :p
	required                 // ROWS :p, where a number must be an Int
)

// mostWalks bounds inference. Each walk carries types at least one parameter further, as in
// :a = :b AND :b = x, where the first finds :b and the second :a.
const mostWalks = 16

// inferParams works out the type of each parameter, by walking the query until that teaches nothing new.
// It needs no rules of its own, since checking an expression already gives untyped operands their types.
// Uses that disagree are left for the last walk to report.
func (w *workspace) inferParams(in input) []param {
	if len(in.tree.Params) == 0 {
		return nil
	}
	params := make([]param, len(in.tree.Params))
	for range mostWalks {
		c := w.walk(in, inferring, params)
		if c.root(); !c.learned && !adoptGuesses(params) {
			break
		}
	}
	for i, p := range params {
		params[i] = param{typ: cmp.Or(p.typ, p.guess, column.String)}
	}
	return params
}

func adoptGuesses(params []param) (adopted bool) {
	for i, p := range params {
		if p.typ == column.Unknown && p.guess != column.Unknown {
			params[i].typ, adopted = p.guess, true
		}
	}
	return adopted
}

func (c *checker) param(e *cql.Param) operand {
	p := &c.params[e.Index]
	p.uses++
	x := operand{Expr: plan.NewParam(e.Index, p.typ)}
	if p.widened {
		return castTo(x, column.Double)
	}
	return x
}

// inArithmetic makes a Double of a valid operand if it is a numeric parameter.
func (c *checker) inArithmetic(x operand) operand {
	if x.Op != plan.Param || !x.Type.IsNumber() {
		return x
	}
	c.params[x.Index].usesAsDouble++
	return castTo(x, column.Double)
}

// isOpen reports whether e's type depends on a parameter that has none so far.
// A column lacks a type only if it is a subquery's output that is open.
func (c *checker) isOpen(e *plan.Expr) bool {
	return c.stage == inferring && e.Type == column.Unknown && (e.Has(plan.Param) || e.Has(plan.Column))
}

// orStringUnlessOpen is orString for a value whose type is passed on. One that is still open must not pass
// for a string, or the parameters that it meets would become strings.
func (c *checker) orStringUnlessOpen(x operand) operand {
	if x.valid() && c.isOpen(x.Expr) {
		return x
	}
	return orString(x)
}

// infer passes the type that a use gives e down to the parameters that decide e's type.
func (c *checker) infer(e *plan.Expr, t column.Type, how evidence) {
	if c.stage != inferring || e.Type != column.Unknown && how != required {
		return
	}
	switch e.Op {
	case plan.Param:
		c.learn(&c.params[e.Index], t, how)
	case plan.Case:
		for i, arg := range e.Args {
			if i%2 == 1 || i == len(e.Args)-1 {
				c.infer(arg, t, how)
			}
		}
	case plan.Coalesce, plan.Least, plan.Greatest, plan.Negate, plan.Abs:
		for _, arg := range e.Args {
			c.infer(arg, t, how)
		}
	case plan.NullIf, plan.Round, plan.Floor, plan.Ceil:
		c.infer(e.Args[0], t, how)
	case plan.Element:
		c.infer(e.Args[0], column.ArrayOf(t), min(how, implied))
	case plan.Add, plan.Subtract, plan.Multiply, plan.Divide, plan.Modulo:
		c.inferOperands(fitting(e.Op, e.Args[0], e.Args[1], t), e.Args[0], e.Args[1], min(how, implied))
	}
}

func (c *checker) learn(p *param, t column.Type, how evidence) {
	if t == column.Int && how != required {
		t = column.Double
	}
	switch {
	case how == likely:
		p.guess = t
	case p.typ == column.Unknown, p.typ == column.Double && t == column.Int:
		p.typ, c.learned = t, true
	}
}
