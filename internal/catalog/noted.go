package catalog

import (
	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/queries/rulefile"
)

// Noted checks a query in force again, with those that it reads, for a plan whose marks tie it to their texts.
// No plan is kept for a query that runs, and none has marks, as there may be very many.
func (c *Catalog) Noted(q *Query) (*queries.Prepared, *queries.Notes) {
	s := &notingScope{catalog: c, notes: new(queries.Notes), made: map[*Query]*queries.Prepared{}}
	prepared := s.prepare(q)
	if prepared != nil && q.IsTemplate() && c.isSplit() {
		c.confine(prepared, newDraft(c, &rulefile.Rules{}).layouts(q.Sources...))
	}
	return prepared, s.notes
}

// A notingScope shows the definitions in force.
type notingScope struct {
	catalog *Catalog
	notes   *queries.Notes
	made    map[*Query]*queries.Prepared
}

func (s *notingScope) prepare(q *Query) *queries.Prepared {
	if s.made[q] == nil {
		s.made[q], _ = queries.PrepareNoted(q.Name, append([]string{q.SQL}, q.More...), q.Options, s, noLimits, s.notes) // it passed before
	}
	return s.made[q]
}

// noLimits admits a query that passed under limits that have been lowered since.
var noLimits = queries.Limits{Text: 1 << 28, Depth: 1 << 20, InList: 1 << 28}

// Lookup implements [queries.Scope].
func (s *notingScope) Lookup(name string) plan.Source {
	if IsViewTable(name) {
		return ViewSource.Plan()
	}
	if source := s.catalog.Source(name); source != nil {
		return source.Plan()
	}
	return nil
}

// Window implements [queries.Scope].
func (s *notingScope) Window(name string) *plan.Materialized {
	if w := s.catalog.Window(name); w != nil {
		return w.Plan
	}
	return nil
}

// Query implements [queries.Scope].
func (s *notingScope) Query(name string) *queries.Prepared {
	q := s.catalog.Query(name)
	if bare, ok := cutViewSuffix(name); ok && q == nil {
		q = s.catalog.Query(bare)
	}
	switch {
	case q == nil:
		return nil
	case q.Outcome != nil:
		return q.Outcome.read
	}
	return s.prepare(q)
}

// Names implements [queries.Scope].
func (*notingScope) Names() []string { return nil }
