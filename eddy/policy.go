package eddy

import (
	"fmt"
	"slices"

	"github.com/eddyq/eddyq/lineage"
)

// A Policy decides which module a batch visits next. It changes the cost, and never a result.
type Policy uint8

// The policies.
const (
	Adaptive Policy = iota // samples the alternatives, and follows the cheapest order; also moves anchors
	Lottery                // the original eddy's: modules that drop more tuples win more draws
	Static                 // as the queries were written
	Random                 // any legal order, and anchors that wander; for tests
)

var policyNames = []string{"adaptive", "lottery", "static", "random"}

// String returns the policy's name.
func (p Policy) String() string { return policyNames[p] }

// ParsePolicy returns the policy with the given name.
func ParsePolicy(name string) (Policy, error) {
	i := slices.Index(policyNames, name)
	if i < 0 {
		return 0, fmt.Errorf("unknown policy %q; use adaptive, lottery, static or random", name)
	}
	return Policy(i), nil
}

// choose returns the module that a batch with the current done bits visits next.
func (e *Eddy) choose(have lineage.Sources, mask *lineage.Mask) int {
	if e.flow.eligible(anchor, have, &e.done, mask) {
		return anchor
	}
	if e.policy == Adaptive || e.policy == Static {
		return e.flow.follow(have, &e.done, mask)
	}
	// One pass draws a winner: each module replaces the last with its share of the tickets seen so far.
	winner, total := -1, 0.0
	for _, module := range e.flow.order {
		if !e.flow.eligible(module, have, &e.done, mask) {
			continue
		}
		tickets := 1.0
		if e.policy == Lottery {
			tickets += max(e.flow.stations[module].tickets, 0)
		}
		if total += tickets; e.random.Float64()*total <= tickets {
			winner = module
		}
	}
	return winner
}

// follow returns the first module of the route that a batch can visit.
func (f *Flow) follow(have lineage.Sources, done, mask *lineage.Mask) int {
	for _, module := range f.order {
		if f.eligible(module, have, done, mask) {
			return module
		}
	}
	panic("eddy: a batch is incomplete, but no module is ready for it")
}
