package machine

// addCohorts adds the cohorts' counters to the main engine's.
func (m *Machine) addCohorts(s *Stats) {
	s.Add(m.cohorts.ended)
	s.Apart = len(m.cohorts.members)
	for _, c := range m.cohorts.all {
		used, _ := c.engine.Memory()
		s.Add(c.engine.Stats())
		if s.Memory, s.Cohorts = s.Memory+used, s.Cohorts+1; c.lag != nil {
			s.Lagging += len(c.members)
		}
		for _, q := range c.members {
			if q.handover.HasTwin() {
				twin := m.engine.Status(m.engine.Query(q.Name))
				s.Queries, s.Failed = s.Queries-twin.Running-twin.Failed, s.Failed-twin.Failed
			}
		}
	}
	s.Unindexed = min(s.Unindexed, s.Queries)
}
