package machine

import (
	"fmt"

	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/queries"
)

// A Subject is a running query, with what it takes to tell why it does what it does.
type Subject struct {
	*Query
	Engine *engine.Engine
	Noted  *queries.Prepared // its plans, with marks
	Notes  *queries.Notes
	Status *ViewStatus // nil unless it is a view
	Lags   bool        // it is working through history
	Now    int64       // the wall clock
}

// Examine calls look between two commands, which wait for it. It must not call the machine.
// The query's text is checked again first, while rows flow on.
func (m *Machine) Examine(name string, look func(*Subject) error) error {
	m.defining.Lock()
	defer m.defining.Unlock()
	s := &Subject{Query: m.Query(name)}
	if s.Query == nil {
		return noQuery(name)
	}
	if s.Noted, s.Notes = m.catalog.Noted(s.Query.Query); s.Noted == nil {
		return fmt.Errorf("the text of %q no longer passes its checks", s.Name)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	s.Engine, s.Status, s.Lags = m.engineOf(s.Name), m.viewStatus(s.Name), m.lags(s.Name)
	s.Now = max(m.now, m.options.Now().UnixNano())
	return look(s)
}
