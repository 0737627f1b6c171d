package machine

import (
	"fmt"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/queries/plan"
)

// A command is one change to a machine, with an outcome of type R. It carries all that it depends on:
// applying it reads no clock and no file.
type command[R any] interface {
	apply(*Machine) R
}

// submit puts a command in the machine's one order and applies it. With a log, it must be a [record], and is made
// durable first: the error, which wraps [ErrNotLogged], says that it was not, and so was not applied.
// Commands pass by value, so with no log none is allocated.
func submit[R any, C command[R]](m *Machine, c C) (R, error) {
	if m.journal != nil {
		return commit[R](m, c)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.options.Replay {
		m.tickNow().apply(m)
	}
	return c.apply(m), nil
}

// done is the outcome of a command that cannot fail.
type done struct{}

// push applies rows to a stream or a table.
type push Input

func (c push) apply(m *Machine) engine.Receipt {
	if m.options.Latency != nil {
		m.arrived = c.Arrived
		defer m.forgetArrival()
	}
	if c.Source.Table != nil {
		return m.changeTable(c.Source.Table, c.Rows, c.Deletes)
	}
	receipt := m.engine.Push(c.Source.Stream, c.Rows)
	receipt.Missed = m.cohorts.push(c.Source.Stream, c.Rows) || receipt.Missed
	return receipt
}

// reject counts bad rows.
type reject struct {
	source string
	rows   int
}

func (*reject) kind() kind { return kindReject }

func (c *reject) transfer(s *snap.Coder) {
	s.String(&c.source)
	snap.Int(s, &c.rows)
}

func (c reject) apply(m *Machine) done {
	m.rejected[c.source] += uint64(c.rows)
	return done{}
}

// define starts definitions that the catalog has accepted: all of the queries, or none.
type define struct {
	added  *catalog.Addition
	tables []tableFile
}

func (c define) apply(m *Machine) error {
	for _, s := range c.added.Sources {
		if err := m.addSource(s); err != nil {
			return fmt.Errorf("%s: %s %s: %w", s.Defined, s.Kind(), s.Name, err)
		}
	}
	for _, t := range c.tables {
		m.load(t)
	}
	for _, w := range c.added.Windows {
		if err := m.addWindow(w); err != nil {
			return fmt.Errorf("%s: window %s: %w", w.Defined, w.Name, err)
		}
	}
	m.startViews(c.added.Queries)
	defer m.finishViews(c.added.Queries)
	for _, q := range c.added.InputsFirst() {
		if err := m.addQuery(q); err != nil {
			return fmt.Errorf("%s: query %s: %w", q.Defined, q.Name, err)
		}
	}
	return nil
}

// removeQuery removes the query of that name.
type removeQuery string

func (*removeQuery) kind() kind               { return kindRemoveQuery }
func (c *removeQuery) transfer(s *snap.Coder) { s.String((*string)(c)) }

func (c removeQuery) apply(m *Machine) error {
	q := m.catalog.Query(string(c))
	if err := m.catalog.RemoveQuery(string(c)); err != nil {
		return err
	}
	defer m.cohorts.tidy()
	return m.stopQuery(q, true)
}

// addInstances adds to a template, or replaces, instances that are already typed.
type addInstances struct {
	template *catalog.Query
	groups   []*plan.Instances
}

func (c addInstances) apply(m *Machine) error {
	if m.queries[c.template] == nil {
		return noQuery(c.template.Name)
	}
	for _, e := range m.enginesOf(c.template.Name) {
		for _, group := range c.groups {
			if err := m.heirs[c.template].bookmark.Resume(func() error { return e.AddInstances(group) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// bindInstances adds instances that are given as rows of text. The last two fields only save typing them
// while the machine is locked.
type bindInstances struct {
	template string
	names    []string
	rows     *column.Batch

	boundFor *catalog.Query
	bound    []*plan.Instances
}

func (*bindInstances) kind() kind { return kindBindInstances }

func (c *bindInstances) transfer(s *snap.Coder) {
	if s.Reading() {
		c.rows = new(column.Batch)
	}
	s.String(&c.template)
	transferStrings(s, &c.names)
	c.rows.Transfer(s)
}

func (c bindInstances) apply(m *Machine) (err error) {
	q := m.catalog.Query(c.template)
	if m.queries[q] == nil {
		return noQuery(c.template)
	}
	if q != c.boundFor {
		if c.bound, err = q.Bind(c.names, c.rows); err != nil {
			return err
		}
	}
	return addInstances{q, c.bound}.apply(m)
}

// removeInstances removes instances of a template, and gives how many there were.
type removeInstances struct {
	template string
	ids      []string
}

func (*removeInstances) kind() kind { return kindRemoveInstances }

func (c *removeInstances) transfer(s *snap.Coder) {
	s.String(&c.template)
	transferStrings(s, &c.ids)
}

func (c removeInstances) apply(m *Machine) int {
	q, err := m.template(c.template)
	if err != nil {
		return 0
	}
	return m.dropInstances(q.Name, c.ids)
}

func (m *Machine) dropInstances(template string, ids []string) (removed int) {
	for _, e := range m.enginesOf(template) {
		removed = max(removed, e.RemoveInstances(template, ids...))
	}
	return removed
}
