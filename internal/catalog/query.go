package catalog

import (
	"errors"
	"fmt"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/connectors"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// A View holds the settings that a view has beyond a query's.
type View = rulefile.View

// From says where in its streams' history a new query starts.
type From = rulefile.From

// A Query is a checked query, template or view. From, Description, To, Labels, HasParams, Instances and Defined do not affect
// its further results, and change in place when a change is committed.
type Query struct {
	Name        string
	SQL         string
	More        []string // the further SELECTs INTO its name
	Options     queries.Options
	View        *View    // nil unless it is one
	From        From     // where it starts when it is created; a query that replaces it starts warm
	Outcome     *Outcome // nil unless it is a view that has one
	Description string
	To          []string                      // the names of its sinks
	Labels      map[string]connectors.Pattern // for its alerts and gauges
	IsStream    bool                          // whether its results are a stream, rather than a relation
	Plain       bool                          // a plain filter, which waits for no clock
	Home        bool                          // in a cluster: it reads no keyed stream, so only the home partition gives its results
	HasParams   bool                          // whether its definition gives its instances, even none
	Instances   int                           // how many the definition gives
	Sources     []plan.Source                 // the streams and tables that it reads, directly or not
	Windows     []*Window                     // likewise
	Reads       []*Query                      // the queries and views that it names
	Defined     Position
	FromFile    bool // the rule file defines it

	// ArrivalWindows are warnings for when the stream is read from a regular file.
	ArrivalWindows []ArrivalWindow

	template  *queries.Prepared // nil unless it is a template
	prepared  *queries.Prepared // kept only if another query has read it
	plan      *plan.Query
	instances []*plan.Instances
	level     int              // above that of each of Reads
	inputs    []string         // the names in its FROMs
	serial    uint64           // its place in the order of definition
	index     int              // in the catalog's Queries
	output    *rulefile.Output // the columns that were declared for it, if any
	listed    *listing         // the instances that a request gave along with it, if any
}

// Kind returns "query" or "view".
func (q *Query) Kind() string {
	if q.View != nil {
		return "view"
	}
	return "query"
}

// An ArrivalWindow is a window that measures time over a stream with no time column. A file's rows all
// arrive at once, so such a window never moves over them.
type ArrivalWindow struct {
	Stream  *plan.Stream
	Warning Problem
}

func newArrivalWindow(stream *plan.Stream, at rulefile.Place) ArrivalWindow {
	return ArrivalWindow{stream, at.Warning(
		fmt.Sprintf("this window measures arrival time, and the rows of %s arrive from a file all at once", stream.Name),
		"give the stream its event time, with time: COLUMN")}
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
// one may be expires, and the others that the query does not use are tags.
// Bind keeps nothing of rows, and is safe for concurrent use.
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

func newQuery(def *rulefile.Query) *Query {
	q := &Query{
		Name: def.Name.Value, SQL: def.SQL.Value, More: values(def.More), Description: def.Description,
		Options: queries.Options{Alert: newHold(def.Alert), Throttle: newHold(def.Throttle), Once: def.Once},
		View:    def.View, From: def.From, HasParams: def.Params != nil, output: def.Output,
		To: values(def.To), Labels: newLabels(def.Labels),
	}
	if q.Name != "" {
		q.Defined = def.Name.Position()
	}
	return q
}

func newHold(def *rulefile.Hold) *queries.Hold {
	if def == nil {
		return nil
	}
	return &queries.Hold{By: values(def.By), HasBy: def.ByKey.Value != "", Period: def.Period.Value}
}

func values(texts []rulefile.Text) (values []string) {
	for _, text := range texts {
		values = append(values, text.Value)
	}
	return values
}
