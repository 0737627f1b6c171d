package catalog

import (
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/queries/rulefile"
	"github.com/eddyq/eddyq/queries/spread"
)

// An Outcome is what other queries read in place of a view with live: false. Sharing the view's query, as they do
// any other's, would let them see the rows that came after it completed.
type Outcome struct {
	Table  *plan.Table  // for a relation; the machine fills it when the view completes
	Stream *plan.Stream // for a stream: its columns and then its instant; the machine gives it the stored results
	Layout uint32       // a checksum of a stream's columns, to tell the results of another definition by
	read   *queries.Prepared
	answer *spread.Answer // in a cluster, which partitions hold it
}

// Source returns the table or the stream.
func (o *Outcome) Source() plan.Source {
	if o.Table != nil {
		return o.Table
	}
	return o.Stream
}

// outcomePrefix begins the name of an outcome's table or stream. No declared name has a space at an end.
const outcomePrefix = " view "

func cutOutcomePrefix(name string) (view string, found bool) {
	return strings.CutPrefix(name, outcomePrefix)
}

// NewStored returns an empty catalog for a machine that stores its views, and so lets them complete.
func NewStored() *Catalog {
	c := New()
	c.stored = true
	return c
}

// newOutcome returns the outcome of a query that has its plan, if it is to have one.
func (c *Catalog) newOutcome(q *Query) *Outcome {
	if !c.stored || q.View == nil || q.View.Live {
		return nil
	}
	o, name, selected := new(Outcome), outcomePrefix+q.Name, []string{"*"}
	if q.IsStream {
		o.Stream, selected = &plan.Stream{Name: name, Time: len(q.plan.Columns), Finite: true}, nil
		for i, c := range q.plan.Columns {
			o.Layout = crc32.Update(o.Layout, crc32.IEEETable, append([]byte(c.Name), 0, byte(c.Type)))
			c.Name = fmt.Sprint("c", i)
			o.Stream.Columns, selected = append(o.Stream.Columns, c), append(selected, c.Name)
		}
		o.Stream.Columns = append(o.Stream.Columns, column.Field{Name: "instant", Type: column.Timestamp})
	} else {
		o.Table = &plan.Table{Name: name, Columns: q.plan.Columns, Time: plan.NoTime}
	}
	sql := "SELECT " + strings.Join(selected, ", ") + " FROM outcome"
	if o.read, _ = queries.PrepareWith(q.Name, []string{sql}, queries.Options{}, onlySource{o.Source()}, queries.Limits{}); o.read != nil && q.IsStream {
		o.read.StandFor(q.prepared)
	}
	return o
}

// checkEnded tells of a query that can get no rows from a stream which is a view with live: false.
func checkEnded(def *rulefile.Query, q *Query) (problems Problems) {
	for _, input := range q.Reads {
		switch {
		case input.Outcome == nil || !input.IsStream:
		case input.View.Topic:
			problems = append(problems, def.SQL.At(0).Problem(
				fmt.Sprintf("the view %q is a topic with live: false, so it has no stored results to read, and none to come", input.Name),
				"give it output: stream, or make it live"))
		case q.View == nil && q.From.Kind == rulefile.FromNow:
			problems = append(problems, def.SQL.At(0).Warning(
				fmt.Sprintf("the view %q has live: false, so a query that starts now gets no rows from it", input.Name),
				"to read its stored results, give the query from: earliest or from: warm, or make it a view"))
		}
	}
	return problems
}

// OutcomeOwner returns the view whose [Outcome] has a table or a stream of some name, or nil.
func (c *Catalog) OutcomeOwner(name string) *Query {
	if view, ok := cutOutcomePrefix(name); ok {
		if q := c.Query(view); q != nil && q.Outcome != nil {
			return q
		}
	}
	return nil
}

// HasState reports whether the queries that read q share state with it.
func (q *Query) HasState() bool { return !q.Plain && q.Outcome == nil }

// onlySource is a [queries.Scope] in which any name means one source.
type onlySource struct{ source plan.Source }

func (s onlySource) Lookup(string) plan.Source      { return s.source }
func (onlySource) Window(string) *plan.Materialized { return nil }
func (onlySource) Query(string) *queries.Prepared   { return nil }
func (onlySource) Names() []string                  { return nil }
