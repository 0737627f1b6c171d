// Package predindex holds the grouped filters: the predicates of very many queries, arranged so that a tuple
// finds those that it satisfies without looking at the rest. It is not a supported API.
//
// A query's condition is split into conjunctions, each of which takes a slot. Conjunctions that differ only in
// their constants have one shape. Each shape is filed under an anchor: a hash on its equalities or a matcher
// of its patterns, and below that a tree over its two most selective ranges. The anchor gives a tuple its
// lineage, and grouped filters then clear the slots that fail, one attribute at a time.
//
// What is filed never changes. New slots form a small tier of their own, tiers merge as they grow, and removed
// slots are masked until enough have gathered. So every tier is searched by the same flat kernels.
package predindex

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/queries/plan"
)

// A Slot is a conjunction's owner. The index sets Member, and hands the rest back with each match.
type Slot struct {
	Member          uint32
	Query, Instance uint32
	Projection      uint32
	Constants       int32
}

// An Item is a FROM item, as far as the index needs to know it.
type Item struct {
	Label  string
	Starts bool          // whether tuples begin here
	Probe  eddy.Module   // nil if tuples never join it
	Outer  bool          // whether Probe is that of a LEFT JOIN
	Rows   *column.Batch // stored rows to take samples from, or nil
}

// Config describes the FROM that all the queries of an index have.
type Config struct {
	Items     []Item
	Label     func(*plan.Expr) string // names a module
	Feeds     func(Slot) bool         // whether a slot gives rows to an operator, and so has no query of its own; may be nil
	Eddy      *eddy.Eddy
	Workspace *Workspace
}

// A Condition is what one query, or one template, asks of a tuple.
type Condition struct {
	Where *plan.Expr   // nil is true
	On    []*plan.Expr // by item: what an outer item's probe does not enforce itself
}

// An Index holds the conditions of its members, which are queries over one FROM.
type Index struct {
	config Config
	space  *Workspace

	testers  map[string]tester
	subjects int32 // made so far
	shared   int   // attributes and matchers
	shapes   []*shape
	byTests  map[string]*shape
	terms    [8]term // room for those of one Add

	formulaBytes int // in all the matchers

	members   bitset.BitSet // the numbers in use, or waiting for a purge
	nextFree  uint
	removed   bitset.BitSet
	newcomers bitset.BitSet
	live      int // members
	dead      int

	unfiled  []*shape
	tiers    []*tier
	oldTiers int       // the tiers before this one hold no newcomer
	layouts  []*layout // by item; nil where no tuple begins
	upkeep   float64   // nanoseconds lost to extra tiers since the last purge
}

// New returns an empty index.
func New(config Config) *Index {
	x := &Index{config: config, space: config.Workspace, testers: map[string]tester{}, byTests: map[string]*shape{}}
	x.layouts = make([]*layout, len(config.Items))
	for i, item := range config.Items {
		if item.Starts {
			x.layouts[i] = &layout{index: x, start: i}
		}
	}
	return x
}

// Members returns the number of members.
func (x *Index) Members() int { return x.live }

// Add makes a member of each slot, with the condition and the matching row of params. It sets each slot's Member.
func (x *Index) Add(condition Condition, params *column.Batch, slots []Slot) {
	for i := range slots {
		member, found := x.members.NextClear(x.nextFree)
		if !found {
			member = max(x.members.Len(), x.nextFree)
		}
		x.members.Set(member)
		x.newcomers.Set(member)
		slots[i].Member, x.nextFree = uint32(member), member+1
	}
	x.live += len(slots)
	for _, c := range split(condition.Where, x.terms[:0]) {
		var guards []*plan.Expr
		c = slices.DeleteFunc(c, func(t term) bool {
			if t.kind == guard {
				guards = append(guards, t.subject)
			}
			return t.kind == guard
		})
		terms, tests := x.resolve(c, 0, c[:0], make([]test, 0, len(x.terms)))
		for item, on := range condition.On {
			if on != nil {
				terms, tests = x.resolve(conjunction{residualTerm(on)}, uint8(item), terms, tests)
			}
		}
		s := x.shapeOf(tests)
		if s.filed == len(s.slots) {
			x.unfiled = append(x.unfiled, s)
		}
		s.slots, s.bounds = slices.Grow(s.slots, len(slots)), slices.Grow(s.bounds, len(slots)*len(tests))
		const step = 4096
		for from := 0; from < len(slots); from += step {
			x.bind(s, terms, plan.Conjoin(guards), column.Selection{Batch: params, From: from}, slots[from:min(from+step, len(slots))])
		}
	}
	// These would keep the plan and the parameters alive.
	clear(x.terms[:])
	clear(x.space.columns[:cap(x.space.columns)])
	x.space.input = expr.Input{}
}

// bind appends to a shape those of the slots whose constants can be satisfied.
func (x *Index) bind(s *shape, terms []term, guard *plan.Expr, params column.Selection, slots []Slot) {
	w := x.space
	defer w.scratch.Release(w.scratch.Mark())
	w.input = expr.Input{Len: len(slots), Params: params}
	w.columns = w.columns[:0]
	for _, t := range terms {
		for _, c := range t.constants {
			w.columns = append(w.columns, *expr.EvalOnce(c, &w.input, &w.scratch))
		}
	}
	var allowed *column.Vector
	if guard != nil {
		allowed = expr.Compile(guard).Eval(&w.input, &w.scratch)
	}
	for i, slot := range slots {
		if allowed != nil && allowed.Words[i] == 0 {
			continue
		}
		first, constants, possible := len(s.bounds), w.columns, true
		for t := 0; t < len(terms) && possible; t++ {
			var b bound
			n := len(terms[t].constants)
			if b, possible = s.tests[t].tester.bind(&terms[t], constants[:n], i); possible {
				s.bounds, constants = append(s.bounds, b), constants[n:]
				s.tests[t].tester.about().slots++
			}
		}
		if possible {
			x.place(s, slot)
		} else {
			s.release(s.bounds[first:])
			s.bounds = s.bounds[:first]
		}
	}
}

// release gives up the bounds of one slot, or the first few of them.
func (s *shape) release(bounds []bound) {
	for t, b := range bounds {
		s.tests[t].tester.release(s.tests[t].kind, b)
		s.tests[t].tester.about().slots--
	}
}

// Remove takes a member away. It gets no more matches.
func (x *Index) Remove(member uint32) {
	x.removed.Set(uint(member))
	x.live--
	x.dead++
}

// Unindexed returns the number of members that have a conjunction which every tuple must visit.
func (x *Index) Unindexed() int {
	var found bitset.BitSet
	for _, s := range x.shapes {
		if !s.isIndexable() {
			for _, slot := range s.slots {
				found.Set(uint(slot.Member))
			}
		}
	}
	return int(found.DifferenceCardinality(&x.removed))
}

// Close takes the index's modules out of the eddy.
func (x *Index) Close() { x.replaceTiers(0, nil) }
