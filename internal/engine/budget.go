package engine

import (
	"fmt"

	"github.com/eddyq/eddyq/internal/compile"
)

// weighEvery is the number of rows, taken in or matched, between two looks at the memory budget.
const weighEvery = 1 << 14

// Memory returns the bytes of all the state, and the budget for them, which is 0 if there is none.
func (e *Engine) Memory() (used, budget int) { return e.graph.Memory(), e.options.Limits.Memory }

// keepBudget fails the largest consumers of memory, if all the state has outgrown the budget.
// Which fail, and when, depends on all the queries. It is the one thing that does.
func (e *Engine) keepBudget() {
	if !e.options.CallerSheds {
		e.Shed(e.Overdrawn())
	}
}

// An Overdraft lists the instances that must fail for all the state to fit its budget.
type Overdraft struct {
	Budget    int
	Instances []Holder
}

// A Holder is an instance of a query.
type Holder struct {
	Query    string
	Instance int32
}

// Overdrawn returns the largest consumers of memory, if all the state has outgrown the budget. It looks only if
// enough rows have come since it last did, and changes no result.
func (e *Engine) Overdrawn() Overdraft {
	over := Overdraft{Budget: e.options.Limits.Memory}
	if over.Budget == 0 || e.unweighed < weighEvery {
		return over
	}
	e.unweighed = 0
	if e.graph.Memory() <= over.Budget {
		return over
	}
	// Rows that have left their windows, and spare capacity, go first.
	e.graph.Shrink(&e.eviction)
	// Aiming below the budget keeps this from happening again with the next rows.
	if excess := e.graph.Memory() - over.Budget*3/4; excess > 0 {
		over.Instances = e.dependents(e.graph.Largest(excess))
	}
	return over
}

func (e *Engine) dependents(of []compile.Consumer) (holders []Holder) {
	depends := e.graph.Dependents(of)
	e.eachRunning(func(q *Query, instance int32, root *compile.Node) {
		if root.Clock != nil && depends(q.compiled, instance) {
			holders = append(holders, Holder{q.Name, instance})
		}
	})
	return holders
}

// Shed fails the instances that [Engine.Overdrawn] has just named.
func (e *Engine) Shed(over Overdraft) {
	if len(over.Instances) == 0 {
		return
	}
	reason := fmt.Sprintf("all queries' state passed the memory budget of %d bytes, and it held the most; "+
		"shorten its windows, give its keys a bound, or raise limits.memory", over.Budget)
	for _, h := range over.Instances {
		if q := e.byName[h.Query]; q != nil && int(h.Instance) < q.Limit() && q.isRunning(h.Instance) {
			q.explain(h.Instance, reason)
			e.retire(q, h.Instance, q.compiled.Root(h.Instance).Clock.At+1, Failed)
		}
	}
	e.graph.Settle()
	e.graph.Shrink(&e.eviction)
}
