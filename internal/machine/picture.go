package machine

import (
	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/stats"
)

// Picture returns where tuples have gone since the last call, in the main engine and the cohorts.
// Each call begins the count anew, so a machine can have only one watcher.
func (m *Machine) Picture() stats.Picture {
	m.mu.Lock()
	defer m.mu.Unlock()
	p := m.engine.Picture()
	p.Add(stats.Picture{Results: m.cohorts.ended.Results, Routing: m.cohorts.ended.Routing})
	for _, c := range m.cohorts.all {
		other := c.engine.Picture()
		p.Add(other)
		p.Queries += other.Queries
		for _, q := range c.members {
			if q.handover.HasTwin() {
				p.Queries -= m.engine.Status(m.engine.Query(q.Name)).Running
			}
		}
	}
	return p
}

// Policy returns the policy by which the machine routes.
func (m *Machine) Policy() eddy.Policy { return m.options.Policy }
