package engine

import (
	"slices"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/predindex"
	"github.com/eddyq/eddyq/window"
)

// evaluate routes what happens to a family's items in the instants (after, to]. It stops at an excess.
func (e *Engine) evaluate(f *compile.Family, after, to int64) *compile.Excess {
	for _, item := range f.Items {
		item.Reader.Advance(to)
	}
	if f.Index.Members() == 0 {
		return nil
	}
	f.Index.Settle()
	p := e.graph.Projector()
	p.Family, p.Watch, p.Instants, p.Excess = f, f.Mode > compile.Changes, p.Instants[:0], nil
	if f.Behind {
		e.catchUp(f, after)
	}
	switch f.Mode {
	case compile.Plain, compile.Driven:
		f.Items[0].Reader.Entries(after, to, &e.events)
		e.route(f, eddy.Driving, 0, f.Index.Route)
	case compile.Changes:
		e.routeChanges(f, eddy.Entry, after, to, false)
		e.routeChanges(f, eddy.Departure, after, to, false)
	case compile.EntriesFirst:
		e.routeChanges(f, eddy.Entry, after, to, false)
		e.routeChanges(f, eddy.Departure, after, to, true)
	case compile.DeparturesFirst:
		e.routeChanges(f, eddy.Departure, after, to, false)
		e.routeChanges(f, eddy.Entry, after, to, true)
	}
	if p.Excess != nil {
		return p.Excess
	}
	return f.Census()
}

// catchUp gives a family's new members the relation as it stood just before their first instant, as changes
// at that instant. The changes that really happen then are netted with these, like any others.
func (e *Engine) catchUp(f *compile.Family, after int64) {
	p := e.graph.Projector()
	p.Delay = 1
	e.route(f, eddy.Driving, e.smallest(f, after), f.Index.RouteNewcomers)
	p.Delay = 0
}

// smallest returns the item that holds the fewest rows at an instant, and leaves them in e.events.
func (e *Engine) smallest(f *compile.Family, at int64) int {
	smallest, fewest := 0, -1
	for i, item := range f.Items {
		if n := item.Reader.Entered(at) - item.Reader.Oldest(at); fewest < 0 || n < fewest {
			smallest, fewest = i, n
		}
	}
	window.Held(f.Items[smallest].Reader, at, &e.events)
	return smallest
}

// routeChanges routes every item's entries or departures. If they can only cancel the results so far,
// it leaves out those at other instants.
func (e *Engine) routeChanges(f *compile.Family, cause eddy.Cause, after, to int64, onlyCancel bool) {
	p := e.graph.Projector()
	if onlyCancel {
		if len(p.Instants) == 0 {
			return
		}
		p.Watch = false
		slices.Sort(p.Instants)
	}
	for i, item := range f.Items {
		if cause == eddy.Entry {
			item.Reader.Entries(after, to, &e.events)
		} else {
			item.Reader.Departures(after, to, &e.events)
		}
		if onlyCancel {
			e.events.KeepAt(p.Instants)
		}
		e.route(f, cause, i, f.Index.Route)
	}
}

// route begins a tuple at one item for each of e.events.
func (e *Engine) route(f *compile.Family, cause eddy.Cause, item int, through func(*eddy.Tuples, predindex.Sink) bool) {
	rows := e.events.Selection(f.Items[item].Source.SteM.Rows())
	for from := 0; from < len(e.events.Rows) && e.graph.Projector().Excess == nil; from += e.options.Batch {
		to := min(from+e.options.Batch, len(e.events.Rows))
		e.tuples.Begin(cause, item, len(f.Items), rows.Slice(from, to), e.events.Instants[from:to])
		through(&e.tuples, e.graph.Projector())
	}
}
