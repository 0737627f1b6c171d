package machine

import (
	"slices"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/queries/plan"
)

// An heir is what a query takes over from the one that it replaces, in the course of an edit. Either part may be nil.
type heir struct {
	legacy   *engine.Legacy
	bookmark *engine.Bookmark
}

// bequeath is for a query that is about to be replaced. Rows that the next cannot hold, for their columns or their
// instances, are retracted at once.
func (m *Machine) bequeath(s catalog.Succession) {
	if m.heirs == nil {
		m.heirs = map[*catalog.Query]heir{}
	}
	e, old, given := m.engineOf(s.Old.Name), m.queries[s.Old], s.Given()
	fits := old != nil && !s.New.IsStream && !s.New.Options.Once && s.New.IsTemplate() == old.IsTemplate() && slices.Equal(old.Columns, s.New.Columns())
	h := heir{legacy: e.Bequeath(s.Old.Name, func(id []byte) bool {
		return fits && (!old.IsTemplate() || given[string(id)] || !s.Withdraws(id))
	})}
	if m.log != nil && s.New.IsStream && hasStreamsOf(s.Old, s.New) && hasStreamsOf(s.New, s.Old) {
		h.bookmark = e.Bookmark(s.Old.Name)
	}
	m.heirs[s.New] = h
}

func hasStreamsOf(q, other *catalog.Query) bool {
	return !slices.ContainsFunc(other.Sources, func(s plan.Source) bool { return s.IsStream() && !slices.Contains(q.Sources, s) })
}

// inherit gives each query that has replaced another, and has its instances by now, what its readers hold.
func (m *Machine) inherit(successions []catalog.Succession) {
	for _, s := range successions {
		h := m.heirs[s.New]
		h.bookmark.Close()
		switch name := s.New.Name; {
		case h.legacy == nil || m.queries[s.New] == nil:
		case m.lags(name):
			m.engineOf(name).Mute(name, h.legacy)
		default:
			m.engineOf(name).Inherit(name, h.legacy)
		}
	}
	m.heirs = nil
}
