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
	budget := e.options.Limits.Memory
	if budget == 0 || e.unweighed < weighEvery {
		return
	}
	e.unweighed = 0
	if e.graph.Memory() <= budget {
		return
	}
	// Rows that have left their windows, and spare capacity, go first.
	e.graph.Shrink(&e.eviction)
	// Aiming below the budget keeps this from happening again with the next rows.
	excess := e.graph.Memory() - budget*3/4
	if excess <= 0 {
		return
	}
	reason := fmt.Sprintf("all queries' state passed the memory budget of %d bytes, and it held the most; "+
		"shorten its windows, give its keys a bound, or raise limits.memory", budget)
	depends := e.graph.Dependents(e.graph.Largest(excess))
	e.eachRunning(func(q *Query, instance int32, root *compile.Node) {
		if root.Clock != nil && depends(q.compiled, instance) {
			q.explain(instance, reason)
			e.retire(q, instance, root.Clock.At+1, Failed)
		}
	})
	e.graph.Settle()
	e.graph.Shrink(&e.eviction)
}
