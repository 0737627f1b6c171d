package queries

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

// alternatives gives one type to operands of which any may be the result, and returns it.
func (c *checker) alternatives(xs []operand, user string) (column.Type, bool) {
	t, ok := c.unify(xs, c.unlike(user))
	if ok {
		widen(xs, t)
	}
	return t, ok
}

// unlike returns the complaint about values that user needs to have one type.
func (c *checker) unlike(user string) func(first, other operand) {
	return func(first, other operand) {
		c.fail(other.at, user+" needs values of one type, but "+c.text(first.at)+" is "+article(first.Type)+" and "+
			c.text(other.at)+" is "+article(other.Type), c.conversionHint(other, first.Type))
	}
}

func widen(xs []operand, t column.Type) {
	for i, x := range xs {
		xs[i] = castTo(x, t)
	}
}

func (b *binder) caseExpr(e *cql.Case) operand {
	tests, results := b.caseTests(e), make([]operand, 0, len(e.Arms)+1)
	for _, arm := range e.Arms {
		results = append(results, b.bind(arm.Then))
	}
	if e.Else != nil {
		results = append(results, b.bind(e.Else))
	} else {
		results = append(results, constant(column.Null(column.Unknown)))
	}
	t, ok := b.alternatives(results, "CASE")
	if !ok || tests == nil {
		return operand{}
	}
	args := make([]operand, 0, len(tests)+len(results))
	for i, test := range tests {
		args = append(args, test, results[i])
	}
	return apply(plan.Case, t, append(args, results[len(tests)])...)
}

// caseTests returns the condition of each arm, or nil after an error.
func (b *binder) caseTests(e *cql.Case) []operand {
	var xs []operand
	if e.Operand == nil {
		for _, arm := range e.Arms {
			xs = append(xs, b.condition(arm.When, "WHEN"))
		}
		return xs
	}
	xs = append(xs, b.bindShared(e.Operand, len(e.Arms)-1))
	for _, arm := range e.Arms {
		xs = append(xs, b.bind(arm.When))
	}
	if !b.compared(xs) {
		return nil
	}
	tests := xs[1:]
	for i, value := range tests {
		tests[i] = apply(plan.Equal, column.Bool, xs[0], value)
	}
	return tests
}

func bindCoalesce(c *checker, f call) operand {
	t, _ := c.alternatives(f.args, f.name)
	return apply(f.op, t, f.args...)
}

// bindExtreme binds least and greatest.
func bindExtreme(c *checker, f call) operand {
	t, ok := c.ordered(f.args)
	if !ok {
		return operand{}
	}
	widen(f.args, t)
	return apply(f.op, t, f.args...)
}

func bindNullIf(c *checker, f call) operand {
	if _, ok := c.ordered(f.args); !ok {
		return operand{}
	}
	return apply(f.op, f.args[0].Type, f.args...)
}
