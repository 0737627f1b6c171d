package engine

import (
	"strconv"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// A SourceCopy is a stream or a table as it stood in one engine, for another to go on from.
type SourceCopy struct {
	Source plan.Source

	rows                 *column.Batch   // a table's
	reorder              *window.Reorder // of a stream on event time
	first, latest, heard int64
}

// CopySource copies a table's rows, or a stream's watermark and the rows that wait for it.
func (e *Engine) CopySource(declared plan.Source) *SourceCopy {
	in := e.inputs[e.graph.Source(declared)]
	c := &SourceCopy{Source: declared, first: in.first, latest: in.latest, heard: in.heard}
	if t := in.source.Table; t != nil {
		c.rows = e.TableRows(t)
	} else if in.reorder != nil {
		c.reorder = in.reorder.Clone()
	}
	return c
}

// Has reports whether a stream or a table has been added.
func (e *Engine) Has(declared plan.Source) bool { return e.graph.Source(declared) != nil }

// AddCopy adds a stream or a table as it stood, unless it has been added. It takes the copy over.
func (e *Engine) AddCopy(c *SourceCopy) {
	if e.Has(c.Source) {
		return
	}
	switch s := c.Source.(type) {
	case *plan.Table:
		_ = e.AddTable(s) // only one that has been added is refused
		e.Change(s, c.rows, nil)
	case *plan.Stream:
		_ = e.AddStream(s)
	}
	in := e.inputs[e.graph.Source(c.Source)]
	in.reorder, in.first, in.latest, in.heard = c.reorder, c.first, c.latest, c.heard
}

// Align raises a stream's watermark to that of a copy, and publishes what follows. An engine that has had only some of
// the stream's rows then takes the same later ones for late.
func (e *Engine) Align(c *SourceCopy) {
	if c.reorder == nil {
		return
	}
	e.graph.Settle()
	in := e.inputs[e.graph.Source(c.Source)]
	in.heard = c.heard
	if watermark, started := c.reorder.Watermark(); started {
		e.raise(in, watermark)
	}
	e.advance()
}

// CopyQuery adds a query of another engine, whose plan is p, with empty state. Its instances keep their numbers,
// and those that have retired stay so.
func (e *Engine) CopyQuery(from *Engine, p *plan.Query) error {
	if err := e.AddQuery(p); err != nil {
		return err
	}
	q, original := e.byName[p.Name], from.byName[p.Name]
	if q.Template {
		q.instances.numberLike(original)
		for _, group := range original.runningInstances() {
			if err := e.AddInstances(group); err != nil {
				return err
			}
		}
		q.Started = original.Started
	}
	e.copyFates(q, original)
	return nil
}

// numberLike gives an empty set the ids of a template, under the same numbers.
func (t *instances) numberLike(q *Query) {
	ids := column.Vector{Type: column.String}
	for instance := range uint32(q.Limit()) {
		if q.Has(instance) {
			ids.AppendText(q.InstanceID(instance))
		} else {
			ids.AppendText([]byte("\xff" + strconv.Itoa(int(instance)))) // no id is invalid UTF-8
		}
		t.places = append(t.places, place{group: noGroup})
	}
	t.ids.Intern([]column.Vector{ids}, q.Limit(), nil)
	for instance := range uint32(q.Limit()) {
		if !q.Has(instance) {
			t.ids.Delete(int32(instance))
		}
	}
}

// runningInstances returns a template's running instances as they were added.
func (q *Query) runningInstances() (all []*plan.Instances) {
	t := q.instances
	numbers, rows := make([][]int32, len(t.groups)), make([][]int32, len(t.groups))
	for instance, p := range t.places {
		if p.group != noGroup {
			numbers[p.group], rows[p.group] = append(numbers[p.group], int32(instance)), append(rows[p.group], p.row)
		}
	}
	for i, g := range t.groups {
		if len(rows[i]) == 0 {
			continue
		}
		ids, values := column.NewBatch(column.String), column.NewBatch(g.values.Types()...)
		ids.AppendRows(t.ids.Keys(), numbers[i])
		values.AppendRows(&g.values.Batch, rows[i])
		params, tags := len(g.plan.Params), len(values.Columns)-len(g.tagNames)
		in := &plan.Instances{
			Plan: g.plan, IDs: &ids.Columns[0], TagNames: g.tagNames,
			Params: &column.Batch{Len: values.Len, Columns: values.Columns[:params]},
			Tags:   &column.Batch{Len: values.Len, Columns: values.Columns[tags:]},
		}
		if tags > params {
			in.Expires = &values.Columns[params]
		}
		all = append(all, in)
	}
	return all
}

// copyFates retires, and tells nobody, the instances that have retired in another engine's query.
func (e *Engine) copyFates(q, original *Query) {
	for instance, f := range original.fates {
		number, found := q.counterpart(original, uint32(instance))
		if !f.retired || !found {
			continue
		}
		e.stop(q, int32(number))
		*q.fate(int32(number)) = f
		if q.retired++; f.cause == Failed {
			q.explain(int32(number), original.reasons[int32(instance)])
			e.failed++
		}
	}
}

// counterpart returns the number of the instance that has the id of another query's.
func (q *Query) counterpart(other *Query, instance uint32) (uint32, bool) {
	if !q.Template {
		return 0, true
	}
	if !other.Has(instance) {
		return 0, false
	}
	if id := other.InstanceID(instance); !q.Has(instance) || string(q.InstanceID(instance)) != string(id) {
		return q.Find(string(id))
	}
	return instance, true
}
