package catalog

import (
	"fmt"
	"strings"

	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// An Outcome is what other queries read in place of a relation that is a view with live: false. Sharing the view's
// query, as they do any other's, would let them see the rows that came after it completed.
type Outcome struct {
	Table *plan.Table // the machine fills it when the view completes
	read  *queries.Prepared
}

// outcomePrefix begins the name of an outcome's table. No declared name has a space at an end.
const outcomePrefix = " view "

// NewStored returns an empty catalog for a machine that stores its views, and so lets them complete.
func NewStored() *Catalog {
	c := New()
	c.stored = true
	return c
}

// newOutcome returns the outcome of a query that has its plan, if it is to have one.
func (c *Catalog) newOutcome(q *Query) *Outcome {
	if !c.stored || q.View == nil || q.View.Live || q.IsStream {
		return nil
	}
	o := &Outcome{Table: &plan.Table{Name: outcomePrefix + q.Name, Columns: q.plan.Columns, Time: plan.NoTime}}
	o.read, _ = queries.PrepareWith(q.Name, []string{"SELECT * FROM outcome"}, queries.Options{}, onlyTable{o.Table}, queries.Limits{})
	return o
}

// checkEnded refuses a query that reads a stream which is a view with live: false. That has no outcome.
func (c *Catalog) checkEnded(def *rulefile.Query, q *Query) (problems Problems) {
	for _, input := range q.Reads {
		if c.stored && input.View != nil && !input.View.Live && input.IsStream {
			problems = append(problems, def.SQL.At(0).Problem(
				fmt.Sprintf("the view %q has live: false, so its stream has no rows to come for another query to read", input.Name),
				"make the view live, or read its stored results over HTTP"))
		}
	}
	return problems
}

// OutcomeTable returns the table of an [Outcome] by its own name, or nil.
func (c *Catalog) OutcomeTable(name string) *plan.Table {
	if view, ok := strings.CutPrefix(name, outcomePrefix); ok {
		if q := c.Query(view); q != nil && q.Outcome != nil {
			return q.Outcome.Table
		}
	}
	return nil
}

// HasState reports whether the queries that read q share state with it.
func (q *Query) HasState() bool { return !q.Plain && q.Outcome == nil }

// onlyTable is a [queries.Scope] in which any name means one table.
type onlyTable struct{ table *plan.Table }

func (s onlyTable) Lookup(string) plan.Source      { return s.table }
func (onlyTable) Window(string) *plan.Materialized { return nil }
func (onlyTable) Query(string) *queries.Prepared   { return nil }
func (onlyTable) Names() []string                  { return nil }
