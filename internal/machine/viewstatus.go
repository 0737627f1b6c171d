package machine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/views"
)

// A ViewStatus is where a view stands.
type ViewStatus struct {
	views.Change         // the latest
	HasResults    bool   // whether readers see any
	LastTimestamp int64  // the greatest of theirs
	Withheld      uint64 // the results that a pause or a rewrite keeps from readers
	RestartAt     int64  // when auto_restart is to act on its failure, or 0
}

func (m *Machine) viewStatus(name string) *ViewStatus {
	v := m.views.named(name)
	if v == nil {
		return nil
	}
	s := &ViewStatus{v.Change, v.shown.Count > 0, v.shown.Latest, v.tape.Count, m.restartAt(v)}
	if !v.isRewriting() {
		s.Withheld -= v.shown.Count
	}
	return s
}

// Archive returns where the views' results are stored, for reading, or nil if they are not.
func (m *Machine) Archive() *views.Archive { return m.views.archive }

// ViewHistory returns the changes of state that are kept of the views that have had a name, oldest first.
func (m *Machine) ViewHistory(name string) ([]views.Change, error) {
	if m.views.archive == nil {
		return nil, nil
	}
	return m.views.archive.History(name, int64(m.tickNow())-int64(m.Limits().ViewHistory))
}

// ErrViewFailed is wrapped by the error for asking for the rows of a view that lost them when it failed.
var ErrViewFailed = errors.New("it has no contents until it is rebuilt")

// viewContents returns what the readers of a view see in place of its query's contents, if that is anything else.
func (m *Machine) viewContents(q *Query) (contents Contents, differs bool, err error) {
	switch v := m.views.named(q.Name); {
	case v == nil, q.IsStream, !v.withholds() && !v.dropsResults():
		return contents, false, nil
	case v.frozen != nil:
		return whole(v.frozen.columns, v.frozen.rows), true, nil
	case v.failures == 0: // it was a stream before
		return Contents{Columns: q.Columns}, true, nil
	}
	return contents, true, fmt.Errorf("the view %q failed, and %w", q.Name, ErrViewFailed)
}

func (vs *viewSet) counts() (counts [views.States]int) {
	for _, v := range vs.byName {
		counts[v.State]++
	}
	return counts
}

// outdate notes that a view's row in [catalog.ViewTable] has to change, or to go.
func (vs *viewSet) outdate(v *view) {
	if vs.tabled && !v.stale {
		v.stale, vs.stale = true, append(vs.stale, v.query.Name)
	}
}

func appendViewRow(rows *column.Batch, name string, v *view) {
	values := []column.Value{column.StringValue(name)}
	for _, c := range catalog.ViewTable.Columns[1:] {
		values = append(values, column.Value{Type: c.Type, Null: true})
	}
	if v != nil {
		output := "stream"
		if v.query.View.Topic {
			output = "topic"
		}
		values[1], values[2], values[3] = column.StringValue(v.query.SQL), column.StringValue(output), column.StringValue(v.State.String())
		if v.Reason != "" {
			values[4] = column.StringValue(v.Reason)
		}
		if v.shown.Count > 0 {
			values[5] = column.TimestampValue(v.shown.Latest)
		}
	}
	rows.AppendValues(values...)
}

func (vs *viewSet) rows() *column.Batch {
	rows := column.NewBatch(catalog.ViewTable.Types()...)
	for _, v := range vs.inOrder() {
		appendViewRow(rows, v.query.Name, v)
	}
	return rows
}

// provideViewTable gives the engine the table of views, if a query that is about to be added is its first reader.
func (m *Machine) provideViewTable(q *catalog.Query) error {
	if m.views.tabled || !q.ReadsViewTable() {
		m.updateViewTable()
		return nil
	}
	if err := m.engine.AddTable(catalog.ViewTable); err != nil {
		return err
	}
	m.views.tabled = true
	m.engine.Change(catalog.ViewTable, m.views.rows(), nil)
	return nil
}

// updateViewTable runs after edits and ticks, as the engine cannot be changed while it delivers.
func (m *Machine) updateViewTable() {
	vs := &m.views
	if len(vs.stale) == 0 {
		return
	}
	m.keepTick()
	slices.Sort(vs.stale) // the order among different views' results is free, but this one must be the same in a replay
	rows, deletes := column.NewBatch(catalog.ViewTable.Types()...), make([]bool, 0, len(vs.stale))
	for _, name := range vs.stale {
		v := vs.named(name)
		if v != nil && v.query.Name == name {
			v.stale = false
		} else {
			v = nil
		}
		appendViewRow(rows, name, v)
		deletes = append(deletes, v == nil)
	}
	vs.stale = vs.stale[:0]
	push{Source: catalog.ViewSource, Rows: rows, Deletes: deletes}.apply(m)
}
