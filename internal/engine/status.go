package engine

import (
	"cmp"
	"iter"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/internal/keys"
	"github.com/eddyq/eddyq/queries/plan"
)

// Status is where a query stands.
type Status struct {
	Plain   bool // a plain filter has no clock
	Started bool
	Clock   int64  // the last instant evaluated
	HeldBy  string // the stream on event time with the least watermark, unless one on arrival time is further behind

	Running, Retired int // instances
	Failed           int // those of Retired that passed a limit
}

// Status returns where a query stands.
func (e *Engine) Status(q *Query) Status {
	s := Status{Failed: len(q.reasons)}
	for instance := range q.reasons {
		if !q.fates[instance].retired {
			s.Failed--
		}
	}
	s.Retired = q.retired
	s.Running = q.Instances() - s.Retired
	if roots := q.compiled.Roots(); len(roots) > 0 {
		c := roots[0].Clock
		if s.Plain = c == nil; !s.Plain {
			s.Started, s.Clock = c.Started, c.At
			if slowest := e.slowest(c); slowest != nil && e.inputs[slowest].reorder != nil && !isFinite(slowest) {
				s.HeldBy = slowest.Name
			}
		}
	}
	return s
}

// SourceStatus is where a stream or a table stands.
type SourceStatus struct {
	Accepted, Late uint64
	Pending        int  // rows that wait for the watermark
	Started        bool // whether it has one
	Watermark      int64
}

// SourceStatus returns where a stream or a table that has been added stands.
func (e *Engine) SourceStatus(declared plan.Source) SourceStatus {
	in := e.inputs[e.graph.Source(declared)]
	s := SourceStatus{Accepted: in.accepted, Late: in.late}
	if in.source.Stream != nil {
		s.Watermark, s.Started = e.watermark(in)
	}
	if in.reorder != nil {
		s.Pending = in.reorder.Waiting()
	}
	return s
}

// slowest returns the stream that holds a clock back, or nil if it has none.
func (e *Engine) slowest(c *compile.Clock) *compile.Source {
	if len(c.Streams) == 0 {
		return nil
	}
	return slices.MinFunc(c.Streams, func(a, b *compile.Source) int { return cmp.Compare(e.closed(e.inputs[a]), e.closed(e.inputs[b])) })
}

// Limit returns a number that is above every instance's.
func (q *Query) Limit() int {
	if q.Template {
		return len(q.instances.places)
	}
	return 1
}

// Has reports whether an instance, running or retired, has this number.
func (q *Query) Has(instance uint32) bool {
	cause, _ := q.Retired(instance)
	return cause != 0 || int(instance) < q.Limit() && q.isRunning(int32(instance))
}

// Find returns the number of a template's instance.
func (q *Query) Find(id string) (instance uint32, ok bool) {
	if !q.Template {
		return 0, false
	}
	key := column.NewBatch(column.String)
	key.AppendValues(column.StringValue(id))
	found := q.instances.ids.hashed().Find(key.Columns, 1, nil)[0]
	return uint32(found), found != keys.None
}

// Params yields the name and value of each parameter of a running instance, and of its expiry if it has one.
func (q *Query) Params(instance uint32) iter.Seq2[string, column.Value] {
	return func(yield func(string, column.Value) bool) {
		if !q.Template || !q.isRunning(int32(instance)) {
			return
		}
		p := q.instances.places[instance]
		g := q.instances.groups[p.group]
		for c := range len(g.values.Columns) - len(g.tagNames) {
			name, value := "expires", g.values.Columns[c].Value(int(p.row))
			if c < len(g.plan.Params) {
				name = g.plan.Params[c].Name
			} else if value.Null {
				continue
			}
			if !yield(name, value) {
				return
			}
		}
	}
}

// AnyParam reports whether test accepts one of a running instance's parameters. Unlike [Query.Params] it copies no value.
func (q *Query) AnyParam(instance uint32, test func(name string, values *column.Vector, row int) bool) bool {
	if !q.Template || !q.isRunning(int32(instance)) {
		return false
	}
	p := q.instances.places[instance]
	g := q.instances.groups[p.group]
	for c := range g.plan.Params {
		if test(g.plan.Params[c].Name, &g.values.Columns[c], int(p.row)) {
			return true
		}
	}
	return false
}
