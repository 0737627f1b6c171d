package catalog

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// ViewTable is the system table with a row for each view. Any query may read it, and only the machine changes it.
// It is no definition, so nothing lists it.
var ViewTable = &plan.Table{Name: "views#", Time: plan.NoTime, Key: []int{0}, Columns: []column.Field{
	{Name: "name", Type: column.String},
	{Name: "query", Type: column.String},
	{Name: "output", Type: column.String},
	{Name: "state", Type: column.String},
	{Name: "reason", Type: column.String},
	{Name: "last_timestamp", Type: column.Timestamp},
}}

// ViewSource declares [ViewTable].
var ViewSource = &Source{Name: ViewTable.Name, Table: ViewTable}

// ReadsViewTable reports whether q reads [ViewTable], directly or not.
func (q *Query) ReadsViewTable() bool { return slices.Contains(q.Sources, ViewSource.Plan()) }

// IsViewTable reports whether a name is that of [ViewTable], ignoring case.
func IsViewTable(name string) bool { return fold(name) == ViewTable.Name }
