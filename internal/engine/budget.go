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
		Shed(Overdrawn(e), e)
	}
}

// An Overdraft lists the instances that must fail for all the state to fit its budget.
type Overdraft struct {
	Budget    int
	Instances []Holder
}

// A Holder is an instance of a query.
type Holder struct {
	Engine   int // among those that share the budget
	Query    string
	Instance int32
}

// Overdrawn returns the largest consumers of memory, if the state of some engines has outgrown the budget that they
// share. It looks only if enough rows have come since it last did, and changes no result.
func Overdrawn(engines ...*Engine) Overdraft {
	over, unweighed := Overdraft{Budget: engines[0].options.Limits.Memory}, 0
	for _, e := range engines {
		unweighed += e.unweighed
	}
	if over.Budget == 0 || unweighed < weighEvery {
		return over
	}
	used := 0
	for _, e := range engines {
		e.unweighed, used = 0, used+e.graph.Memory()
	}
	if used <= over.Budget {
		return over
	}
	// Aiming below the budget keeps this from happening again with the next rows.
	excess, graphs := -over.Budget*3/4, []*compile.Graph(nil)
	for _, e := range engines {
		// Rows that have left their windows, and spare capacity, go first.
		e.graph.Shrink(&e.eviction)
		excess, graphs = excess+e.graph.Memory(), append(graphs, e.graph)
	}
	if excess > 0 {
		largest := compile.Largest(excess, graphs...)
		for i, e := range engines {
			over.Instances = append(over.Instances, e.dependents(i, largest)...)
		}
	}
	return over
}

func (e *Engine) dependents(engine int, of []compile.Consumer) (holders []Holder) {
	depends := e.graph.Dependents(of)
	e.eachRunning(func(q *Query, instance int32, root *compile.Node) {
		if root.Clock != nil && depends(q.compiled, instance) {
			holders = append(holders, Holder{engine, q.Name, instance})
		}
	})
	return holders
}

// Shed fails the instances that [Overdrawn] has just named in the same engines.
func Shed(over Overdraft, engines ...*Engine) {
	if len(over.Instances) == 0 {
		return
	}
	reason := fmt.Sprintf("all queries' state passed the memory budget of %d bytes, and it held the most; "+
		"shorten its windows, give its keys a bound, or raise limits.memory", over.Budget)
	for i, e := range engines {
		for _, h := range over.Instances {
			if q := e.byName[h.Query]; h.Engine == i && q != nil && int(h.Instance) < q.Limit() && q.isRunning(h.Instance) {
				q.explain(h.Instance, reason)
				e.retire(q, h.Instance, q.compiled.Root(h.Instance).Clock.At+1, Failed)
			}
		}
		e.graph.Settle()
		e.graph.Shrink(&e.eviction)
	}
}
