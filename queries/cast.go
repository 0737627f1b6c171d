package queries

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

var typesByName = map[string]column.Type{
	"int": column.Int, "integer": column.Int, "bigint": column.Int, "long": column.Int,
	"double": column.Double, "float": column.Double, "real": column.Double,
	"string": column.String, "text": column.String, "varchar": column.String,
	"bool": column.Bool, "boolean": column.Bool,
	"timestamp": column.Timestamp, "interval": column.Interval, "json": column.JSON,
}

func (b *binder) cast(e *cql.Cast) operand {
	x := b.bind(e.X)
	to, length := b.typeOf(e.Type)
	switch {
	case !x.valid() || to == column.Unknown:
		return operand{}
	case x.Type == column.Unknown:
		b.infer(x.Expr, to, likely)
		x.Expr = retype(x.Expr, to)
	case !plan.CanCast(x.Type, to):
		return b.fail(x.at, "cannot cast "+b.text(x.at)+", which is "+article(x.Type)+", to "+to.String(), b.castHint(x, to))
	}
	switch {
	case length > 0:
		return apply(plan.Substr, to, castTo(x, to), constant(column.IntValue(1)), constant(column.IntValue(length)))
	case x.Op == plan.Param && to == column.Int:
		// The Cast stays even for an Int value, or arithmetic would see a parameter and make it a Double.
		return apply(plan.Cast, to, x)
	}
	return castTo(x, to)
}

func (c *checker) castHint(x operand, to column.Type) string {
	switch {
	case to.IsArray():
		return "declare the column as " + to.String() + ", or write ARRAY[…]"
	case to == column.JSON:
		return "cast it to string first"
	case x.Op == plan.Param:
		return "compare it with something"
	}
	return c.conversionHint(x, to)
}

// typeOf returns a named type, which is Unknown after an error, and the length to cut a string to, or 0.
func (c *checker) typeOf(syntax cql.Type) (t column.Type, length int64) {
	t, known := typesByName[strings.ToLower(syntax.Name.Text)]
	if !known {
		hint := "the types are int, double, string, bool, timestamp, interval and json"
		if meant := Suggest(syntax.Name.Text, slices.Collect(maps.Keys(typesByName))); meant != "" {
			hint = didYouMean(meant)
		}
		c.fail(syntax.Name.Span, "unknown type "+quote(syntax.Name.Text), hint)
		return column.Unknown, 0
	}
	if syntax.Array {
		t = column.ArrayOf(t)
	}
	if syntax.Length == nil {
		return t, 0
	}
	length, err := strconv.ParseInt(syntax.Length.Text, 10, 64)
	if t != column.String || err != nil || length < 1 {
		c.fail(syntax.Length.Span, t.String()+" cannot have the length "+c.text(syntax.Length.Span),
			"only a string has one, a whole number of characters from 1")
		return column.Unknown, 0
	}
	return t, length
}
