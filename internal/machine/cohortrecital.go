package machine

import (
	"fmt"
	"slices"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/views"
	"github.com/eddyq/eddyq/queries/plan"
)

// A recital gives a cohort the history of a stream that is a view with live: false. That is the view's tape, and no
// part of the log: computing it again would need the rows and the tables of its time. A cohort has its recitals first.
type recital struct {
	*views.Recital
	view *catalog.Query
}

// recitedViews returns the views whose tapes are history to a query.
func (m *Machine) recitedViews(q *catalog.Query) (recited []*catalog.Query) {
	for _, source := range q.Sources {
		if s, isStream := source.(*plan.Stream); isStream && s.Finite {
			recited = append(recited, m.catalog.OutcomeOwner(s.Name))
		}
	}
	return recited
}

func (m *Machine) newRecital(s *plan.Stream) recital {
	q := m.catalog.OutcomeOwner(s.Name)
	v := m.views.named(q.Name)
	return recital{m.views.archive.Recite(v.tape, q.Outcome.Layout, v.shown, m.now, m.place.at), q}
}

// recite gives a cohort about so many bytes of its recitals, and returns how many are left over.
func (m *Machine) recite(c *cohort, bytes int) int {
	for l := c.lag; len(l.recitals) > 0 && bytes > 0; {
		r, s := l.recitals[0], l.recitals[0].view.Outcome.Stream
		readers := slices.DeleteFunc(slices.Clone(c.members), func(q *member) bool {
			return q.cohort != c || !slices.Contains(q.Sources, plan.Source(s))
		})
		c.replaying = true
		if len(readers) > 0 && !r.Ended() { // with none, the tape may have gone too
			rows := column.NewBatch(s.Types()...)
			size, err := r.Read(rows, min(bytes, StepBytes))
			if bytes -= size; err == nil {
				c.engine.Recite(s, rows, l.from, r.Watermark)
				continue
			}
			for _, q := range readers {
				c.engine.Fail(q.Name, fmt.Sprintf("the stored results of the view %q cannot be read, so rebuild that: %v", r.view.Name, err))
			}
		}
		c.engine.Conclude(s)
		l.recitals = l.recitals[1:]
	}
	return bytes
}

// recitalCut is [Machine.cutAt] for the stream of a view with live: false, whose history is cut by its own retain.
func (m *Machine) recitalCut(view *catalog.Query, ch *catalog.Change) int64 {
	v := m.views.named(view.Name)
	switch {
	case ch != nil && ch.Drops(view.Name):
		return m.now
	case v == nil || v.shown.Count == 0:
		return 0
	}
	if expired := v.shown.ExpiredAt(m.now); expired >= min(v.began, v.shown.Stored) {
		return min(expired, v.shown.Stored)
	}
	return 0
}
