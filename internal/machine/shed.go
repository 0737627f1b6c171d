package machine

import (
	"slices"

	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/snap"
)

// keepBudget fails the largest consumers of memory, if all the state has outgrown the budget. How much memory they hold
// depends on more than the log, so the decision is logged, and a replay makes none. It runs at a tick.
func (m *Machine) keepBudget() {
	c := shed{engine.Overdrawn(slices.Collect(m.engines())...)}
	if len(c.Instances) > 0 && m.logNow(&c) {
		c.apply(m)
	}
}

// shed fails some instances for the memory that they hold.
type shed struct{ engine.Overdraft }

func (*shed) kind() kind { return kindShed }

func (c *shed) transfer(s *snap.Coder) {
	snap.Int(s, &c.Budget)
	snap.List(s, &c.Instances, func(i *engine.Holder) {
		snap.Int(s, &i.Engine)
		s.String(&i.Query)
		snap.Int(s, &i.Instance)
	})
}

func (c shed) apply(m *Machine) done {
	engine.Shed(c.Overdraft, slices.Collect(m.engines())...)
	return done{}
}
