package machine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// ErrNoQuery is wrapped by the error for a name that no running query has.
var ErrNoQuery = errors.New("there is no query")

func noQuery(name string) error { return fmt.Errorf("%w named %q", ErrNoQuery, name) }

// A Query describes a running query or template. Only what [catalog.Query] says may change does, at a [Machine.Edit].
type Query struct {
	*catalog.Query
	Columns []column.Field
	Tags    []string // the tag names of the instances that its definition gives
	by      []int    // the columns of an alert's key
}

func newQuery(q *catalog.Query, p *plan.Query) *Query {
	running := &Query{Query: q, Columns: p.Columns}
	if alert := p.Root.Alert; alert != nil {
		running.by = alert.By
	}
	return running
}

// Query returns the running query with a name, ignoring case, or nil.
func (m *Machine) Query(name string) *Query {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.queries[m.catalog.Query(name)]
}

// Queries returns the running queries, in the order of their definition.
func (m *Machine) Queries() []*Query {
	m.mu.Lock()
	defer m.mu.Unlock()
	running := make([]*Query, 0, len(m.queries))
	for _, defined := range m.catalog.InOrder() {
		if q := m.queries[defined]; q != nil {
			running = append(running, q)
		}
	}
	return running
}

// Source returns the stream or table with a name, ignoring case, or nil.
func (m *Machine) Source(name string) *catalog.Source {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.catalog.Source(name)
}

// Sources returns the streams and tables, in the order of their definition.
func (m *Machine) Sources() []*catalog.Source {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.catalog.Sources)
}

// Windows returns the materialized windows, in the order of their definition.
func (m *Machine) Windows() []*catalog.Window {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.catalog.Windows)
}

// Limits returns the limits in force.
func (m *Machine) Limits() catalog.Limits {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.catalog.Limits
}

// RemoveQuery stops a query, or a template with all its instances, and frees its name.
// If another query reads it, the error wraps [catalog.ErrInUse].
func (m *Machine) RemoveQuery(name string) error {
	m.defining.Lock()
	defer m.defining.Unlock()
	if m.Query(name) == nil {
		return noQuery(name)
	}
	return cmp.Or(submit[error](m, removeQuery(name)))
}

// AddInstances adds instances to a template, replacing those with the same id. The names and rows are as
// [catalog.Query.Bind] takes them. If any row is wrong, none is added. Rows flow on while they are checked.
func (m *Machine) AddInstances(template string, names []string, rows *column.Batch) error {
	q := m.Query(template)
	if q == nil {
		return noQuery(template)
	}
	groups, err := q.Bind(names, rows)
	if err != nil {
		return err
	}
	return cmp.Or(submit[error](m, bindInstances{q.Name, names, rows, q.Query, groups}))
}

// RemoveInstances removes instances of a template, and returns how many of the ids it had.
func (m *Machine) RemoveInstances(template string, ids ...string) (int, error) {
	q := m.Query(template)
	if q == nil {
		return 0, noQuery(template)
	}
	if !q.IsTemplate() {
		return 0, fmt.Errorf("the query %q %w", q.Name, ErrNoTemplate)
	}
	return submit[int](m, removeInstances{q.Name, ids})
}
