package machine

import (
	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/queries/plan"
)

// A Description is a definition and where it stands, as of one moment.
type Description struct {
	catalog.Entry
	ReadBy int // the queries that name it

	// Partitions tells which of a cluster's give the results and rows of a query, a view or a window: "all" or "home".
	// It is empty for a stream or a table, and on a single machine.
	Partitions string

	Query    *QueryStatus         // for a query or a view that runs
	View     *ViewStatus          // for a view
	Source   *engine.SourceStatus // for a stream or a table
	Rejected uint64               // its bad rows
}

// A QueryStatus is where a query or a template stands.
type QueryStatus struct {
	engine.Status
	Columns            []column.Field
	IsStream, Template bool
	Lags               bool // it is working through history
	Params             []string
	Streams            []string     // those that take rows and that it reads, directly or not
	Cause              engine.Cause // why an ordinary query has retired, or 0
	Reason             string       // for a failure
}

// Describe returns the definition with a name, ignoring case, if there is one.
func (m *Machine) Describe(name string) (Description, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.describe(name)
}

func (m *Machine) describe(name string) (d Description, found bool) {
	if d.Entry, found = m.catalog.Entry(name); !found {
		return d, false
	}
	d.ReadBy, d.View = m.catalog.ReadBy(name), m.viewStatus(name)
	d.Partitions = m.partitionsOf(name)
	if s := m.catalog.Source(name); s != nil {
		d.Source, d.Rejected = new(m.engine.SourceStatus(s.Plan())), m.rejected[s.Name]
	}
	if defined := m.queries[m.catalog.Query(name)]; defined != nil {
		e := m.engineOf(defined.Name)
		q := e.Query(defined.Name)
		d.Query = &QueryStatus{Status: e.Status(q), Columns: defined.Columns, IsStream: defined.IsStream, Template: q.Template}
		if d.Query.Lags = m.lags(q.Name); m.isStored(defined.Query) && !defined.View.Live {
			d.Query.HeldBy = "" // it waits for no more rows
		}
		for _, p := range defined.Params() {
			d.Query.Params = append(d.Query.Params, p.Name)
		}
		for _, source := range defined.Sources {
			if stream, ok := source.(*plan.Stream); ok && !stream.Finite {
				d.Query.Streams = append(d.Query.Streams, stream.Name)
			}
		}
		if d.Query.Plain = defined.Plain; !q.Template {
			d.Query.Cause, d.Query.Reason = q.Retired(0)
		}
	}
	return d, true
}

func (m *Machine) partitionsOf(name string) string {
	switch q, w := m.catalog.Query(name), m.catalog.Window(name); {
	case !m.options.Share.InCluster(), q == nil && w == nil:
		return ""
	case q != nil && q.Home, w != nil && w.Home:
		return "home"
	}
	return "all"
}

// List describes the first definitions of one kind that match and whose names come after one, ignoring case,
// and reports whether there are more. Rows flow on while it searches.
func (m *Machine) List(kind, after string, size int, matches func(name string) bool) (page []Description, more bool) {
	m.defining.Lock()
	defer m.defining.Unlock()
	names, more := m.catalog.Page(kind, after, size, matches)
	for _, name := range names {
		d, _ := m.Describe(name)
		page = append(page, d)
	}
	return page, more
}

// Entries returns every definition in force, with its text and its origin, each after those that it reads.
func (m *Machine) Entries() []catalog.Entry {
	m.defining.Lock()
	defer m.defining.Unlock()
	return m.catalog.Entries()
}

// Names is [catalog.Catalog.Names].
func (m *Machine) Names(kind string, most int) (names []string, all bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.catalog.Names(kind, most)
}
