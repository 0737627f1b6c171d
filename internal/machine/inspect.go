package machine

import "github.com/eddyq/eddyq/internal/engine"

// Inspect lets look read the engine that runs a query, between two commands. It must not call the machine.
// The error wraps [ErrNoQuery].
func (m *Machine) Inspect(name string, look func(*engine.Engine, *engine.Query)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	q := m.queries[m.catalog.Query(name)]
	if q == nil {
		return noQuery(name)
	}
	e := m.engineOf(q.Name)
	look(e, e.Query(q.Name))
	return nil
}

// InspectAll is [Machine.Inspect] for the main engine.
func (m *Machine) InspectAll(look func(*engine.Engine)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	look(m.engine)
}
