package machine

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/snap"
)

// transferViews is the views' section of a checkpoint. It comes after the catalog's.
func (m *Machine) transferViews(c *snap.Coder) {
	vs := &m.views
	if vs.archive != nil {
		c.Fail(vs.archive.Err()) // the log must be kept, to write again what was lost
	}
	snap.Int(c, &vs.serial)
	c.Bool(&vs.tabled)
	transferStrings(c, &vs.stale)
	snap.Map(c, &vs.byName, func(name *string, entry **view) {
		if c.String(name); c.Reading() {
			*entry = &view{query: m.catalog.Query(*name)}
		}
		v := *entry
		if v.transfer(c); v.query == nil || v.query.View == nil {
			c.Fail(snap.ErrMalformed)
		}
	})
	if c.Reading() && c.Err() == nil && vs.archive != nil {
		for _, v := range vs.byName {
			if !v.query.View.Topic {
				vs.archive.Show(v.shown)
			}
		}
	}
}

func (v *view) transfer(c *snap.Coder) {
	v.Transfer(c) // its latest change
	v.tape.Transfer(c)
	v.shown.Transfer(c)
	for _, flag := range []*bool{&v.building, &v.resuming, &v.paused, &v.stale} {
		c.Bool(flag)
	}
	snap.Ints(c, &v.began, &v.failedAt)
	snap.Int(c, &v.failures)
	snap.Map(c, &v.trimmed, func(stream *string, until *int64) {
		c.String(stream)
		snap.Int(c, until)
	})
	isFrozen := v.frozen != nil
	if c.Bool(&isFrozen); !isFrozen {
		return
	}
	if c.Reading() {
		v.frozen = &frozenRows{rows: new(column.Batch)}
	}
	snap.List(c, &v.frozen.columns, func(f *column.Field) {
		c.String(&f.Name)
		snap.Int(c, &f.Type)
	})
	v.frozen.rows.Transfer(c)
}
