package machine

import (
	"errors"
	"slices"

	"github.com/eddyq/eddyq/internal/catalog"
)

// Define adds the definitions in the text of a rule file, whose queries may read the sources already there.
// Problems call the file name, and its paths are relative to dir. It returns the warnings.
//
// If the rules have errors, the error is a [catalog.Problems] and nothing changes. After any other error, such as
// a bad row in a table's file, none of the queries is added, but the streams, tables and windows stay declared.
func (m *Machine) Define(name string, text []byte, dir string) (catalog.Problems, error) {
	if m.log != nil {
		return nil, errors.New("a machine with a log takes definitions only as edits, which hold the files that they read")
	}
	m.defining.Lock()
	defer m.defining.Unlock()
	m.mu.Lock()
	defer m.mu.Unlock()
	added, problems := m.catalog.Add(name, text, dir)
	if added == nil {
		return nil, problems
	}
	m.engine.SetLimits(m.runTimeLimits())
	if !m.options.Replay {
		m.tickNow().apply(m)
	}
	return problems, m.install(added)
}

// install brings the engine level with what the catalog has just accepted.
func (m *Machine) install(added *catalog.Addition) error {
	m.fitSinks()
	c := define{added: added}
	var err error
	if !m.options.Replay {
		c.tables, err = m.readTables(added.Sources, nil, m.catalog.Limits)
	}
	if err != nil {
		c = define{added: &catalog.Addition{Sources: added.Sources, Windows: added.Windows}}
	}
	if err = errors.Join(err, c.apply(m)); err != nil {
		for _, q := range slices.Backward(added.InputsFirst()) {
			err = errors.Join(err, removeQuery(q.Name).apply(m))
		}
	}
	return err
}

func (m *Machine) addSource(s *catalog.Source) error {
	if m.declare(s); s.Table != nil {
		return m.engine.AddTable(s.Table)
	}
	return m.engine.AddStream(s.Stream)
}

// addWindow starts a window, unless a replay picks some queries and none of those reads it.
func (m *Machine) addWindow(w *catalog.Window) error {
	readsIt := func(q *catalog.Query) bool { return slices.Contains(q.Windows, w) && m.options.Runs(q.Name) }
	if m.options.Replay && m.options.Runs != nil && !slices.ContainsFunc(m.catalog.Queries, readsIt) {
		return nil
	}
	return m.engine.AddWindow(w.Plan)
}

func (m *Machine) addQuery(q *catalog.Query) error {
	plan, groups := q.TakePlan()
	if m.options.Runs != nil && !m.options.Runs(q.Name) {
		return nil
	}
	if err := m.provideViews(q); err != nil {
		return err
	}
	if err := m.lodge(q, plan); err != nil {
		return err
	}
	running := newQuery(q, plan)
	if len(groups) > 0 {
		running.Tags = groups[0].TagNames
	}
	m.queries[q] = running
	return addInstances{q, groups}.apply(m)
}
