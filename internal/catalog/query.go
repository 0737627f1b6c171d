package catalog

import (
	"errors"
	"fmt"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/plan"
)

// A Query is a checked query or template.
type Query struct {
	Name        string
	SQL         string
	Description string
	IsStream    bool          // whether its results are a stream, rather than a relation
	HasParams   bool          // whether its definition gives its instances, even none
	Instances   int           // how many the definition gives
	Sources     []plan.Source // the streams and tables that it names
	Defined     Position

	// ArrivalWindows are warnings for when the stream is read from a regular file.
	ArrivalWindows []ArrivalWindow

	template  *queries.Prepared // nil unless it is a template
	plan      *plan.Query
	instances []*plan.Instances
}

// An ArrivalWindow is a window that measures time over a stream with no time column. A file's rows all
// arrive at once, so such a window never moves over them.
type ArrivalWindow struct {
	Stream  *plan.Stream
	Warning Problem
}

// IsTemplate reports whether q has parameters.
func (q *Query) IsTemplate() bool { return q.template != nil }

// Params returns a template's parameters, in the order of their first use.
func (q *Query) Params() []queries.Param {
	if q.template == nil {
		return nil
	}
	return q.template.Params
}

// TakePlan hands over the plan and the instances that were loaded, and forgets them, so that the catalog
// keeps no tree and no parameter rows per query. A second call returns nothing.
func (q *Query) TakePlan() (*plan.Query, []*plan.Instances) {
	taken, instances := q.plan, q.instances
	q.plan, q.instances = nil, nil
	return taken, instances
}

// Bind turns rows of parameters into instances of a template, with one [plan.Instances] for each set of types.
// The rows have a String column for each name, in which a NULL is an explicit NULL. One name must be id,
// and those that the query does not use are tags. Bind keeps nothing of rows, and is safe for concurrent use.
func (q *Query) Bind(names []string, rows *column.Batch) ([]*plan.Instances, error) {
	if q.template == nil {
		return nil, fmt.Errorf("the query %q is not a template: it has no :parameters", q.Name)
	}
	if len(names) != len(rows.Columns) {
		return nil, fmt.Errorf("%d names for %d columns of parameters", len(names), len(rows.Columns))
	}
	for i, t := range rows.Types() {
		if t != column.String {
			return nil, fmt.Errorf("the parameter %q is given as %s, not as text", names[i], t)
		}
	}
	own := column.NewBatch(rows.Types()...)
	own.AppendRange(rows, 0, rows.Len)
	instances, problems := bind(q.template, &paramRows{names: names, cells: own, origin: givenRows{q.Name}})
	var all []error
	for _, p := range problems {
		text := p.File + ": " + p.Message
		if p.Hint != "" {
			text += " (" + p.Hint + ")"
		}
		all = append(all, errors.New(text))
	}
	return instances, errors.Join(all...)
}

// givenRows is the origin of the rows that a caller binds. It holds the query's name.
type givenRows struct{ query string }

func (g givenRows) problem(row, _ int, message, hint string) Problem {
	if row == header {
		return Problem{File: g.query, Message: message, Hint: hint}
	}
	return Problem{File: g.query + ": " + g.where(row, 0), Message: message, Hint: hint}
}

func (givenRows) where(row, _ int) string { return fmt.Sprintf("row %d", row+1) }

func (givenRows) null(int, int) nullKind { return writtenNull }
