package queries

import (
	"fmt"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

// mostErrors bounds the report, and the work of finding suggestions for it.
const mostErrors = 50

// A stage is the purpose of a walk.
type stage uint8

const (
	checking   stage = iota // to find the problems and make the plan
	inferring               // to learn the types of parameters; the problems and the plan are dropped
	replanning              // to make the plan of a checked template for other types
)

// A checker makes one walk over a syntax tree.
type checker struct {
	input
	work   *workspace
	stage  stage
	params []param

	problems       []Problem
	errors         int
	sources        []plan.Source
	arrivalWindows []ArrivalWindow
	repeated       int  // bytes that the text would gain if what the plan repeats were written out
	learned        bool // whether a parameter's type has changed
}

// check returns the plan, or nil if there are errors.
func (c *checker) check() *plan.Query {
	params := c.paramFields()
	r := c.query(c.tree.Query, "")
	if c.errors > 0 {
		return nil
	}
	return &plan.Query{
		Name: c.name, Columns: r.columns, Params: params, Template: len(params) > 0, Plain: isPlain(r.node), Root: r.node,
	}
}

func (c *checker) paramFields() []column.Field {
	var fields []column.Field
	for i, name := range c.tree.Params {
		if strings.EqualFold(name.Text, "expires") {
			c.fail(name.Span, "the parameter :"+name.Text+" is reserved for the time at which an instance retires",
				"give this one another name, such as :until")
		}
		fields = append(fields, column.Field{Name: name.Text, Type: c.params[i].typ})
	}
	return fields
}

// fail reports an error, and returns the invalid operand that stands for the part.
func (c *checker) fail(at cql.Span, message, hint string) operand {
	if c.errors == mostErrors {
		message, hint = fmt.Sprintf("more than %d errors; the rest are not shown", mostErrors), "fix those before it first"
	}
	if c.errors <= mostErrors {
		c.problems = append(c.problems, Problem{Offset: at.Offset, End: at.End, Message: message, Hint: hint})
	}
	c.errors++
	return operand{}
}

// isMuted reports whether nobody will read the next error, so that a costly hint can be skipped.
func (c *checker) isMuted() bool { return c.errors >= mostErrors || c.stage == inferring }

func (c *checker) warn(at cql.Span, message, hint string) {
	c.problems = append(c.problems, Problem{Offset: at.Offset, End: at.End, Message: message, Hint: hint, Warning: true})
}

// text returns a part of the query, for a message.
func (c *checker) text(at cql.Span) string { return cql.Excerpt(at.In(c.sql)) }

// repeat accounts for text that the plan holds more often than it was written, and reports whether there is room.
// BETWEEN uses its left side twice, so a few nested ones would otherwise make a plan of exponential size.
func (c *checker) repeat(at cql.Span, bytes int) bool {
	if c.repeated > c.limits.Text {
		return false // already reported
	}
	if c.repeated += bytes; c.repeated > c.limits.Text {
		c.fail(at, fmt.Sprintf("with %s written out in full, the query text passes the limit of %d bytes", c.text(at), c.limits.Text),
			"simplify it, or raise query_text under limits")
	}
	return c.repeated <= c.limits.Text
}
