package engine

import (
	"fmt"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/queries/plan"
)

// A Query is a registered query or template.
type Query struct {
	ID   uint32 // small, and used again once the query is removed
	Name string
	// Columns gives the results' names. Their types are in the results, as a parameter may be either kind of number.
	Columns  []column.Field
	Template bool
	Started  uint64 // how many of its instances have ever started

	isStream  bool
	silent    bool // see plan.Query
	retired   int
	compiled  *compile.Query
	instances *instances // a template's
	fates     []fate     // by instance, as far as any has one
	reasons   map[int32]string
	mute      *mute // nil unless it is muted
}

// A Result is one row for one instance of a query.
type Result = emit.Result

// Results are some results with rows of the same types. Each query's are in order.
type Results struct {
	Rows *column.Batch
	List []Result
	// Replayed marks results that rows from before their query's creation caused. They are not for sinks.
	Replayed bool

	engine *Engine
}

// Query returns the query that a result names.
func (r *Results) Query(id uint32) *Query { return r.engine.queries[id] }

// Query returns the query with a name, or nil.
func (e *Engine) Query(name string) *Query { return e.byName[name] }

// AddQuery registers a query, or a template with no instances. It sees the rows that come from now on.
func (e *Engine) AddQuery(p *plan.Query) error {
	if e.byName[p.Name] != nil {
		return fmt.Errorf("query %s exists already", p.Name)
	}
	if len(e.freeIDs) == 0 {
		e.freeIDs, e.queries = append(e.freeIDs, uint32(len(e.queries))), append(e.queries, nil)
	}
	id := e.freeIDs[len(e.freeIDs)-1]
	compiled, err := e.graph.Register(p, id)
	if err != nil {
		return err
	}
	q := &Query{ID: id, Name: p.Name, compiled: compiled}
	if e.adopt(q, p); !p.Template {
		e.instances++
	}
	e.freeIDs, e.queries[id], e.byName[q.Name] = e.freeIDs[:len(e.freeIDs)-1], q, q
	e.startFresh()
	return nil
}

func (e *Engine) adopt(q *Query, p *plan.Query) {
	q.silent, e.hasSilent = p.Silent, e.hasSilent || p.Silent
	if q.Columns, q.Template, q.isStream = p.Columns, p.Template, p.Root.IsStream(); p.Template {
		q.instances = new(instances)
	}
}

// RemoveQuery removes a query, or a template and its instances.
func (e *Engine) RemoveQuery(name string) error {
	q := e.byName[name]
	if q == nil {
		return fmt.Errorf("there is no query %s", name)
	}
	for instance := range q.Limit() {
		e.stop(q, int32(instance))
	}
	e.dropMute(q)
	e.graph.Unregister(q.compiled)
	delete(e.byName, name)
	e.queries[q.ID], e.freeIDs = nil, append(e.freeIDs, q.ID)
	return nil
}
