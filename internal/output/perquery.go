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

// get returns the T of the query that a result names. It does not read the query, which is seldom in a cache.
func (p *perQuery[T]) get(results *engine.Results, id uint32) *T {
	if q := results.Query(id); int(id) >= len(p.entries) || p.entries[id].query != q {
		p.add(q)
	}
	return &p.entries[id].value
}

func (p *perQuery[T]) add(q *engine.Query) {
	if missing := int(q.ID) + 1 - len(p.entries); missing > 0 {
		p.entries = append(p.entries, make([]entry[T], missing)...)
	}
	p.entries[q.ID] = entry[T]{q, p.build(q)}
}
