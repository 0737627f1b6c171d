package machine

import (
	"fmt"

	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/snap"
)

// transferCohorts codes the cohorts, of which none lags.
func (m *Machine) transferCohorts(c *snap.Coder) {
	if !c.Reading() {
		m.cohorts.tidy()
	}
	snap.List(c, &m.cohorts.all, func(place **cohort) {
		if c.Reading() {
			*place = new(cohort)
		}
		m.transferCohort(c, *place)
		c.Bool(&(*place).stirred)
	})
	snap.Int(c, &m.cohorts.looked)
}

func (m *Machine) transferCohort(c *snap.Coder, of *cohort) {
	plans := restoredPlans{m}
	c.Bool(&of.frozen)
	for i := range c.Len(len(of.members)) {
		q, name := new(member), ""
		if !c.Reading() {
			q, name = of.members[i], of.members[i].Name
		}
		c.String(&name)
		if q.handover.Transfer(c); !c.Reading() {
			continue
		}
		if q.Query = plans.defined(name); q.Query == nil {
			c.Fail(fmt.Errorf("%w: it has a query %q", snap.ErrMismatch, name))
			return
		}
		q.plan = plans.Query(name)
		m.cohorts.enrol(of, q)
	}
	if !c.Reading() {
		of.engine.Save(c)
		return
	}
	var err error
	if of.engine, err = engine.Restore(m.cohortOptions(of), c, plans); err != nil {
		c.Fail(err)
	}
}
