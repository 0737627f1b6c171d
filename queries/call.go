package queries

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

// A call is a use of a scalar function, with as many arguments as it takes. They may be invalid.
type call struct {
	*function
	name string
	args []operand
}

// foreignFunctions are other systems' names, which no measure of spelling would connect with ours.
var foreignFunctions = map[string]string{
	"ifnull": "coalesce(x, y)", "nvl": "coalesce(x, y)", "isnull": "x IS NULL, or coalesce(x, y)", "notnull": "x IS NOT NULL",
	"if": "CASE WHEN … THEN … ELSE … END", "iif": "CASE WHEN … THEN … ELSE … END",
	"len": "length(text)", "strlen": "length(text)", "left": "substr(text, 1, n)", "mod": "x % y",
	"log": "ln(x)", "log10": "ln(x) / ln(10)", "instr": "contains(text, part)", "strpos": "contains(text, part)",
	"regexp": "regexp_like(text, pattern)", "regexp_match": "regexp_extract(text, pattern)",
	"json_extract": "json_value(json, path)", "array_length": "cardinality(array)", "array_contains": "x = ANY(array)",
	"date_part": "extract(hour FROM ts)", "year": "extract(year FROM ts)", "month": "extract(month FROM ts)",
	"day": "extract(day FROM ts)", "hour": "extract(hour FROM ts)", "minute": "extract(minute FROM ts)",
	"date": "date_trunc('day', ts)", "current_timestamp": "now()", "getdate": "now()", "lag": "previous(x)",
	"any": "x = ANY(array)", "all": "x = ALL(array)",
	"mean": "avg(x)", "average": "avg(x)", "stddev_samp": "stddev(x)", "var_samp": "variance(x)", "first_value": "first(x)",
	"last_value": "last(x)", "percentile_cont": "percentile(x, 0.99)", "quantile": "percentile(x, 0.99)",
	"count_if": "count(*) FILTER (WHERE …)", "bool_or": "max(x)", "bool_and": "min(x)",
}

func (b *binder) call(e *cql.Call) operand {
	name := strings.ToLower(e.Name.Text)
	if f, isAggregate := aggregates[name]; isAggregate {
		return b.aggregate(e, name, f)
	}
	f, args := functions[name], b.bindAll(e.Args)
	switch {
	case name == "window_start", name == "window_end":
		return b.windowBound(e, name)
	case f == nil:
		return b.fail(e.Name.Span, "unknown function "+quote(e.Name.Text), b.functionHint(name))
	case e.Star, e.Distinct, e.Filter != nil:
		return b.fail(e.Span, name+" is not an aggregate, so it takes no *, DISTINCT or FILTER", "write "+name+f.usage)
	case len(args) < f.least || len(args) > f.most:
		return b.fail(e.Span, fmt.Sprintf("%s takes %s, not %d", name, f.arity(), len(args)), "write "+name+f.usage)
	case f.op == plan.Now:
		return b.useInstant(instantUse{at: e.Span})
	}
	return f.bind(b.checker, call{function: f, name: name, args: args})
}

func (c *checker) functionHint(name string) string {
	if ours, known := foreignFunctions[name]; known {
		return "write " + ours
	}
	if c.isMuted() {
		return ""
	}
	names := slices.AppendSeq([]string{"cast", "extract", "previous", "window_start", "window_end"}, maps.Keys(functions))
	if meant := Suggest(name, slices.AppendSeq(names, maps.Keys(aggregates))); meant != "" {
		return didYouMean(meant)
	}
	return "the language reference lists the functions"
}

func (b *binder) extract(e *cql.Extract) operand {
	var args []operand
	if zoned, ok := cql.Unparen(e.X).(*cql.Zoned); ok {
		args = []operand{b.need(b.bind(zoned.X), column.Timestamp, "AT TIME ZONE"), b.need(b.bind(zoned.Zone), column.String, "AT TIME ZONE")}
		b.require(timeZone, args[1])
	} else {
		args = []operand{b.extractSource(b.bind(e.X))}
	}
	fields, whole := plan.TimestampFields, "a timestamp"
	if args[0].valid() && args[0].Type == column.Interval {
		fields, whole = plan.IntervalFields, "an interval"
	}
	field := singular(e.Field.Text)
	if !slices.Contains(fields, field) {
		return b.fail(e.Field.Span, whole+" has no field "+quote(e.Field.Text), choose(field, fields, "its fields are"))
	}
	return apply(plan.Extract, plan.ExtractType(field), slices.Insert(args, 0, constant(column.StringValue(field)))...)
}

func (c *checker) extractSource(x operand) operand {
	switch {
	case !x.valid(), x.Type == column.Interval:
		return x
	case c.isOpen(x.Expr):
		c.infer(x.Expr, column.Timestamp, likely)
		return x
	}
	return c.need(x, column.Timestamp, "extract")
}

// singular returns the standard spelling of a unit or a field.
func singular(word string) string { return strings.TrimSuffix(strings.ToLower(word), "s") }
