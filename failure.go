package eddyq

import (
	"fmt"
	"time"

	"github.com/eddyq/eddyq/internal/engine"
)

// failuresLogged bounds the log lines for instances that fail together, as all of a template's may.
const failuresLogged = 10

// A QueryError tells that a query, or one instance of a template, has passed a run-time limit and stopped.
// The others go on. It comes to [Options.OnFailure], and from [Engine.Finish].
type QueryError struct {
	Query  string
	ID     string    // the instance; empty unless the query is a template
	Time   time.Time // the instant from which it has no results
	Reason string    // the limit, and a way out
}

// Error gives the query, the instant and the reason, on one line.
func (e *QueryError) Error() string {
	what := fmt.Sprintf("the query %q", e.Query)
	if e.ID != "" {
		what = fmt.Sprintf("the instance %q of %q", e.ID, e.Query)
	}
	return fmt.Sprintf("%s failed at %s: %s", what, e.Time.Format(time.RFC3339Nano), e.Reason)
}

// postFailure puts a failure in the outbox, behind the results so far.
func (e *Engine) postFailure(r engine.Retirement) {
	if r.Cause != engine.Failed {
		return
	}
	failure := QueryError{Query: r.Query.Name, ID: string(r.Query.InstanceID(r.Instance)), Time: time.Unix(0, r.Instant).UTC(), Reason: r.Reason}
	if e.recording != nil {
		e.recording.noteFailure(failure)
	}
	o := &e.outbox
	// The first packet may be in a handler's hands.
	if n := len(o.packets); n == 0 || n == 1 && o.busy || o.packets[n-1].failures == nil {
		o.add(&packet{})
	}
	last := o.packets[len(o.packets)-1]
	last.failures = append(last.failures, failure)
}

// report tells of a packet's failures. The engine is unlocked.
func (e *Engine) report(p *packet) {
	for p.reported < len(p.failures) {
		failure := &p.failures[p.reported]
		if p.reported < failuresLogged {
			e.options.Logger.Error("eddyq: " + failure.Error())
		} else if p.reported == failuresLogged {
			e.options.Logger.Error("eddyq: more queries or instances failed", "count", len(p.failures)-failuresLogged)
		}
		if p.reported++; e.options.OnFailure != nil {
			e.options.OnFailure(failure)
		}
		e.outbox.handled.Add(1)
	}
}
