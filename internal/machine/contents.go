package machine

import (
	"errors"
	"fmt"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/partition"
)

// Contents are a copy of some rows, which the caller may take its time over.
type Contents struct {
	Columns []column.Field
	Rows    []Row
	Omitted int   // how many more there are, beyond a limit
	Err     error // why a DISK window could not give them all
}

// A Row is one row of a batch, and for a template the instance that it belongs to.
type Row struct {
	Batch    *column.Batch
	At       int
	Instance *Instance // nil unless the query is a template
}

// An Instance names an instance of a template.
type Instance struct {
	ID   string
	Tags []Tag
}

// A Tag is a value that an instance was given and its query does not use.
type Tag struct{ Name, Value string }

// ErrNoContents is wrapped by the error for asking a stream for the rows that it holds.
var ErrNoContents = errors.New("a stream holds no rows")

// Limit returns at most so many of the rows.
func (c Contents) Limit(most int) Contents {
	if len(c.Rows) > most {
		c.Rows, c.Omitted = c.Rows[:most], c.Omitted+len(c.Rows)-most
	}
	return c
}

// QueryContents returns at most so many of the rows that a relation holds, or that an alert has firing, for the instances
// that are picked. It calls then before any more results are delivered, so what that notes belongs to the same moment.
// It may not call the machine.
func (m *Machine) QueryContents(name string, pick Pick, most int, then func(query string)) (Contents, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	q := m.queries[m.catalog.Query(name)]
	if q == nil {
		return Contents{}, noQuery(name)
	} else if m.lost != nil { // they would be ahead of the results
		return Contents{}, m.lost
	}
	contents, err := m.contentsOf(q, pick, most)
	if !errors.Is(err, ErrNoContents) {
		then(q.Name)
	}
	return contents, err
}

// contentsOf returns what a query's readers have been told that it holds.
func (m *Machine) contentsOf(q *Query, pick Pick, most int) (Contents, error) {
	if shown, differs, err := m.viewContents(q); differs {
		return shown.Limit(most), err
	}
	all, copies, k := Contents{Columns: q.Columns}, newCopier(), pick.picker()
	isRelation := m.engineOf(q.Name).Contents(q.Name, func(results *engine.Results) {
		for _, r := range results.List {
			switch owner := results.Query(r.Query); {
			case !k.takes(owner, r.Instance):
			case len(all.Rows) < most:
				all.Rows = append(all.Rows, copies.copy(owner, r.Instance, results.Rows, int(r.Row)))
			default:
				all.Omitted++
			}
		}
	})
	if !isRelation {
		return Contents{}, fmt.Errorf("the results of %q are a stream, and %w", q.Name, ErrNoContents)
	}
	all.Err = m.engineOf(q.Name).DiskErr(q.Name)
	return all, nil
}

// isHome reports whether m is the one to give the rows that every partition of a cluster has. A single machine is.
func (m *Machine) isHome() bool { return m.options.Share.Index == partition.Home }

// TableContents returns a table's rows, and whether there is such a table.
func (m *Machine) TableContents(name string) (Contents, bool) {
	m.mu.Lock()
	if catalog.IsViewTable(name) {
		defer m.mu.Unlock()
		if !m.isHome() {
			return Contents{Columns: catalog.ViewTable.Columns}, true
		}
		return whole(catalog.ViewTable.Columns, m.views.rows()), true
	}
	s := m.catalog.Source(name)
	if s == nil || s.Table == nil {
		m.mu.Unlock()
		return Contents{}, false
	}
	if !m.isHome() {
		m.mu.Unlock()
		return Contents{Columns: s.Table.Columns}, true
	}
	rows := m.engine.TableRows(s.Table)
	m.mu.Unlock()
	return whole(s.Table.Columns, rows), true
}

// WindowContents returns the rows in a materialized window, and whether there is such a window.
func (m *Machine) WindowContents(name string) (Contents, bool) {
	m.mu.Lock()
	w := m.catalog.Window(name)
	if w == nil {
		m.mu.Unlock()
		return Contents{}, false
	}
	if w.Home && !m.isHome() {
		m.mu.Unlock()
		return Contents{Columns: w.Plan.Stream.Columns}, true
	}
	rows, err := m.engine.WindowRows(w.Plan)
	if m.mu.Unlock(); err != nil {
		return Contents{Err: err}, true
	}
	return whole(w.Plan.Stream.Columns, rows), true
}

func whole(columns []column.Field, batch *column.Batch) Contents {
	rows := make([]Row, batch.Len)
	for i := range rows {
		rows[i] = Row{Batch: batch, At: i}
	}
	return Contents{Columns: columns, Rows: rows}
}

// An Alert is one key of one instance that is pending or firing.
type Alert struct {
	Query      string
	Columns    []column.Field
	Row        Row
	Firing     bool
	Since, Due int64 // when the key came into the relation, and when it fires or fired
}

// An AlertList is a copy of some of the alerts in one state, and how many there are in all.
type AlertList struct {
	Alerts []Alert
	Total  int
}

// Alerts returns at most so many of what is pending and as many of what is firing, for the queries that match and the
// instances that are picked. match may not call the machine.
func (m *Machine) Alerts(match func(query string) bool, pick Pick, most int) (pending, firing AlertList) {
	m.mu.Lock()
	defer m.mu.Unlock()
	copies, k := newCopier(), pick.picker()
	var last *engine.Query
	var matches bool
	visit := func(a engine.Alert) {
		if a.Query != last {
			last, matches = a.Query, match(a.Query.Name)
		}
		if !matches || !k.takes(a.Query, a.Instance) {
			return
		}
		list := &pending
		if a.Firing {
			list = &firing
		}
		if list.Total++; list.Total <= most {
			row := copies.copy(a.Query, a.Instance, a.Rows, a.Row)
			list.Alerts = append(list.Alerts, Alert{a.Query.Name, a.Query.Columns, row, a.Firing, a.Since, a.Due})
		}
	}
	for e := range m.engines() {
		e.Alerts(visit)
	}
	return pending, firing
}
