package engine

import (
	"github.com/eddyq/eddyq/stem"
	"github.com/eddyq/eddyq/window"
)

// A Bookmark keeps the rows that are in order, but that a query's clock has yet to reach, for a query over the same
// streams that replaces it. That would otherwise start after them, and nobody would answer them.
type Bookmark struct {
	engine  *Engine
	at      int64
	keepers []*stem.Reader
}

// Bookmark returns where a query has got to, or nil if it has no clock. It must be closed before any more input.
func (e *Engine) Bookmark(name string) *Bookmark {
	q := e.byName[name]
	if q == nil || q.clock() == nil {
		return nil
	}
	b := &Bookmark{engine: e, at: q.clock().At}
	for _, s := range q.clock().Streams {
		b.keepers = append(b.keepers, s.SteM.Open(window.Everything, &b.at, false))
	}
	return b
}

// IsIn reports whether there is a bookmark, and it is in e.
func (b *Bookmark) IsIn(e *Engine) bool { return b != nil && b.engine == e }

// Resume makes the queries and instances that add adds start at the bookmark, if there is one.
func (b *Bookmark) Resume(add func() error) error {
	if b != nil {
		b.engine.graph.Resumes = &b.at
		defer func() { b.engine.graph.Resumes = nil }()
	}
	return add()
}

// Close lets go of the rows, if there is a bookmark.
func (b *Bookmark) Close() {
	for i := 0; b != nil && i < len(b.keepers); i++ {
		b.keepers[i].Close()
	}
}
