package machine

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
)

// A copier takes rows out of the engine's buffers, with the names of their instances.
type copier struct {
	keep      func(*Instance) bool
	instances map[instanceKey]*Instance // nil for one that is not kept
	batch     *column.Batch
}

type instanceKey struct{ query, instance uint32 }

func newCopier(keep func(*Instance) bool) *copier {
	return &copier{keep: keep, instances: map[instanceKey]*Instance{}}
}

func (c *copier) copy(q *engine.Query, instance uint32, rows *column.Batch, at int) (row Row, kept bool) {
	if row.Instance, kept = c.name(q, instance); !kept {
		return row, false
	}
	sameType := func(a, b column.Vector) bool { return a.Type == b.Type }
	if c.batch == nil || !slices.EqualFunc(c.batch.Columns, rows.Columns, sameType) {
		c.batch = column.NewBatch(rows.Types()...)
	}
	row.Batch, row.At = c.batch, c.batch.Len
	c.batch.AppendRow(rows, at)
	return row, true
}

func (c *copier) name(q *engine.Query, instance uint32) (named *Instance, kept bool) {
	if !q.Template {
		return nil, c.keep(nil)
	}
	key := instanceKey{q.ID, instance}
	named, known := c.instances[key]
	if !known {
		if named = new(nameInstance(q, instance)); !c.keep(named) {
			named = nil
		}
		c.instances[key] = named
	}
	return named, named != nil
}

func nameInstance(q *engine.Query, instance uint32) Instance {
	named := Instance{ID: string(q.InstanceID(instance))}
	for name, value := range q.Tags(instance) {
		named.Tags = append(named.Tags, Tag{name, string(value)})
	}
	return named
}
