package machine

import (
	"math"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
)

// provideViews readies the tables and streams that stand for views, before a query is added.
func (m *Machine) provideViews(q *catalog.Query) error {
	for _, input := range q.Reads {
		switch o := input.Outcome; {
		case o == nil:
		case o.Table != nil:
			m.complete(input)
		case !m.engine.Has(o.Stream): // its rows are all history, which only cohorts get
			if err := m.engine.AddStream(o.Stream); err != nil {
				return err
			}
			m.engine.Conclude(o.Stream)
		}
	}
	if q.Outcome != nil && q.Outcome.Table != nil {
		if err := m.engine.AddTable(q.Outcome.Table); err != nil {
			return err
		}
	}
	return m.provideViewTable(q)
}

// complete takes a view with live: false through the rest of its history at once, as its outcome is needed whole.
func (m *Machine) complete(view *catalog.Query) {
	if m.lags(view.Name) {
		m.feed(m.cohorts.members[view.Name].cohort, math.MaxInt)
	}
}

// fillOutcome is for a view that has worked through its history.
func (m *Machine) fillOutcome(q *catalog.Query) {
	if q.Outcome != nil && q.Outcome.Table != nil {
		m.changeTable(q.Outcome.Table, copyContents(m.engineOf(q.Name).Holds, q.Name, q.Outcome.Table.Columns), nil)
	}
}

func (m *Machine) dropOutcome(q *catalog.Query) error {
	switch o := q.Outcome; {
	case o == nil || !m.engine.Has(o.Source()):
		return nil
	case o.Table != nil:
		return m.engine.RemoveTable(o.Table)
	default:
		return m.engine.RemoveStream(o.Stream)
	}
}

// copyContents returns the rows of a relation that is no template.
func copyContents(contents func(string, func(*engine.Results)) bool, query string, columns []column.Field) *column.Batch {
	types := make([]column.Type, len(columns))
	for i, c := range columns {
		types[i] = c.Type
	}
	rows := column.NewBatch(types...)
	contents(query, func(results *engine.Results) {
		for _, r := range results.List {
			rows.AppendRow(results.Rows, int(r.Row))
		}
	})
	return rows
}
