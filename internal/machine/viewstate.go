package machine

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/internal/views"
)

// transferViews is the views' section of a checkpoint. It comes after the catalog's.
func (m *Machine) transferViews(c *snap.Coder) {
	vs := &m.views
	if vs.archive != nil {
		c.Fail(vs.archive.Err()) // the log must be kept, to write again what was lost
	}
	snap.Int(c, &vs.serial)
	snap.List(c, &vs.discarded, func(t *views.Tape) { t.Transfer(c) })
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

// discard lets go of a tape's results so far. Until the next checkpoint a replay may have to release them again.
func (m *Machine) discard(t views.Tape) {
	if m.options.Volatile {
		m.views.archive.Erase(t)
	} else if t.Count > 0 {
		m.views.discarded = append(m.views.discarded, t)
	}
}

// eraseDiscarded erases the first n discarded tapes, once a checkpoint that lists them has been written.
func (m *Machine) eraseDiscarded(n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if vs := &m.views; n > 0 {
		for _, t := range vs.discarded[:n] {
			vs.archive.Erase(t)
		}
		vs.discarded = vs.discarded[n:]
		vs.archive.Commit()
	}
}
