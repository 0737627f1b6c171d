package engine

import (
	"strconv"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// Has reports whether a stream or a table has been added.
func (e *Engine) Has(declared plan.Source) bool { return e.graph.Source(declared) != nil }

// CopySource adds a source as it stands in another engine, unless e has it: a table with its rows,
// or a stream with its watermark and the rows that wait for that.
func (e *Engine) CopySource(from *Engine, declared plan.Source) {
	if e.addSource(declared, "") != nil {
		return
	}
	in, original := e.inputs[e.graph.Source(declared)], from.inputs[from.graph.Source(declared)]
	if t := in.source.Table; t != nil {
		e.Change(t, from.TableRows(t), nil)
	} else if in.reorder != nil {
		in.reorder = original.reorder.Clone()
	}
	in.first, in.latest, in.heard = original.first, original.latest, original.heard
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
	t.ids.hashed().Intern([]column.Vector{ids}, q.Limit(), nil)
	for instance := range uint32(q.Limit()) {
		if !q.Has(instance) {
			t.ids.hashed().Delete(int32(instance))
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
		ids.AppendRows(t.ids.hashed().Keys(), numbers[i])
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
