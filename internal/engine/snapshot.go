package engine

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// Plans gives, by name, what an engine had when it was saved. Each method returns nil for a name that it lacks.
type Plans interface {
	Source(name string) plan.Source
	Window(name string) *plan.Materialized
	Query(name string) *plan.Query
	// Variant returns a template's plan for parameters of the given types. Types beyond its parameters are ignored.
	Variant(name string, params []column.Type) *plan.Query
}

// Save copies all the state of an engine that is not a replay's. Its options and its routing are no part of that.
func (e *Engine) Save(c *snap.Coder) { e.transfer(c, nil) }

// Restore returns the engine that was saved. From the same calls it gives the same results, in the same order,
// and its queries and instances have the same numbers. The error wraps [snap.ErrMismatch] if the plans differ.
func Restore(o Options, c *snap.Coder, plans Plans) (*Engine, error) {
	e := New(o)
	if e.transfer(c, plans); c.Err() != nil {
		return nil, c.Err()
	}
	for _, q := range e.queries {
		for i := 0; q != nil && i < len(q.fates); i++ {
			if cutoff := q.fates[i].cutoff; cutoff != window.Never {
				q.compiled.Root(int32(i)).Cutoffs.Push(cutoff, emit.OwnerOf(q.ID, uint32(i)))
			}
		}
	}
	return e, nil
}

func (e *Engine) transfer(c *snap.Coder, plans Plans) {
	_, compiled := e.registered()
	e.graph.TransferLayout(c, compiled)
	e.transferSources(c, plans)
	e.transferWindows(c, plans)
	id := uint32(0)
	snap.List(c, &e.queries, func(q **Query) {
		e.transferQuery(c, plans, id, q)
		id++
	})
	if c.Err() != nil {
		return
	}
	queries, compiled := e.registered()
	e.graph.TransferState(c, compiled, func(i int) iter.Seq[int32] { return queries[i].running })
	snap.Numbers(c, &e.freeIDs)
	snap.Ints(c, &e.now, &e.arrival)
	snap.Ints(c, &e.instances, &e.doomed, &e.failed, &e.unweighed)
	snap.Int(c, &e.published)
}

// registered returns the queries in the order of their ids.
func (e *Engine) registered() (queries []*Query, compiled []*compile.Query) {
	for _, q := range e.queries {
		if q != nil {
			queries, compiled = append(queries, q), append(compiled, q.compiled)
		}
	}
	return queries, compiled
}

func missing(kind, name string) error {
	return fmt.Errorf("%w: it has a %s %q", snap.ErrMismatch, kind, name)
}

func (e *Engine) transferSources(c *snap.Coder, plans Plans) {
	for i := range c.Len(len(e.graph.Sources)) {
		var name string
		if !c.Reading() {
			name = e.graph.Sources[i].Name
		}
		if c.String(&name); c.Reading() {
			c.Fail(e.addSource(plans.Source(name), name))
		}
		if c.Err() != nil {
			return
		}
		in := e.inputs[e.graph.Sources[i]]
		snap.Ints(c, &in.first, &in.latest, &in.heard)
		snap.Ints(c, &in.accepted, &in.late)
		if snap.Int(c, &in.pace); in.reorder != nil {
			in.reorder.Transfer(c)
		}
	}
}

func (e *Engine) addSource(declared plan.Source, name string) error {
	switch s := declared.(type) {
	case *plan.Stream:
		return e.AddStream(s)
	case *plan.Table:
		return e.AddTable(s)
	}
	return missing("stream or table", name)
}

func (e *Engine) transferWindows(c *snap.Coder, plans Plans) {
	var names []string
	for _, m := range slices.SortedFunc(e.graph.Windows(), func(a, b *plan.Materialized) int { return strings.Compare(a.Name, b.Name) }) {
		names = append(names, m.Name)
	}
	if snap.List(c, &names, c.String); !c.Reading() {
		return
	}
	for _, name := range names {
		if m := plans.Window(name); m == nil || e.graph.Source(m.Stream) == nil {
			c.Fail(missing("window", name))
		} else {
			e.graph.AddWindow(m)
		}
	}
}

func (e *Engine) transferQuery(c *snap.Coder, plans Plans, id uint32, place **Query) {
	isThere := *place != nil
	if c.Bool(&isThere); !isThere {
		return
	}
	if c.Reading() {
		*place = &Query{ID: id}
	}
	q := *place
	c.String(&q.Name)
	snap.Int(c, &q.Started)
	snap.Int(c, &q.retired)
	snap.List(c, &q.fates, func(f *fate) {
		cutoff := window.Never - f.cutoff // nearly always 0, which takes one byte
		snap.Int(c, &cutoff)
		f.cutoff = window.Never - cutoff
		snap.Int(c, &f.print)
		snap.Int(c, &f.cause)
		c.Bool(&f.retired)
	})
	if snap.Numbered(c, &q.reasons, c.String); c.Reading() && c.Err() == nil {
		c.Fail(e.reregister(q, plans.Query(q.Name)))
	}
	if q.Template && c.Err() == nil {
		if q.instances.transfer(c); c.Reading() && c.Err() == nil {
			c.Fail(e.reinstate(q, plans))
		}
	}
	if c.Err() == nil {
		e.transferMute(c, q)
	}
}

func (e *Engine) reregister(q *Query, p *plan.Query) (err error) {
	if p == nil {
		return missing("query", q.Name)
	}
	e.adopt(q, p)
	if e.byName[q.Name] = q; !q.Template && !q.isRunning(0) {
		q.compiled = compile.Retired(q.Name, q.ID)
		return nil
	}
	q.compiled, err = e.graph.Register(p, q.ID)
	return err
}

func (t *instances) transfer(c *snap.Coder) {
	t.ids.hashed().Transfer(c)
	snap.List(c, &t.places, func(p *place) { snap.Ints(c, &p.group, &p.row) })
	snap.List(c, &t.groups, func(g **group) {
		if c.Reading() {
			*g = &group{values: column.NewPool()}
		}
		snap.List(c, &(*g).tagNames, c.String)
		(*g).values.Transfer(c)
		t.tagged = t.tagged || len((*g).tagNames) > 0
	})
}

// reinstate gives the graph a template's running instances.
func (e *Engine) reinstate(q *Query, plans Plans) error {
	t := q.instances
	numbers, rows := make([][]int32, len(t.groups)), make([][]int32, len(t.groups))
	for instance, p := range t.places {
		if p.group != noGroup {
			numbers[p.group], rows[p.group] = append(numbers[p.group], int32(instance)), append(rows[p.group], p.row)
		}
	}
	for i, g := range t.groups {
		if g.plan = plans.Variant(q.Name, g.values.Types()); g.plan == nil {
			return missing("template", q.Name)
		}
		stored := column.Batch{Len: g.values.Len, Columns: g.values.Columns[:len(g.plan.Params)]}
		params := column.NewBatch(stored.Types()...)
		params.AppendRows(&stored, rows[i])
		e.graph.AddInstances(q.compiled, g.plan, params, numbers[i])
	}
	return nil
}
