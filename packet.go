package eddyq

import (
	"time"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
)

// A packet is a copy of a batch of the engine's results, which are valid only while it is locked.
// Everything in it is allocated for the batch, and nothing for one result.
type packet struct {
	contents *contents
	entries  []entry
	behind   bool // whether it was posted while a handler was running, and so counts as backlog

	next, served int // the next entry, and how many of its subscriptions have had it
}

// contents are the part of a packet that its results keep. They never change.
type contents struct {
	rows column.Batch
	text string // the ids and the tags' values
	tags []tag
}

type span struct{ from, to int }

type tag struct {
	name  string
	value span
}

type entry struct {
	route    *route
	instant  int64
	id, tags span
	row      int32
	removed  bool
}

// post puts in the outbox those results that have a subscription.
func (e *Engine) post(results *engine.Results) {
	o := &e.outbox
	entries, text := o.spare[:0], o.text[:0]
	var tags []tag
	var q *engine.Query
	var to *route
	for _, r := range results.List {
		if q == nil || q.ID != r.Query {
			q = results.Query(r.Query)
			to = e.routes.of(q)
		}
		if len(to.subscriptions) == 0 {
			continue
		}
		en := entry{route: to, instant: r.Instant, row: r.Row, removed: r.Removed}
		if q.Template {
			en.id.from, text = len(text), append(text, q.InstanceID(r.Instance)...)
			en.id.to, en.tags.from = len(text), len(tags)
			for name, value := range q.Tags(r.Instance) {
				tags, text = append(tags, tag{name, span{len(text), len(text) + len(value)}}), append(text, value...)
			}
			en.tags.to = len(tags)
		}
		entries = append(entries, en)
	}
	if o.text = text; len(entries) == 0 {
		return
	}
	c := &contents{rows: column.Batch{Columns: make([]column.Vector, len(results.Rows.Columns))}, text: string(text), tags: tags}
	for i := range c.rows.Columns {
		c.rows.Columns[i].Type = results.Rows.Columns[i].Type
	}
	c.rows.AppendRange(results.Rows, 0, results.Rows.Len)
	o.spare = nil
	o.add(&packet{contents: c, entries: entries})
}

func (p *packet) result(en *entry) Result {
	c := p.contents
	return Result{
		Query: en.route.name, ID: c.text[en.id.from:en.id.to], Time: time.Unix(0, en.instant).UTC(), Removed: en.removed,
		contents: c, columns: &en.route.columns, tags: en.tags, row: int(en.row),
	}
}
