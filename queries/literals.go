package queries

import (
	"errors"
	"strings"
	"unicode"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

func (c *checker) literal(e *cql.Literal) operand {
	switch e.Kind {
	case cql.Number:
		return c.numberLiteral(e)
	case cql.String:
		return constant(column.StringValue(e.Text))
	case cql.Duration:
		return c.timeLiteral(e.Text, column.Interval, e.Span)
	case cql.Timestamp:
		return c.timeLiteral(e.Text, column.Timestamp, e.Span)
	case cql.True, cql.False:
		return constant(column.BoolValue(e.Kind == cql.True))
	}
	return constant(column.Null(column.Unknown))
}

// numberLiteral reads a Double if there is a point or an exponent, and otherwise an Int.
func (c *checker) numberLiteral(e *cql.Literal) operand {
	if strings.ContainsFunc(e.Text, func(r rune) bool { return r == '.' || r > '9' }) {
		f, err := literal.ParseDouble([]byte(e.Text))
		if err != nil {
			return c.fail(e.Span, c.text(e.Span)+" is "+err.Error(), "a double goes up to about 1.8e308")
		}
		return c.work.number(column.DoubleValue(f))
	}
	n, err := literal.ParseInt([]byte(e.Text))
	if err != nil {
		return c.fail(e.Span, c.text(e.Span)+" is "+err.Error(), "add .0 to make it a double, which is rounded")
	}
	return c.work.number(column.IntValue(n))
}

// timeLiteral reads a Timestamp or an Interval.
func (c *checker) timeLiteral(text string, t column.Type, at cql.Span) operand {
	v, err := literal.Parse(t, []byte(text))
	if err == nil {
		return operand{plan.NewConst(v), at}
	}
	// The advice in a literal's error is about a column's settings, which a query cannot change.
	cause, hint := ": "+err.Error(), "write it as '2026-03-04' or '2026-03-04T05:06:07Z'"
	switch {
	case errors.Is(err, literal.ErrTimestamp):
		cause = ""
	case errors.Is(err, literal.ErrAmbiguousDate):
		cause = ": the order of day and month is unclear"
	case errors.Is(err, literal.ErrIntervalRange):
		hint = "write a shorter one"
	case t == column.Interval:
		cause, hint = "", unitHint(text[strings.LastIndexFunc(text, isNotLetter)+1:])
	}
	return c.fail(at, c.text(at)+" is not "+article(t)+cause, hint)
}

func isNotLetter(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) }

// unitHint helps with an interval that could not be read, given its last word.
func unitHint(word string) string {
	if _, known := unitLength(word); !known {
		switch strings.TrimSuffix(strings.ToLower(word), "s") {
		case "month", "mon", "mo", "quarter", "year", "yr", "y":
			return "months and years vary in length; write days, as in 30d"
		}
		if meant := Suggest(word, cql.Units); meant != "" {
			return didYouMean(meant)
		}
	}
	return "write a number and a unit, as in 90s, 1h30m or 5 minutes; the units are ns, us, ms, s, m, h, d and w"
}

func unitLength(word string) (nanos int64, known bool) {
	nanos, err := literal.ParseInterval([]byte("1 " + word))
	return nanos, err == nil && word != ""
}

func (b *binder) interval(e *cql.Interval) operand {
	amount, isLiteral := e.Amount.(*cql.Literal)
	if !e.Unit.Written() {
		if !isLiteral {
			return b.need(b.bind(e.Amount), column.Interval, "INTERVAL")
		}
		return b.timeLiteral(amount.Text, column.Interval, e.Span)
	}
	unit, known := unitLength(e.Unit.Text)
	switch {
	case !known:
		return b.fail(e.Unit.Span, "unknown unit "+quote(e.Unit.Text), unitHint(e.Unit.Text))
	case isLiteral:
		return b.timeLiteral(amount.Text+" "+e.Unit.Text, column.Interval, e.Span)
	}
	count := b.need(b.bind(e.Amount), column.Double, "the unit "+b.text(e.Unit.Span))
	return apply(plan.Multiply, column.Interval, constant(column.IntervalValue(unit)), count)
}
