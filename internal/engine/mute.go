package engine

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/snap"
)

// A muted query runs, but publishes nothing, and no result of it counts as its once. Its readers go on holding what
// they were last told: nothing, or the [Legacy] of a query that it replaces. Unmuting tells them the difference.
type mute struct {
	told  []*emit.Buffer // the rows that its readers hold; one buffer for each list of types
	since int64          // no later result may be before this instant
	brief bool           // it ends with the query's first instant
}

// A Legacy is the rows that the readers of a relation hold, on their way to a query that goes on in its place.
type Legacy struct {
	rows  []*emit.Buffer
	ids   map[uint32]string // of the instances
	since int64
}

// Bequeath is for a query that is about to be removed. It publishes a removal for each row of the instances that
// stays refuses, and returns the rest, or nil if there are none.
func (e *Engine) Bequeath(name string, stays func(id []byte) bool) *Legacy {
	q := e.byName[name]
	if q == nil || q.isStream {
		return nil
	}
	e.retract(q, func(instance uint32) bool { return !stays(q.InstanceID(instance)) })
	l := &Legacy{ids: map[uint32]string{}, since: e.nextInstant(q)}
	e.told(q, func(instance uint32) bool { return stays(q.InstanceID(instance)) }, func(rows *column.Batch, list []Result) {
		l.rows = gather(l.rows, rows, list)
		for _, r := range list {
			if _, known := l.ids[r.Instance]; !known {
				l.ids[r.Instance] = string(q.InstanceID(r.Instance))
			}
		}
	})
	if len(l.rows) == 0 {
		return nil
	}
	return l
}

// Mute mutes a query. If it has a legacy, its instances must have been added.
func (e *Engine) Mute(name string, l *Legacy) {
	q := e.byName[name]
	if q.mute == nil {
		q.mute = &mute{since: unknown}
		e.muted = append(e.muted, q)
	}
	if l == nil {
		return
	}
	numbers := make(map[uint32]uint32, len(l.ids))
	for old, id := range l.ids {
		if instance, found := q.Find(id); found || !q.Template {
			numbers[old] = instance
		}
	}
	for _, b := range l.rows {
		b.List = slices.DeleteFunc(b.List, func(r Result) bool { _, found := numbers[r.Instance]; return !found })
		for i := range b.List {
			b.List[i].Query, b.List[i].Instance = q.ID, numbers[b.List[i].Instance]
		}
	}
	q.mute.told, q.mute.since = l.rows, l.since
}

// Inherit makes a query that has just been added net its first contents against a legacy. If its first instant is not
// known yet, it has no contents, and the legacy is retracted at once.
func (e *Engine) Inherit(name string, l *Legacy) {
	if l == nil {
		return
	}
	e.Mute(name, l)
	if q := e.byName[name]; q.clock() != nil && q.clock().Started {
		q.mute.brief = true
	} else {
		e.Unmute(name)
	}
}

// Unmute publishes the difference between what a muted query's readers hold and its contents, and its results from then on.
func (e *Engine) Unmute(name string) {
	if q := e.byName[name]; q != nil && q.mute != nil {
		e.unmute(q, e.nextInstant(q))
	}
}

// endBriefMutes evaluates a clock's next instant alone, if that is the first of a query with a legacy.
func (e *Engine) endBriefMutes(c *compile.Clock) {
	var due []*Query
	for _, q := range e.muted {
		if q.mute.brief && (q.clock() == c || q.clock() == nil) {
			due = append(due, q)
		}
	}
	if len(due) > 0 {
		e.span(c, c.At+1)
	}
	for _, q := range due {
		e.unmute(q, max(c.At, q.mute.since))
	}
}

func (e *Engine) unmute(q *Query, instant int64) {
	changes := q.mute.told
	for _, b := range changes {
		for i := range b.List {
			b.List[i].Removed = true
		}
	}
	e.dropMute(q)
	if !q.isStream {
		e.told(q, func(uint32) bool { return true }, func(rows *column.Batch, list []Result) { changes = gather(changes, rows, list) })
	}
	for _, b := range changes {
		for i := range b.List {
			b.List[i].Instant = instant
		}
		e.ordering.Net(b, emit.Both)
	}
	once := q.rearm()
	for _, removals := range []bool{true, false} {
		for _, b := range changes {
			list := slices.DeleteFunc(slices.Clone(b.List), func(r Result) bool { return r.Removed != removals })
			if once && !removals {
				list = slices.CompactFunc(list, func(a, b Result) bool { return a.Instance == b.Instance })
				e.fired = append(e.fired, list...)
			}
			e.deliverRows(b.Rows, list)
		}
	}
	e.retireFired()
}

func (e *Engine) dropMute(q *Query) {
	if q.mute != nil {
		q.mute, e.muted = nil, slices.DeleteFunc(e.muted, func(other *Query) bool { return other == q })
	}
}

// rearm gives each instance its once back, and reports whether the query has one.
func (q *Query) rearm() (once bool) {
	if once = slices.ContainsFunc(q.compiled.Roots(), (*compile.Node).IsOnce); once {
		for instance := range int32(q.Limit()) {
			if q.isRunning(instance) {
				q.compiled.Root(instance).Rearm(emit.OwnerOf(q.ID, uint32(instance)))
			}
		}
	}
	return once
}

// silence drops the results of muted and silent queries.
func (e *Engine) silence(b *emit.Buffer) {
	if len(e.muted) > 0 || e.hasSilent {
		b.List = slices.DeleteFunc(b.List, func(r Result) bool { return e.queries[r.Query].isQuiet() })
	}
}

func (q *Query) isQuiet() bool { return q.mute != nil || q.silent }

// told visits the rows that the readers of a relation hold, as additions.
func (e *Engine) told(q *Query, wanted func(instance uint32) bool, visit func(*column.Batch, []Result)) {
	if q.mute == nil {
		if !q.silent {
			e.contents(q, wanted, func(n *compile.Node, b *emit.Buffer) { visit(e.show(n, b).Rows, b.List) })
		}
		return
	}
	for _, b := range q.mute.told {
		if list := slices.DeleteFunc(slices.Clone(b.List), func(r Result) bool { return !wanted(r.Instance) }); len(list) > 0 {
			visit(b.Rows, list)
		}
	}
}

// forget takes some instances' rows out of what the readers hold.
func (m *mute) forget(wanted func(instance uint32) bool) {
	for _, b := range m.told {
		b.List = slices.DeleteFunc(b.List, func(r Result) bool { return wanted(r.Instance) })
	}
}

// gather copies results into the buffer that has their types.
func gather(all []*emit.Buffer, rows *column.Batch, list []Result) []*emit.Buffer {
	types := rows.Types()
	at := slices.IndexFunc(all, func(b *emit.Buffer) bool { return slices.Equal(b.Rows.Types(), types) })
	if at < 0 {
		at, all = len(all), append(all, &emit.Buffer{Rows: column.NewBatch(types...)})
	}
	for _, r := range list {
		all[at].Rows.AppendRow(rows, int(r.Row))
		all[at].Add(r.Owner(), r.Instant, r.Removed)
	}
	return all
}

// clock returns a query's clock, or nil if it is a plain filter or has retired.
func (q *Query) clock() *compile.Clock {
	if roots := q.compiled.Roots(); len(roots) > 0 {
		return roots[0].Clock
	}
	return nil
}

// nextInstant returns the earliest instant that a query's next result can have.
func (e *Engine) nextInstant(q *Query) int64 {
	next := int64(unknown)
	if c := q.clock(); c != nil {
		next = c.At + 1
	}
	if q.mute != nil {
		next = max(next, q.mute.since)
	}
	return next
}

// transferMute codes whether and how a query is muted.
func (e *Engine) transferMute(c *snap.Coder, q *Query) {
	muted := q.mute != nil
	if c.Bool(&muted); !muted {
		return
	}
	if c.Reading() {
		e.Mute(q.Name, nil)
	}
	snap.Int(c, &q.mute.since)
	c.Bool(&q.mute.brief)
	snap.List(c, &q.mute.told, func(b **emit.Buffer) {
		if c.Reading() {
			*b = &emit.Buffer{Rows: new(column.Batch)}
		}
		(*b).Rows.Transfer(c)
		snap.List(c, &(*b).List, func(r *Result) {
			r.Query = q.ID
			snap.Int(c, &r.Instance)
			snap.Int(c, &r.Row)
		})
	})
}
