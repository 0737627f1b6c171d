package eddyq

import (
	"time"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
)

// A packet is a copy of a batch of the engine's results, which are valid only while it is locked, or else some failures.
// Everything in it is allocated for the batch, and nothing for one result.
type packet struct {
	contents *contents
	entries  []entry
	failures []QueryError
	behind   bool // whether it was posted while a handler was running, and so counts as backlog

	next, served int // the next entry, and how many of its subscriptions have had it
	reported     int // of failures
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

// A packer makes packets, and keeps the memory that it can use again.
type packer struct {
	spare   []entry
	origins []origin // one for each entry
	text    []byte
}

type origin struct {
	query    *engine.Query
	instance uint32
	id       []byte
}

// post puts in the outbox those results that have a subscription.
func (e *Engine) post(results *engine.Results) {
	if p := e.outbox.packer.pack(results, &e.routes); p != nil {
		e.outbox.add(p)
	}
}

func (k *packer) pack(results *engine.Results, routes *routes) *packet {
	entries, origins := k.spare[:0], k.origins[:0]
	var q *engine.Query
	var to *route
	for _, r := range results.List {
		if q == nil || q.ID != r.Query {
			q = results.Query(r.Query)
			to = routes.of(q)
		}
		if len(to.subscriptions) > 0 {
			entries = append(entries, entry{route: to, instant: r.Instant, row: r.Row, removed: r.Removed})
			origins = append(origins, origin{query: q, instance: r.Instance})
		}
	}
	if len(entries) == 0 {
		return nil
	}
	c := &contents{rows: *column.NewBatch(results.Rows.Types()...)}
	c.rows.AppendRange(results.Rows, 0, results.Rows.Len)
	k.copyInstances(c, entries, origins)
	clear(origins) // or they would keep a query that is removed
	k.spare, k.origins = nil, origins
	return &packet{contents: c, entries: entries}
}

// copyInstances copies the ids and tags. Among many instances those are seldom in a cache, so each step has a short
// loop of its own, whose turns do not depend on each other: the processor then waits for many at once.
func (k *packer) copyInstances(c *contents, entries []entry, origins []origin) {
	for i := range origins {
		o := &origins[i]
		o.id = o.query.InstanceID(o.instance)
	}
	text := k.text[:0]
	for i := range origins {
		entries[i].id = span{len(text), len(text) + len(origins[i].id)}
		text = append(text, origins[i].id...)
	}
	for i, o := range origins {
		from := len(c.tags)
		for name, value := range o.query.Tags(o.instance) {
			c.tags, text = append(c.tags, tag{name, span{len(text), len(text) + len(value)}}), append(text, value...)
		}
		entries[i].tags = span{from, len(c.tags)}
	}
	c.text, k.text = string(text), text
}

// reuse takes back the memory of a packet that has been delivered.
func (k *packer) reuse(p *packet) {
	if cap(p.entries) > cap(k.spare) {
		k.spare = p.entries
	}
}

func (p *packet) result(en *entry) Result {
	c := p.contents
	return Result{
		Query: en.route.name, ID: c.text[en.id.from:en.id.to], Time: time.Unix(0, en.instant).UTC(), Removed: en.removed,
		contents: c, columns: &en.route.columns, tags: en.tags, row: int(en.row),
	}
}
