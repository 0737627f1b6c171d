package queries

import (
	"fmt"
	"math"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// A function is a scalar function.
type function struct {
	op          plan.Op
	usage       string // its arguments, for hints
	least, most int    // how many it takes
	bind        func(*checker, call) operand
}

// An argument is what a function with fixed types takes in one place.
type argument struct {
	typ      column.Type
	optional bool
	must     *constraint
}

var (
	aString = argument{typ: column.String}
	anInt   = argument{typ: column.Int}
	aDouble = argument{typ: column.Double}
)

func optional(a argument) argument {
	a.optional = true
	return a
}

func aStringThatIs(c *constraint) argument { return argument{typ: column.String, must: c} }

const anyCount = math.MaxInt

var functions = withSynonyms(map[string]*function{
	"coalesce": {plan.Coalesce, "(x, y, …)", 1, anyCount, bindCoalesce},
	"nullif":   {plan.NullIf, "(x, y)", 2, 2, bindNullIf},
	"least":    {plan.Least, "(x, y, …)", 1, anyCount, bindExtreme},
	"greatest": {plan.Greatest, "(x, y, …)", 1, anyCount, bindExtreme},

	"abs":         {plan.Abs, "(x)", 1, 1, bindAbs},
	"round":       {plan.Round, "(x [, digits])", 1, 2, bindRounding},
	"floor":       {plan.Floor, "(x)", 1, 1, bindRounding},
	"ceil":        {plan.Ceil, "(x)", 1, 1, bindRounding},
	"sqrt":        fixed(plan.Sqrt, "(x)", column.Double, aDouble),
	"pow":         fixed(plan.Pow, "(x, y)", column.Double, aDouble, aDouble),
	"ln":          fixed(plan.Ln, "(x)", column.Double, aDouble),
	"exp":         fixed(plan.Exp, "(x)", column.Double, aDouble),
	"distance_km": fixed(plan.DistanceKm, "(lat, lon, lat, lon)", column.Double, aDouble, aDouble, aDouble, aDouble),

	"lower":          fixed(plan.Lower, "(text)", column.String, aString),
	"upper":          fixed(plan.Upper, "(text)", column.String, aString),
	"length":         fixed(plan.Length, "(text)", column.Int, aString),
	"trim":           fixed(plan.Trim, "(text [, characters])", column.String, aString, optional(aString)),
	"substr":         fixed(plan.Substr, "(text, start [, count])", column.String, aString, anInt, optional(anInt)),
	"replace":        fixed(plan.Replace, "(text, old, new)", column.String, aString, aString, aString),
	"concat":         {plan.Concat, "(x, y, …)", 1, anyCount, bindConcat},
	"split_part":     fixed(plan.SplitPart, "(text, separator, n)", column.String, aString, aString, anInt),
	"starts_with":    fixed(plan.StartsWith, "(text, prefix)", column.Bool, aString, aString),
	"ends_with":      fixed(plan.EndsWith, "(text, suffix)", column.Bool, aString, aString),
	"contains":       fixed(plan.Contains, "(text, part)", column.Bool, aString, aString),
	"regexp_like":    fixed(plan.RegexpLike, "(text, pattern)", column.Bool, aString, aStringThatIs(regularExpression)),
	"regexp_extract": fixed(plan.RegexpExtract, "(text, pattern)", column.String, aString, aStringThatIs(regularExpression)),
	"in_cidr":        fixed(plan.InCIDR, "(address, '10.0.0.0/8')", column.Bool, aString, aStringThatIs(network)),

	"now":         fixed(plan.Now, "()", column.Timestamp),
	"date_trunc":  {plan.DateTrunc, "('hour', ts [, zone])", 2, 3, bindDateTrunc},
	"json_value":  {plan.JSONValue, "(json, '$.items[0].sku')", 2, 2, bindJSONValue},
	"cardinality": {plan.Cardinality, "(array)", 1, 1, bindCardinality},
})

// withSynonyms adds PostgreSQL's other names for the same functions.
func withSynonyms(table map[string]*function) map[string]*function {
	for synonym, name := range map[string]string{"ceiling": "ceil", "power": "pow", "substring": "substr", "char_length": "length"} {
		table[synonym] = table[name]
	}
	return table
}

// fixed returns a function whose arguments and result always have the same types.
func fixed(op plan.Op, usage string, result column.Type, arguments ...argument) *function {
	least := slices.IndexFunc(arguments, func(a argument) bool { return a.optional })
	if least < 0 {
		least = len(arguments)
	}
	return &function{op, usage, least, len(arguments), func(c *checker, f call) operand {
		for i, x := range f.args {
			if f.args[i] = c.need(x, arguments[i].typ, f.name); arguments[i].must != nil {
				c.require(arguments[i].must, f.args[i])
			}
		}
		return apply(op, result, f.args...)
	}}
}

func (f *function) arity() string {
	switch {
	case f.most == anyCount:
		return "at least 1 argument"
	case f.least != f.most:
		return fmt.Sprintf("%d or %d arguments", f.least, f.most)
	case f.most == 1:
		return "1 argument"
	}
	return fmt.Sprintf("%d arguments", f.most)
}

func bindAbs(c *checker, f call) operand {
	x := c.signed(f.args[0], f.name)
	if !x.valid() {
		return x
	}
	return apply(f.op, x.Type, x)
}

func bindRounding(c *checker, f call) operand {
	if f.args[0] = c.numeric(f.args[0], f.name); len(f.args) == 2 {
		f.args[1] = c.need(f.args[1], column.Int, f.name)
	}
	if !f.args[0].valid() {
		return operand{}
	}
	return apply(f.op, f.args[0].Type, f.args...)
}

func bindConcat(_ *checker, f call) operand {
	for i, x := range f.args {
		if x.valid() {
			f.args[i] = castTo(orString(x), column.String)
		}
	}
	return apply(f.op, column.String, f.args...)
}

func bindDateTrunc(c *checker, f call) operand {
	switch unit := c.need(f.args[0], column.String, f.name); {
	case unit.valid() && unit.isStringLiteral():
		name := singular(unit.Value.Text)
		if f.args[0] = constant(column.StringValue(name)); !slices.Contains(plan.TruncUnits, name) {
			f.args[0] = c.fail(unit.at, "unknown unit "+c.text(unit.at), choose(name, plan.TruncUnits, "the units are"))
		}
	default:
		f.args[0] = unit
		c.require(truncUnit, unit)
	}
	if f.args[1] = c.need(f.args[1], column.Timestamp, f.name); len(f.args) == 3 {
		f.args[2] = c.need(f.args[2], column.String, f.name)
		c.require(timeZone, f.args[2])
	}
	return apply(f.op, column.Timestamp, f.args...)
}

func bindJSONValue(c *checker, f call) operand {
	document, path := orString(f.args[0]), c.need(f.args[1], column.String, f.name)
	if document.valid() && document.Type != column.String {
		document = c.need(document, column.JSON, f.name)
	}
	c.require(jsonPath, path)
	return apply(f.op, column.String, document, path)
}

func bindCardinality(c *checker, f call) operand {
	return apply(f.op, column.Int, c.needArray(f.args[0], column.Unknown, f.name))
}
