package queries

import (
	"fmt"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/logical"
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
	work    *workspace
	stage   stage
	params  []param
	planner logical.Planner

	problems       []Problem
	errors         int
	sources        []plan.Source
	arrivalWindows []ArrivalWindow
	repeated       int  // bytes that the text would gain if what the plan repeats were written out
	nestings       int  // see nest
	periodic       bool // as the whole query is
	timedReads     int  // of streams and timed tables, in the text: a plain filter has one, whatever the planner leaves out
	learned        bool // whether a parameter's type has changed
}

// check returns the plan, or nil if there are errors.
func (c *checker) check() *plan.Query {
	params := c.paramFields()
	q, held := c.root()
	if c.errors == 0 && len(c.sources) == 0 {
		c.fail(q.span, "this query reads no stream or table", "add FROM and a stream or a table")
	}
	if c.errors > 0 {
		return nil
	}
	root := c.planner.Plan(&q.Query, c.sources[0], len(params) > 0)
	root.Sources = c.sources
	for _, w := range q.uses.slides {
		root.Periods = append(root.Periods, w.Slide)
	}
	c.finish(root, held)
	if c.checkSize(root, q.span); c.errors > 0 {
		return nil
	}
	c.periodic = q.periodic
	plain := c.timedReads == 1 && isPlain(root)
	return &plan.Query{Name: c.name, Columns: q.columns(), Params: params, Template: len(params) > 0, Plain: plain, Root: root}
}

// root binds the whole query, and its alert or throttle.
func (c *checker) root() (*query, *boundHold) {
	q := c.whole(c.tree.Query, setting{})
	c.refuseDuplicates(q)
	c.refuseInstants(q.uses.instants)
	return q, c.holds(q)
}

// isPlain reports whether a query is a plain filter: one declared stream, looked up in untimed tables alone.
func isPlain(root *plan.Node) bool {
	if root.Operator != plan.Rows || len(root.Inputs) != 1 || root.Throttle != nil {
		return false
	}
	items := root.Inputs[0].Items
	for _, item := range items[1:] {
		if table, ok := item.Source.(*plan.Table); !ok || table.Time != plan.NoTime {
			return false
		}
	}
	_, declared := items[0].Source.(*plan.Stream)
	return declared && items[0].Window.Delay == nil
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
