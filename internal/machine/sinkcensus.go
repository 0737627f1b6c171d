package machine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/connectors"
)

// A Rule is what a sink needs of a query to label its rows. Unlike a [Query], it does not change at an edit.
type Rule struct {
	Name, Description string
	Columns           []column.Field
	By                []int // the columns of an alert's key, whether given or by default
	Labels            map[string]connectors.Pattern
	IsTemplate, Once  bool
}

func (q *Query) rule() Rule {
	return Rule{q.Name, q.Description, q.Columns, q.by, q.Labels, q.IsTemplate(), q.Options.Once}
}

// Rule returns the rule of a running query, and whether there is one.
func (m *Machine) Rule(query string) (Rule, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if q := m.queries[m.catalog.Query(query)]; q != nil {
		return q.rule(), true
	}
	return Rule{}, false
}

// A Census is what the relations that go to a sink hold at one moment. For an alert that is what is firing.
type Census struct {
	Relations []Relation // in the order of their definition
	Queued    uint64     // how many results the sink's queue had ever been given by then
}

// A Relation is one query's part of a census. Err is also set for a view that has failed.
type Relation struct {
	Rule     Rule
	Contents Contents
}

// Census returns a sink's census, with at most so many rows in all. It agrees with the results that have been given:
// a paused view, or a query that is catching up, holds what its readers were last told.
func (m *Machine) Census(sink string, most int) (c Census) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if q := m.sinks.byName[strings.ToLower(sink)]; q != nil {
		c.Queued = q.Stats().Given()
	}
	isSink := func(name string) bool { return strings.EqualFold(name, sink) }
	for _, defined := range m.catalog.InOrder() {
		if defined.IsStream || !slices.ContainsFunc(defined.To, isSink) || m.queries[defined] == nil {
			continue
		}
		q := m.queries[defined]
		contents, err := m.contentsOf(q, Pick{}, most)
		contents.Err, most = cmp.Or(err, contents.Err), most-len(contents.Rows)
		c.Relations = append(c.Relations, Relation{q.rule(), contents})
	}
	return c
}

// Settled returns how many results have ever left a sink's queue.
func (m *Machine) Settled(sink string) uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	q := m.sinks.byName[strings.ToLower(sink)]
	if q == nil {
		return 0
	}
	s := q.Stats()
	return s.Given() - s.Backlog
}
