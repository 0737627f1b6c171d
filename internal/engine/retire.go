package engine

import (
	"slices"

	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/heap"
	"github.com/eddyq/eddyq/window"
)

// Cause is why an instance has retired.
type Cause uint8

// The causes.
const (
	Fired   Cause = iota + 1 // it is to run once, and has had its result
	Expired                  // its time has come
	Failed                   // it, or something that it reads, has passed a limit
)

// A Retirement tells that an instance, or an ordinary query, has stopped for good.
type Retirement struct {
	Query    *Query
	Instance uint32
	Instant  int64
	Cause    Cause
	Reason   string // for Failed
}

// A fate is how an instance is to end, or has. It has no results from the cutoff on, and retires when its clock gets there.
type fate struct {
	cutoff  int64
	print   uint64 // of a retired instance's values, by which it is known if it is posted again
	cause   Cause
	retired bool
}

func (q *Query) fate(instance int32) *fate {
	if int(instance) >= len(q.fates) {
		q.fates = slices.Grow(q.fates, max(q.Limit(), int(instance)+1)-len(q.fates))
	}
	for len(q.fates) <= int(instance) {
		q.fates = append(q.fates, fate{cutoff: window.Never})
	}
	return &q.fates[instance]
}

// Retired returns why an instance has retired, with the reason for a failure, or 0 if it is running.
func (q *Query) Retired(instance uint32) (Cause, string) {
	if int(instance) >= len(q.fates) || !q.fates[instance].retired {
		return 0, ""
	}
	return q.fates[instance].cause, q.reasons[int32(instance)]
}

func (q *Query) isRunning(instance int32) bool {
	cause, _ := q.Retired(uint32(instance))
	return cause == 0 && (!q.Template || q.instances.places[instance].group != noGroup)
}

// running yields the instances that are running.
func (q *Query) running(yield func(int32) bool) {
	for instance := int32(0); int(instance) < q.Limit(); instance++ {
		if q.isRunning(instance) && !yield(instance) {
			return
		}
	}
}

// doom sets an instance's cutoff, unless it has an earlier one.
func (e *Engine) doom(q *Query, instance int32, cutoff int64, cause Cause, reason string) {
	f := q.fate(instance)
	if cutoff >= f.cutoff {
		return
	}
	if f.cutoff == window.Never {
		e.doomed++
	}
	f.cutoff, f.cause = cutoff, cause
	if reason != "" {
		q.explain(instance, reason)
	}
	q.compiled.Root(instance).Cutoffs.Push(cutoff, emit.OwnerOf(q.ID, uint32(instance)))
}

func (q *Query) explain(instance int32, reason string) {
	if q.fate(instance); q.reasons == nil {
		q.reasons = map[int32]string{}
	}
	q.reasons[instance] = reason
}

// cut drops the results that come at or after their instances' cutoffs.
func (e *Engine) cut(b *emit.Buffer) {
	if e.doomed > 0 {
		b.List = slices.DeleteFunc(b.List, func(r Result) bool {
			fates := e.queries[r.Query].fates
			return int(r.Instance) < len(fates) && r.Instant >= fates[r.Instance].cutoff
		})
	}
}

// retireDue retires the instances that have fired, and those of a queue whose cutoffs have been reached.
// An entry stays queued when its instance goes, so it is checked against the instance that now has the number.
func (e *Engine) retireDue(cutoffs *heap.Min[emit.Owner], reached int64) {
	e.retireFired()
	for cutoffs.Len() > 0 && cutoffs.Least() <= reached {
		cutoff, owner := cutoffs.Pop()
		id, instance := owner.Split()
		if q := e.queries[id]; q != nil && int(instance) < len(q.fates) && q.fates[instance].cutoff == cutoff &&
			q.compiled.Root(int32(instance)).Cutoffs == cutoffs {
			e.retire(q, int32(instance), cutoff, q.fates[instance].cause)
		}
	}
}

func (e *Engine) retireFired() {
	for fired := range slices.Chunk(e.fired, 128) {
		e.fetch(fired)
		for _, r := range fired {
			e.retire(e.queries[r.Query], int32(r.Instance), r.Instant, Fired)
		}
	}
	e.fired = e.fired[:0]
}

// retire stops an instance and frees all but its id.
func (e *Engine) retire(q *Query, instance int32, instant int64, cause Cause) {
	if cause != Failed {
		delete(q.reasons, instance)
	}
	reason := q.reasons[instance]
	if e.options.Retire != nil {
		e.options.Retire(Retirement{q, uint32(instance), instant, cause, reason})
	}
	var print uint64
	if q.Template {
		p := q.instances.places[instance]
		print = fingerprint(&q.instances.groups[p.group].values.Batch, int(p.row))
	}
	e.stop(q, instance)
	*q.fate(instance) = fate{cutoff: window.Never, print: print, cause: cause, retired: true}
	if q.retired++; cause == Failed {
		q.reasons[instance] = reason
		e.failed++
	}
}

// stop takes an instance, running or retired, out of everything but its template's ids.
func (e *Engine) stop(q *Query, instance int32) {
	if q.isRunning(instance) {
		e.graph.RemoveInstance(q.compiled, instance)
		if e.instances--; q.Template {
			q.instances.free(instance)
		}
	}
	if int(instance) < len(q.fates) {
		f := &q.fates[instance]
		if f.cutoff != window.Never {
			e.doomed--
		}
		if f.retired {
			if q.retired--; f.cause == Failed {
				e.failed--
			}
		}
		*f = fate{cutoff: window.Never}
		delete(q.reasons, instance)
	}
}

// eachRunning calls visit for every running instance. It is for rare events.
func (e *Engine) eachRunning(visit func(q *Query, instance int32, root *compile.Node)) {
	for _, q := range e.queries {
		if q != nil {
			for instance := range q.running {
				visit(q, instance, q.compiled.Root(instance))
			}
		}
	}
}
