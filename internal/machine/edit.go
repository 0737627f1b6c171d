package machine

import (
	"cmp"
	"errors"
	"slices"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/queries/plan"
)

// Edit creates, replaces and deletes definitions: all that the edit asks for, or none. Rows flow on while it is checked.
// The error is one of [catalog.Catalog.Plan], or a fault in a table's file.
func (m *Machine) Edit(e catalog.Edit) (catalog.Summary, error) {
	m.defining.Lock()
	defer m.defining.Unlock()
	return m.editHeld(e)
}

// editHeld is [Machine.Edit] for a caller that holds defining.
func (m *Machine) editHeld(e catalog.Edit) (catalog.Summary, error) {
	checked, err := m.check(e)
	if err != nil {
		return catalog.Summary{}, err
	}
	if err := cmp.Or(submit[error](m, edit{e, checked})); err != nil {
		return catalog.Summary{}, err
	}
	return checked.Summary, nil
}

// edit changes definitions. The [catalog.Edit] is the whole command. The rest follows from that and the definitions
// in force, and is worked out first so that rows need not wait for it.
type edit struct {
	catalog.Edit
	checked *checkedEdit
}

func (*edit) kind() kind               { return kindEdit }
func (c *edit) transfer(s *snap.Coder) { c.Transfer(s) }

func (c *edit) resolve(m *Machine) (err error) {
	c.checked, err = m.check(c.Edit)
	return err
}

type checkedEdit struct {
	*catalog.Change
	tables []tableFile // those that are new, or have changed
	files  digest      // of a reload
}

func (m *Machine) check(e catalog.Edit) (*checkedEdit, error) {
	change, err := m.catalog.Plan(e)
	if err != nil {
		return nil, err
	}
	tables, err := m.readTables(slices.Concat(change.Added.Sources, change.Renewed), e.Files, change.Limits())
	return &checkedEdit{change, tables, digestFiles(e)}, err
}

func (c edit) apply(m *Machine) error {
	ch := c.checked
	// These are the last things that can refuse the change, and they alter nothing.
	carried, err := m.carry(ch.Successions, nil)
	if err = cmp.Or(err, m.checkViews(&c.Edit, ch.Change)); err != nil {
		return err
	}
	return c.enact(m, carried)
}

// enact makes a change that is past refusing.
func (c edit) enact(m *Machine, carried [][]*plan.Instances) (err error) {
	ch := c.checked
	m.restartViews(&c.Edit, ch.Change)
	for _, s := range slices.Concat(ch.Renewed, ch.Gone.Sources) {
		m.trim(&m.ledgers.of(s.Name).history, m.catalog.Source(s.Name))
	}
	for _, s := range ch.Truncated {
		m.truncate(s)
	}
	err = m.dismantle(ch.Change)
	if m.catalog.Commit(ch.Change); c.Verb == catalog.Reload {
		m.rules = loadedRules{ch.files, ch.Warnings}
	}
	m.fitSinks()
	for e := range m.engines() {
		e.SetLimits(m.runTimeLimits())
	}
	for _, t := range ch.tables {
		if slices.Contains(ch.Renewed, t.Source) {
			ch.NoteUpdate(t.Source.Name)
		}
	}
	err = errors.Join(err, define{ch.Added, ch.tables}.apply(m))
	for i, s := range ch.Successions {
		if s.New == s.Old {
			err = errors.Join(err, m.restock(ch.Change, s))
		} else {
			err = errors.Join(err, addInstances{s.New, carried[i]}.apply(m))
		}
	}
	m.inherit(ch.Successions)
	m.cohorts.tidy()
	m.alterViews(ch.Change)
	m.updateViewTable()
	return err
}

// carry returns, for each template that is replaced, the running instances that the edit leaves to its successor.
func (m *Machine) carry(successions []catalog.Succession, elsewhere Retired) ([][]*plan.Instances, error) {
	carried := make([][]*plan.Instances, len(successions))
	for i, s := range successions {
		old := m.engineOf(s.Old.Name).Query(s.Old.Name)
		if s.New == s.Old || old == nil || !old.Template {
			continue
		}
		rows, given, count := s.Old.Carry(), s.Given(), 0
		for instance := range uint32(old.Limit()) {
			if cause, _ := old.Retired(instance); cause != 0 || !old.Has(instance) {
				continue
			}
			if id := old.InstanceID(instance); !given[string(id)] && !s.Withdraws(id) && !elsewhere.has(s.Old.Name, id) {
				rows.Add(id, old.Params(instance), old.Tags(instance))
				count++
			}
		}
		if count == 0 {
			continue
		}
		var err error
		if carried[i], err = rows.To(s.New); err != nil {
			return nil, err
		}
	}
	return carried, nil
}

// restock gives a template that stays the instances that its definition now lists. Unchanged ones keep their state.
func (m *Machine) restock(ch *catalog.Change, s catalog.Succession) error {
	m.hurry(s.Old.Name)
	q, given := m.engineOf(s.Old.Name).Query(s.Old.Name), s.Given()
	if q == nil {
		return nil
	}
	posted, started := catalog.Posted{Add: s.Instances}, q.Started
	for instance := range uint32(q.Limit()) {
		if !q.Has(instance) {
			continue
		}
		if id := q.InstanceID(instance); !given[string(id)] && s.Withdraws(id) {
			posted.Remove = append(posted.Remove, string(id))
		}
	}
	got := m.changeInstances(s.Old, posted)
	if got.Removed > 0 || q.Started > started {
		ch.NoteUpdate(q.Name)
	}
	return got.err
}

// dismantle takes out of the engine what a change deletes or replaces, readers before what they read.
func (m *Machine) dismantle(ch *catalog.Change) (err error) {
	succeeded := map[*catalog.Query]bool{}
	for _, s := range ch.Successions {
		if succeeded[s.Old] = true; s.New != s.Old && !m.isStored(s.Old) {
			m.bequeath(s)
		}
	}
	for _, q := range slices.Backward(ch.Gone.InputsFirst()) {
		err = errors.Join(err, m.stopQuery(q, !succeeded[q]))
	}
	for _, w := range ch.Gone.Windows {
		m.stopSelectsOfWindow(w)
		err = errors.Join(err, m.engine.RemoveWindow(w.Plan))
	}
	for _, s := range ch.Gone.Sources {
		m.stopSelectsOfSource(s)
		if delete(m.rejected, s.Name); ch.Drops(s.Name) {
			m.ledgers.close(s.Name)
		}
		if s.Table != nil {
			delete(m.loaded, s.Table)
			err = errors.Join(err, m.engine.RemoveTable(s.Table))
		} else {
			err = errors.Join(err, m.engine.RemoveStream(s.Stream))
		}
	}
	return err
}

// stopQuery takes a query out of the engine. Unless it is deleted, its results go on under its name.
func (m *Machine) stopQuery(q *catalog.Query, deleted bool) error {
	if m.queries[q] == nil {
		return nil
	}
	if m.stopSelectsOfQuery(q); deleted {
		m.removeView(q.Name)
	}
	if delete(m.queries, q); deleted && m.options.Removed != nil {
		m.options.Removed(q.Name)
	}
	m.sinks.routes.forget()
	return errors.Join(m.dislodge(q.Name), m.dropOutcome(q))
}
