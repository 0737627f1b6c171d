package machine

import (
	"math"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
)

// provideViews readies the tables that stand for views, before a query is added. A [catalog.Outcome] that it reads
// must be whole by then, so that view goes through the rest of its history at once.
func (m *Machine) provideViews(q *catalog.Query) error {
	for _, input := range q.Reads {
		if input.Outcome != nil && m.lags(input.Name) {
			m.feed(m.cohorts.members[input.Name].cohort, math.MaxInt)
		}
	}
	if q.Outcome != nil {
		if err := m.engine.AddTable(q.Outcome.Table); err != nil {
			return err
		}
	}
	return m.provideViewTable(q)
}

// fillOutcome is for a view that has worked through its history.
func (m *Machine) fillOutcome(q *catalog.Query) {
	if q.Outcome != nil {
		m.changeTable(q.Outcome.Table, m.copyContents(q.Name, q.Outcome.Table.Columns), nil)
	}
}

func (m *Machine) dropOutcome(q *catalog.Query) error {
	if q.Outcome == nil {
		return nil
	}
	return m.engine.RemoveTable(q.Outcome.Table)
}

// copyContents returns the rows of a relation that is no template.
func (m *Machine) copyContents(query string, columns []column.Field) *column.Batch {
	types := make([]column.Type, len(columns))
	for i, c := range columns {
		types[i] = c.Type
	}
	rows := column.NewBatch(types...)
	m.engineOf(query).Contents(query, func(results *engine.Results) {
		for _, r := range results.List {
			rows.AppendRow(results.Rows, int(r.Row))
		}
	})
	return rows
}
