package engine

import (
	"iter"

	"github.com/eddyq/eddyq/internal/compile"
)

// Graph returns what the queries have been compiled into, for reading.
func (e *Engine) Graph() *compile.Graph {
	e.graph.Settle()
	return e.graph
}

// Queries yields the registered queries.
func (e *Engine) Queries(yield func(*Query) bool) {
	for _, q := range e.queries {
		if q != nil && !yield(q) {
			return
		}
	}
}

// Compiled returns the query's hold on the graph, for reading.
func (q *Query) Compiled() *compile.Query { return q.compiled }

// Running yields the instances that are running.
func (q *Query) Running() iter.Seq[int32] { return q.running }
