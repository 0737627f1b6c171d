package engine

import (
	"slices"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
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
		if disk := f.Items[0].Disk; disk != nil {
			disk.Entries(after, to, nil, e.routePages(f, eddy.Driving, 0, f.Index.Route))
			break
		}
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
	e.routeHeld(f, after, f.Index.RouteNewcomers)
	p.Delay = 0
}

// routeHeld begins a tuple for each row that is held at an instant, by the item that has the fewest.
func (e *Engine) routeHeld(f *compile.Family, at int64, through router) {
	smallest, fewest := 0, -1
	for i, item := range f.Items {
		n := item.Reader.Entered(at) - item.Reader.Oldest(at)
		if item.Disk != nil {
			n, _ = item.Disk.Disk().Usage()
		}
		if fewest < 0 || n < fewest {
			smallest, fewest = i, n
		}
	}
	if disk := f.Items[smallest].Disk; disk != nil {
		disk.Held(at, e.routePages(f, eddy.Driving, smallest, through))
		return
	}
	window.Held(f.Items[smallest].Reader, at, &e.events)
	e.route(f, eddy.Driving, smallest, through)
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
		if item.Disk != nil {
			e.routeChangesOnDisk(f, cause, i, after, to, onlyCancel)
			continue
		}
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

// A router takes tuples through a family, for some of its members.
type router func(*eddy.Tuples, predindex.Sink) bool

// route begins a tuple at one item for each of e.events.
func (e *Engine) route(f *compile.Family, cause eddy.Cause, item int, through router) {
	e.routeRows(f, cause, item, e.events.Selection(f.Items[item].Source.SteM.Rows()), e.events.Instants, through)
}

func (e *Engine) routeRows(f *compile.Family, cause eddy.Cause, item int, rows column.Selection, instants []int64, through router) {
	for from := 0; from < len(instants) && e.graph.Projector().Excess == nil; from += e.options.Batch {
		to := min(from+e.options.Batch, len(instants))
		e.tuples.Begin(cause, item, len(f.Items), rows.Slice(from, to), instants[from:to])
		through(&e.tuples, e.graph.Projector())
	}
}
