package output

import "github.com/eddyq/eddyq/internal/engine"

// perQuery keeps a T for each query, found by its id. A T is built at the query's first result, since of
// 100,000 queries most may never give one, and again when the id has passed to another query.
type perQuery[T any] struct {
	build   func(*engine.Query) T
	entries []entry[T]
}

type entry[T any] struct {
	query *engine.Query
	value T
}

func (p *perQuery[T]) get(q *engine.Query) T {
	if int(q.ID) >= len(p.entries) || p.entries[q.ID].query != q {
		p.add(q)
	}
	return p.entries[q.ID].value
}

func (p *perQuery[T]) add(q *engine.Query) {
	if missing := int(q.ID) + 1 - len(p.entries); missing > 0 {
		p.entries = append(p.entries, make([]entry[T], missing)...)
	}
	p.entries[q.ID] = entry[T]{q, p.build(q)}
}
