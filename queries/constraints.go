package queries

import (
	"errors"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/queries/logical"
	"github.com/eddyq/eddyq/queries/plan"
)

// A constraint is a condition on values that their types do not capture. At run time a bad pattern is just
// NULL, so a query with one would never match and never say why. Hence those that can be known are checked first.
type constraint struct {
	what      string
	takesNull bool                        // whether check is asked about NULLs, which otherwise pass
	check     func([2]column.Value) error // its error gives the cause and the way out
}

var (
	regularExpression = onText("regular expression", expr.CheckRegexp)
	network           = onText("network", expr.CheckCIDR)
	timeZone          = onText("time zone", expr.CheckZone)
	jsonPath          = onText("JSON path", expr.CheckJSONPath)
	likeEscape        = onText("escape character", func(escape string) error { return expr.CheckLike("", escape) })
	likePattern       = &constraint{what: "pattern", check: func(v [2]column.Value) error {
		return expr.CheckLike(v[0].Text, v[1].Text)
	}}
	truncUnit = onText("unit", func(unit string) error {
		if slices.Contains(plan.TruncUnits, strings.ToLower(unit)) {
			return nil
		}
		return errors.New("date_trunc has no such unit; " + choose(unit, plan.TruncUnits, "the units are"))
	})
	windowLength = &constraint{what: "window length", takesNull: true, check: func(v [2]column.Value) error {
		switch {
		case v[0].Null:
			return errors.New("a window needs a length, of at most 292 years if it is a time")
		case v[0].Int() < 0:
			return errors.New("a window's length cannot be negative")
		}
		return nil
	}}
	delayLength  = atLeast("length of time", 0, "it must be at least 0, and at most 292 years")
	periodLength = atLeast("period", 1, "it must be more than 0, and at most 292 years")
	rowLimit     = atLeast("LIMIT", 0, "it must be a whole number, at least 0")
	fraction     = &constraint{what: "fraction", takesNull: true, check: func(v [2]column.Value) error {
		if v[0].Null || v[0].Double() < 0 || v[0].Double() > 1 {
			return errors.New("it must be from 0 to 1; the 99th percentile is 0.99")
		}
		return nil
	}}
)

func atLeast(what string, least int64, rule string) *constraint {
	return &constraint{what: what, takesNull: true, check: func(v [2]column.Value) error {
		if v[0].Null || v[0].Int() < least {
			return errors.New(rule)
		}
		return nil
	}}
}

func onText(what string, check func(string) error) *constraint {
	return &constraint{what: what, check: func(v [2]column.Value) error { return check(v[0].Text) }}
}

// A rule is a constraint on one or two expressions that read nothing but constants and at most one parameter.
type rule struct {
	*constraint
	args []*plan.Expr
}

// require checks a constraint at once if xs are constant, and for each instance if they depend on one parameter.
// It reports whether nothing is known to be wrong.
func (c *checker) require(must *constraint, xs ...operand) bool {
	if !allValid(xs) || c.stage != checking {
		return allValid(xs)
	}
	r, params := rule{constraint: must}, make(map[int]bool)
	for _, x := range xs {
		if !logical.IsFixed(x.Expr) {
			return true
		}
		r.args = append(r.args, x.Expr)
		addParams(params, x.Expr)
	}
	switch len(params) {
	case 0:
		if err := r.test(column.Value{}); err != nil {
			c.fail(xs[0].at, "bad "+must.what+" "+c.text(xs[0].at), err.Error())
			return false
		}
	case 1:
		for i := range params {
			c.params[i].rules = append(c.params[i].rules, r)
		}
	}
	return true
}

func addParams(params map[int]bool, e *plan.Expr) {
	if e.Op == plan.Param {
		params[e.Index] = true
	}
	for _, arg := range e.Args {
		addParams(params, arg)
	}
}

// test checks the rule for one value of its parameter.
func (r rule) test(param column.Value) error {
	var values [2]column.Value
	for i, arg := range r.args {
		if values[i] = param; arg.Op != plan.Param || arg.Type == column.Double {
			values[i] = valueOf(substitute(arg, param))
		}
		if values[i].Null && !r.takesNull {
			return nil
		}
	}
	return r.check(values)
}

func substitute(e *plan.Expr, param column.Value) *plan.Expr {
	return e.Rewrite(func(part *plan.Expr) *plan.Expr {
		if part.Op != plan.Param {
			return nil
		}
		return castTo(constant(param), part.Type).Expr // the value of a Number may be an Int
	})
}

// valueOf evaluates an expression made of constants.
func valueOf(e *plan.Expr) column.Value { return expr.Fold(e).Value }
