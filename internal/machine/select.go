package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/snap"
)

// An adHoc is a SELECT that runs for one client. It is no definition: nothing lists it or reads it,
// and it never stands in the way of a change.
type adHoc struct {
	*catalog.Query
	sql string
	end context.CancelCauseFunc
}

// ErrSelectEnded is wrapped by the reason that the machine gives for ending a SELECT.
var ErrSelectEnded = errors.New("the SELECT has ended")

// Select starts one SELECT, whose results are delivered under a name that no definition can have. Errors in the SQL
// are a [catalog.Problems], which call the text file. The context that it returns ends with ctx, or with a cause
// if the query fails or loses what it reads. The caller must call stop, after which there are no more results.
func (m *Machine) Select(ctx context.Context, file, name, sql string) (running context.Context, stop func(), err error) {
	m.defining.Lock()
	defer m.defining.Unlock()
	q, problems := m.catalog.CheckSelect(file, name, sql)
	if q == nil {
		return nil, nil, problems
	}
	running, end := context.WithCancelCause(ctx)
	if err := cmp.Or(submit[error](m, startSelect{name, sql, adHoc{q, sql, end}})); err != nil {
		end(err)
		return nil, nil, err
	}
	return running, func() { m.endSelect(name) }, nil
}

func (m *Machine) endSelect(name string) {
	if _, err := submit[done](m, endSelect(name)); err != nil {
		// It must stop all the same. No other query's results depend on it, and a recovery ends by stopping it too.
		m.mu.Lock()
		defer m.mu.Unlock()
		m.stopSelect(name, nil)
	}
}

// startSelect starts a SELECT. Its name and its SQL are the whole command.
type startSelect struct {
	name, sql string
	checked   adHoc
}

func (*startSelect) kind() kind { return kindStartSelect }

func (c *startSelect) transfer(s *snap.Coder) {
	s.String(&c.name)
	s.String(&c.sql)
}

func (c *startSelect) resolve(m *Machine) error {
	q, problems := m.catalog.CheckSelect("", c.name, c.sql)
	c.checked = adHoc{q, c.sql, func(error) {}} // its client has gone
	return problems.Err()
}

func (c startSelect) apply(m *Machine) error {
	m.stopSelect(c.name, nil) // in a replay, one whose end could not be logged
	m.selects[c.name] = c.checked
	plan, _ := c.checked.TakePlan()
	err := cmp.Or(m.provideViews(c.checked.Query), m.lodge(c.checked.Query, plan))
	defer m.cohorts.tidy()
	if err != nil {
		m.stopSelect(c.name, err)
	}
	return err
}

// endSelect stops the SELECT of that name.
type endSelect string

func (*endSelect) kind() kind               { return kindEndSelect }
func (c *endSelect) transfer(s *snap.Coder) { s.String((*string)(c)) }

func (c endSelect) apply(m *Machine) done {
	m.stopSelect(string(c), nil)
	m.cohorts.tidy()
	return done{}
}

func (m *Machine) stopSelect(name string, cause error) {
	if s, runs := m.selects[name]; runs {
		delete(m.selects, name)
		_ = m.dislodge(name) // it fails only if the query never started
		s.end(cause)
	}
}

// stopSelectsOf ends the SELECTs that read a source, a window or a query that is about to be deleted or replaced.
func (m *Machine) stopSelectsOf(name string, reads func(*catalog.Query) bool) {
	for _, s := range m.selects {
		if reads(s.Query) {
			m.stopSelect(s.Name, fmt.Errorf("%w: it reads %q, which was deleted or replaced", ErrSelectEnded, name))
		}
	}
}

func (m *Machine) stopSelectsOfSource(s *catalog.Source) {
	m.stopSelectsOf(s.Name, func(q *catalog.Query) bool { return slices.Contains(q.Sources, s.Plan()) })
}

func (m *Machine) stopSelectsOfWindow(w *catalog.Window) {
	m.stopSelectsOf(w.Name, func(q *catalog.Query) bool { return slices.Contains(q.Windows, w) })
}

func (m *Machine) stopSelectsOfQuery(input *catalog.Query) {
	m.stopSelectsOf(input.Name, func(q *catalog.Query) bool {
		return slices.ContainsFunc(q.Reads, func(read *catalog.Query) bool { return read.Name == input.Name })
	})
}

// retire tells the client of a SELECT that has failed, and passes on every other retirement.
func (m *Machine) retire(r engine.Retirement) {
	if m.keepTick(); m.lost != nil || m.isTwin(r.Query) {
		return
	}
	m.viewRetired(r)
	if s, isSelect := m.selects[r.Query.Name]; isSelect {
		s.end(fmt.Errorf("%w: %s", ErrSelectEnded, r.Reason))
	} else if m.options.Retire != nil {
		m.options.Retire(r)
	}
}
