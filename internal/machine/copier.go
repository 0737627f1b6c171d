package machine

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
)

// A copier takes rows out of the engine's buffers, with the names of their instances.
type copier struct {
	instances map[instanceKey]*Instance
	batch     *column.Batch
}

type instanceKey struct{ query, instance uint32 }

func newCopier() *copier { return &copier{instances: map[instanceKey]*Instance{}} }

func (c *copier) copy(q *engine.Query, instance uint32, rows *column.Batch, at int) Row {
	sameType := func(a, b column.Vector) bool { return a.Type == b.Type }
	if c.batch == nil || !slices.EqualFunc(c.batch.Columns, rows.Columns, sameType) {
		c.batch = column.NewBatch(rows.Types()...)
	}
	c.batch.AppendRow(rows, at)
	return Row{c.batch, c.batch.Len - 1, c.name(q, instance)}
}

func (c *copier) name(q *engine.Query, instance uint32) *Instance {
	if !q.Template {
		return nil
	}
	key := instanceKey{q.ID, instance}
	if c.instances[key] == nil {
		c.instances[key] = new(nameInstance(q, instance))
	}
	return c.instances[key]
}

func nameInstance(q *engine.Query, instance uint32) Instance {
	named := Instance{ID: string(q.InstanceID(instance))}
	for name, value := range q.Tags(instance) {
		named.Tags = append(named.Tags, Tag{name, string(value)})
	}
	return named
}
