package engine

import (
	"math"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/stem"
	"github.com/eddyq/eddyq/window"
)

// Contents gives visit the rows that a relation holds at its last closed instant, as additions. For an alert those are
// the rows that are firing. It reports whether there is such a query.
func (e *Engine) Contents(name string, visit func(*Results)) bool {
	q := e.byName[name]
	if q == nil || q.isStream {
		return false
	}
	e.told(q, func(uint32) bool { return true }, func(rows *column.Batch, list []Result) {
		e.results.Rows, e.results.List = rows, list
		visit(&e.results)
	})
	return true
}

// Holds is [Engine.Contents] as other queries see them, which they do even if the query is silent.
func (e *Engine) Holds(name string, visit func(*Results)) bool {
	q := e.byName[name]
	if q == nil || q.isStream || !q.silent {
		return e.Contents(name, visit)
	}
	e.contents(q, func(uint32) bool { return true }, func(n *compile.Node, b *emit.Buffer) { visit(e.show(n, b)) })
	return true
}

// RetractInstances publishes a removal for each row that some instances of a template hold.
func (e *Engine) RetractInstances(name string, ids ...string) {
	q := e.byName[name]
	if q == nil || q.isStream {
		return
	}
	wanted := map[uint32]bool{}
	for _, id := range ids {
		if instance, ok := q.Find(id); ok {
			wanted[instance] = true
		}
	}
	if len(wanted) > 0 {
		e.retract(q, func(instance uint32) bool { return wanted[instance] })
	}
}

func (e *Engine) retract(q *Query, wanted func(instance uint32) bool) {
	if q.isStream {
		return
	}
	instant := e.nextInstant(q)
	e.told(q, wanted, func(rows *column.Batch, list []Result) {
		for i := range list {
			list[i].Instant, list[i].Removed = instant, true
		}
		e.deliverRows(rows, list)
	})
	if q.mute != nil {
		q.mute.forget(wanted)
	}
}

// contents computes a relation again from the windows, as no query's results are stored.
func (e *Engine) contents(q *Query, wanted func(instance uint32) bool, visit func(*compile.Node, *emit.Buffer)) {
	e.graph.Settle()
	owns := func(owner emit.Owner) bool {
		id, instance := owner.Split()
		return id == q.ID && wanted(instance)
	}
	for _, n := range q.compiled.Roots() {
		if alert := n.Alert(); alert != nil {
			alert.Each(func(s emit.AlertState) {
				if s.Firing && owns(s.Owner) {
					n.Buffer.Rows.AppendRow(s.Rows, s.Row)
					n.Buffer.Add(s.Owner, n.Clock.At, false)
				}
			})
		} else if n.Clock.Started {
			e.recompute(n, owns)
		}
		if e.ordering.Net(&n.Buffer, emit.Both); len(n.Buffer.List) > 0 {
			visit(n, &n.Buffer)
		}
		n.Reset()
	}
}

func (e *Engine) recompute(n *compile.Node, owns func(emit.Owner) bool) {
	p := e.graph.Projector()
	p.Budget, p.Watch, p.Excess, p.Only, p.Owns = math.MaxInt, false, nil, n, owns
	for _, f := range n.Families() {
		p.Family = f
		e.routeHeld(f, n.Clock.At, f.Index.Route)
	}
	p.Only, p.Owns = nil, nil
}

// TableRows returns a copy of a table's rows, after its latest change.
func (e *Engine) TableRows(t *plan.Table) *column.Batch {
	s := e.graph.Source(t)
	s.Current.Advance(s.Version)
	return e.held(s.Current, s.Version, t.Types())
}

// WindowRows returns a copy of the rows that a materialized window holds at its last closed instant.
// Only a DISK window can fail.
func (e *Engine) WindowRows(m *plan.Materialized) (*column.Batch, error) {
	k := e.graph.Window(m)
	if k == nil || !k.Clock.Started {
		return column.NewBatch(m.Stream.Types()...), nil
	}
	if k.Disk != nil {
		return heldOnDisk(k.Disk, k.Clock.At, m.Stream.Types())
	}
	stored := k.Reader.SteM().Rows()
	window.Held(k.Reader, k.Clock.At, &e.events)
	first, _ := slices.BinarySearch(stored.Columns[len(stored.Columns)-1].Words, uint64(k.Floor))
	rows := column.NewBatch(m.Stream.Types()...)
	rows.AppendRows(stored, e.events.From(first).Rows)
	return rows, nil
}

func (e *Engine) held(r *stem.Reader, at int64, types []column.Type) *column.Batch {
	window.Held(r, at, &e.events)
	rows := column.NewBatch(types...)
	rows.AppendRows(r.SteM().Rows(), e.events.Rows)
	return rows
}

// An Alert is one key of one instance that is pending or firing.
type Alert struct {
	Query      *Query
	Instance   uint32
	Firing     bool
	Since, Due int64 // when the key came into the relation, and when it fires or fired
	Rows       *column.Batch
	Row        int // the row that it fired with, or its least
}

// Alerts calls visit for everything that is pending or firing. An Alert is valid only during the call.
func (e *Engine) Alerts(visit func(Alert)) {
	for _, c := range e.graph.Clocks {
		for _, step := range c.Steps {
			if n := step.Node; n != nil && n.Output == nil && n.Alert() != nil {
				n.Alert().Each(func(s emit.AlertState) {
					id, instance := s.Owner.Split()
					if e.queries[id].isQuiet() {
						return
					}
					e.shown = column.Batch{Len: s.Rows.Len, Columns: s.Rows.Columns[:n.Width()]}
					visit(Alert{e.queries[id], instance, s.Firing, s.Since, s.Due, &e.shown, s.Row})
				})
			}
		}
	}
}
