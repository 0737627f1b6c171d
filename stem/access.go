package stem

import (
	"math"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/lineage"
	"github.com/eddyq/eddyq/queries/plan"
)

// A Link is a join condition as one item's probe sees it: Stored Op Given. Both sides have one type.
// A probe enforces its equalities. It may use the other links to skip rows, and leaves testing them to the filters.
type Link struct {
	Stored *plan.Expr // over the probed item, written as item 0
	Op     plan.Op
	Given  *plan.Expr // over other items
}

// An access is the way that tuples with certain sources probe an item.
type access struct {
	sources lineage.Sources
	index   *index
	key     []*expr.Program

	// A key within one of the window's queues: a row that has left has no older row that has not.
	oneQueue bool

	ordered *ordered
	bounds  []bound
	found   float64 // the rows that a search of it has lately looked at
}

// longChain is the number of rows from which a search of an ordered index can beat a walk along a chain.
const longChain = 64

// prefersOrder reports whether to search the ordered index, and not walk along so many rows. A search also meets
// the rows that are out of sight, and a wide range saves nothing. So experience decides, and slowly fades.
func (a *access) prefersOrder(walk float64) bool {
	if walk <= longChain {
		return false
	}
	a.found *= 0.999
	return 2*a.found < walk
}

type bound struct {
	upper bool
	value *expr.Program
}

func boundOf(l Link) bound {
	return bound{l.Op == plan.Less || l.Op == plan.LessEqual, expr.Compile(l.Given)}
}

// access returns the way to probe that uses every link whose given side the sources cover.
func (p *Probe) access(sources lineage.Sources) *access {
	for _, a := range p.accesses {
		if a.sources == sources {
			return a
		}
	}
	a := &access{sources: sources}
	var key []*plan.Expr
	var ranges []Link
	for _, l := range p.Links {
		switch {
		case !sources.Covers(lineage.Sources(l.Given.Items())):
		case l.Op == plan.Equal:
			key, a.key = append(key, l.Stored), append(a.key, expr.Compile(l.Given))
		case l.Stored.Type <= column.String:
			ranges = append(ranges, l)
		}
	}
	a.index = p.Reader.index(key)
	a.oneQueue = p.Reader.view.spec.InQueues() && !slices.ContainsFunc(p.Reader.view.spec.Key, func(c int) bool {
		return !slices.ContainsFunc(key, func(e *plan.Expr) bool { return e.Op == plan.Column && e.Index == c })
	})
	if ranges = tightest(ranges); len(ranges) > 0 {
		a.ordered = a.index.orderedBy(ranges[0].Stored)
		for _, l := range ranges {
			a.bounds = append(a.bounds, boundOf(l))
		}
	}
	p.accesses = append(p.accesses, a)
	return a
}

// tightest returns the links on whichever stored expression has the most.
func tightest(links []Link) []Link {
	var best []Link
	for _, l := range links {
		name := string(l.Stored.AppendKey(nil))
		same := slices.DeleteFunc(slices.Clone(links), func(m Link) bool { return string(m.Stored.AppendKey(nil)) != name })
		if len(same) > len(best) {
			best = same
		}
	}
	return best
}

// limits returns the range that some bounds allow tuple i, given their values. It is empty if one is NULL.
func limits(bounds []bound, values []*column.Vector, i int) (low, high int64) {
	low, high = math.MinInt64, math.MaxInt64
	for b, v := range values {
		switch key := v.Rank(i); {
		case v.IsNull(i):
			return 1, 0
		case bounds[b].upper:
			high = min(high, key)
		default:
			low = max(low, key)
		}
	}
	return low, high
}
