package engine

import (
	"slices"

	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// A Handover moves a query from one engine to another that gets the same input, with no change in its results.
//
// No window is copied. The query gets a muted twin in the other engine, which starts empty. If its state depends only
// on the latest rows, the two are alike once every row that the twin missed has left, and all that those rows caused
// in turn. For a [RANGE 5m] over the results of a [ROWS 100], that is 100 rows and then 5 minutes. What an alert
// or a throttle remembers can be older than that, so it is copied.
//
// The zero Handover has not begun.
type Handover struct {
	phase     handoverPhase
	positions []int64 // for each of the query's sources: the first that the twin has seen
	since     int64   // no later row was missed; while draining, none that was missed is in a window of a declared stream
	due       int64   // the instant before which there is no point in looking again
	blocked   bool    // the last look found that it takes more than time; this is not saved
}

type handoverPhase uint8

const (
	alone    handoverPhase = iota
	filling                // there is a twin, and windows that count rows may hold some that it missed
	draining               // only time has to pass
	lasting                // it cannot move
)

// HasTwin reports whether the query is in both engines.
func (h *Handover) HasTwin() bool { return h.phase == filling || h.phase == draining }

// Transfer codes h.
func (h *Handover) Transfer(c *snap.Coder) {
	snap.Int(c, &h.phase)
	snap.Numbers(c, &h.positions)
	snap.Ints(c, &h.since, &h.due)
}

// IsDue reports whether [Handover.Try] could get further than it has, given whether any input has come since.
func (h *Handover) IsDue(from *Engine, query string, hasInput bool) bool {
	return h.isRipe(from.byName[query]) && (hasInput || !h.blocked)
}

func (h *Handover) isRipe(q *Query) bool {
	c := q.clock()
	if c == nil || h.phase == lasting {
		return h.phase != lasting || !q.Template && q.retired > 0
	}
	return c.Started && q.mute == nil && (h.phase == alone || c.At >= h.due)
}

// Try takes the next step, if it is due, and reports whether the query has moved. The query, whose plan is p, reads the
// given sources. Both engines must have had the same last tick.
func (h *Handover) Try(from, to *Engine, p *plan.Query, sources []plan.Source) (moved bool) {
	q := from.byName[p.Name]
	if !h.isRipe(q) {
		return false
	}
	was, c := *h, q.clock()
	defer func() { h.blocked = h.phase == was.phase && h.due == was.due }()
	if c == nil { // it has no state
		return (h.HasTwin() || h.twin(from, to, p, sources)) && h.finish(from, to, q)
	}
	switch r := q.recall(p); {
	case r.lasting:
		h.giveUp(to, q)
	case h.phase == alone:
		if agree(from, to, sources) && h.twin(from, to, p, sources) {
			h.due = h.since
		}
	case h.phase == filling && r.countsRows():
		if !h.hasFilled(from, q, sources, r) {
			return false
		}
		h.since = latestInOrder(from, to, sources)
		fallthrough
	default:
		// New instances may have longer windows, so this is worked out again when it is reached.
		h.phase, h.due = draining, window.Later(h.since, r.span)
		return c.At >= h.due && h.finish(from, to, q)
	}
	return false
}

func (h *Handover) twin(from, to *Engine, p *plan.Query, sources []plan.Source) bool {
	if to.CopyQuery(from, p) != nil {
		h.phase = lasting
		return false
	}
	to.Mute(p.Name, nil)
	h.phase, h.since, h.positions = filling, latestInOrder(from, to, sources), nil
	for _, s := range sources {
		h.positions = append(h.positions, from.graph.Source(s).SteM.Position())
	}
	return true
}

func (h *Handover) giveUp(to *Engine, q *Query) {
	if h.HasTwin() {
		_ = to.RemoveQuery(q.Name) // it is there
	}
	h.phase = lasting
}

// agree reports whether two engines will put the same rows of some streams in order from now on.
func agree(a, b *Engine, sources []plan.Source) bool {
	return !slices.ContainsFunc(sources, func(s plan.Source) bool {
		x, y := a.inputs[a.graph.Source(s)].reorder, b.inputs[b.graph.Source(s)].reorder
		return x != nil && !x.IsLevelWith(y)
	})
}

// latestInOrder returns an instant after every row that has been put in order, and every change of a table.
func latestInOrder(a, b *Engine, sources []plan.Source) int64 {
	latest := int64(Dawn)
	goesOn := func(s plan.Source) bool { return s.IsStream() && !isFinite(a.graph.Source(s)) }
	if !slices.ContainsFunc(sources, goesOn) {
		latest = a.arrival
	}
	for _, e := range []*Engine{a, b} {
		for _, s := range sources {
			if in := e.inputs[e.graph.Source(s)]; goesOn(s) {
				latest = max(latest, e.closed(in))
			} else {
				latest = max(latest, in.latest)
			}
		}
	}
	return window.Later(latest, 1)
}

// hasFilled reports whether the windows that count rows hold none that the twin missed.
func (h *Handover) hasFilled(from *Engine, q *Query, sources []plan.Source, m recall) bool {
	floors := map[*compile.Source]int64{}
	for i, s := range sources {
		source := from.graph.Source(s)
		if floors[source] = h.positions[i]; source.SteM.Position()-h.positions[i] < m.rows[s] {
			return false
		}
	}
	return !m.keyed || !q.compiled.KeepsKeysBelow(floors, &from.events)
}

// finish puts the twin in the query's place. Their contents are the same, but where they read a materialized window
// that is older or younger than the history. The readers then get the difference.
func (h *Handover) finish(from, to *Engine, q *Query) bool {
	twin := to.byName[q.Name]
	if c, other := q.clock(), twin.clock(); c != nil && other != nil && c.At != other.At {
		return false
	}
	for instance := range uint32(q.Limit()) {
		if number, found := twin.counterpart(q, instance); q.isRunning(int32(instance)) && (!found || !twin.isRunning(int32(number))) {
			h.giveUp(to, q) // the twin has failed
			return false
		}
	}
	to.copyFates(twin, q)
	twin.Started = q.Started
	twin.adoptHolds(q)
	to.Mute(q.Name, from.Bequeath(q.Name, func([]byte) bool { return true }))
	to.Unmute(q.Name)
	_ = from.RemoveQuery(q.Name) // it is there
	return true
}

// adoptHolds copies what another engine's query remembers for its alert or throttle.
func (q *Query) adoptHolds(original *Query) {
	for instance := range int32(q.Limit()) {
		if q.isRunning(instance) {
			q.compiled.Root(instance).ForgetThrottle(emit.OwnerOf(q.ID, uint32(instance)))
		}
	}
	for _, root := range q.compiled.Roots() {
		for _, source := range original.compiled.Roots() {
			root.Adopt(source, func(owner emit.Owner) (emit.Owner, bool) {
				id, instance := owner.Split()
				if id != original.ID {
					return 0, false
				}
				number, found := q.counterpart(original, instance)
				return emit.OwnerOf(q.ID, number), found && q.compiled.Root(int32(number)) == root
			})
		}
	}
}
