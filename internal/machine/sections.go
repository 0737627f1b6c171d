package machine

import (
	"maps"
	"slices"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/internal/spill"
	"github.com/eddyq/eddyq/queries/plan"
)

func (m *Machine) transferPlace(c *snap.Coder) {
	snap.Int(c, &m.place.next)
	snap.Ints(c, &m.place.volume, &m.now, &m.stamped)
}

// transferFiles codes what tells whether the rule file, or a table's, has changed.
func (m *Machine) transferFiles(c *snap.Coder) {
	c.Array(m.rules.digest[:])
	snap.List(c, (*[]catalog.Problem)(&m.rules.warnings), func(p *catalog.Problem) {
		c.String(&p.File)
		snap.Ints(c, &p.Line, &p.Column)
		c.String(&p.Message)
		c.String(&p.Hint)
		c.Bool(&p.Warning)
	})
	for _, s := range m.catalog.Sources {
		if s.Table != nil {
			loaded := m.loaded[s.Table]
			if c.Array(loaded[:]); c.Reading() {
				m.loaded[s.Table] = loaded
			}
		}
	}
}

// transferQueries codes which of the catalog's queries run, and the SELECTs.
func (m *Machine) transferQueries(c *snap.Coder) {
	for _, q := range m.catalog.Queries {
		runs := m.queries[q] != nil
		if c.Bool(&runs); runs && c.Reading() {
			m.queries[q] = newQuery(q, q.RestoredPlan(nil))
		}
	}
	names := slices.Sorted(maps.Keys(m.selects))
	snap.List(c, &names, func(name *string) {
		s := startSelect{name: *name, sql: m.selects[*name].sql}
		if s.transfer(c); c.Reading() && c.Err() == nil {
			c.Fail(s.resolve(m))
			m.selects[s.name] = s.checked
		}
	})
}

// transferSpace codes how far the DISK windows have been written. Reading takes them back to there.
func (m *Machine) transferSpace(c *snap.Coder) {
	var mark spill.Mark
	var err error
	if m.space != nil && !c.Reading() {
		mark, err = m.space.Mark()
	}
	if mark.Transfer(c); m.space != nil && c.Reading() && c.Err() == nil {
		err = m.space.Recover(mark)
	}
	c.Fail(err)
	m.marked = mark
}

func (m *Machine) transferEngine(c *snap.Coder) {
	if !c.Reading() {
		m.engine.Save(c)
		return
	}
	var err error
	m.engine, err = engine.Restore(m.engineOptions(), c, restoredPlans{m})
	c.Fail(err)
}

func (m *Machine) transferResults(c *snap.Coder) {
	if m.options.Results != nil {
		m.options.Results(c)
	}
}

// restoredPlans are the plans of the definitions and the SELECTs, while a checkpoint is being read.
type restoredPlans struct{ m *Machine }

func (p restoredPlans) Source(name string) plan.Source {
	if catalog.IsViewTable(name) {
		return catalog.ViewTable
	}
	if view := p.m.catalog.OutcomeOwner(name); view != nil {
		return view.Outcome.Source()
	}
	if s := p.m.catalog.Source(name); s != nil {
		return s.Plan()
	}
	return nil
}

func (p restoredPlans) Window(name string) *plan.Materialized {
	if w := p.m.catalog.Window(name); w != nil {
		return w.Plan
	}
	return nil
}

func (p restoredPlans) Query(name string) *plan.Query { return p.Variant(name, nil) }

func (p restoredPlans) defined(name string) *catalog.Query {
	if s, isSelect := p.m.selects[name]; isSelect {
		return s.Query
	}
	return p.m.catalog.Query(name)
}

func (p restoredPlans) Variant(name string, params []column.Type) *plan.Query {
	q := p.defined(name)
	if q == nil {
		return nil
	}
	return q.RestoredPlan(params)
}
