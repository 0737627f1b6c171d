package catalog

import "github.com/eddyq/eddyq/internal/column"

// Columns returns the columns of a query's results, until its plan has been taken.
func (q *Query) Columns() []column.Field { return q.plan.Columns }
