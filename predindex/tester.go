package predindex

import (
	"math/bits"
	"slices"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/internal/stats"
	"github.com/eddyq/eddyq/lineage"
	"github.com/eddyq/eddyq/queries/plan"
)

// Estimates in nanoseconds.
const (
	entryCost  = 3   // passing one entry of lineage on
	testCost   = 1.5 // testing one slot's bound
	lookupCost = 8   // one hash lookup
)

// A tester decides one sort of term on one subject, for every query that has such a term.
type tester interface {
	about() *subject
	// bind turns row i of a term's constants into a bound. It returns false if the term can never hold.
	bind(t *term, constants []column.Vector, i int) (bound, bool)
	// release gives up what bind took.
	release(k kind, b bound)
	// filter appends to out the entries of live, less the slots whose term does not hold. It takes all of live.
	filter(in *eddy.Tuples, live []lineage.Entry, s *strips, out *eddy.Output) eddy.Work
}

// A subject is the expression that a tester evaluates.
type subject struct {
	id      int32
	label   string
	kind    stats.Kind
	needs   lineage.Sources
	written *plan.Expr
	program *expr.Program
	slots   int // that have a term on it
	space   *Workspace
}

func (s *subject) about() *subject { return s }

// strips holds the bounds of one grouped filter, page by page.
type strips struct {
	masks  []uint64 // the slots of each page that have a term here
	starts []int32  // where each page's bounds begin
	bounds []bound
}

// add gives the slot its bound. Slots come in ascending order.
func (s *strips) add(slot int, b bound) {
	s.cover(slot/lineage.PageSize + 1)
	s.masks[slot/lineage.PageSize] |= 1 << (slot % lineage.PageSize)
	s.bounds = append(s.bounds, b)
}

func (s *strips) cover(pages int) {
	for len(s.masks) < pages {
		s.masks, s.starts = append(s.masks, 0), append(s.starts, int32(len(s.bounds)))
	}
}

// at returns the bound of the lowest slot in a word of a page.
func (s *strips) at(page int32, word uint64) bound {
	return s.bounds[int(s.starts[page])+bits.OnesCount64(s.masks[page]&(word&-word-1))]
}

// concerned lists the entries that have a slot with a term here, and fetches the first bound of each.
// Neither loop has a branch to mispredict, so the misses of the cache overlap.
func (s *strips) concerned(w *worker, live []lineage.Entry) []int32 {
	listed, n := slices.Grow(w.listed[:0], len(live))[:len(live)], 0
	for i, e := range live {
		if listed[n] = int32(i); e.Word&s.masks[e.Page] != 0 {
			n++
		}
	}
	var sum uint64
	for _, i := range listed[:n] {
		sum += s.at(live[i].Page, live[i].Word&s.masks[live[i].Page]).low
	}
	w.listed, w.fetched = listed[:n], sum
	return w.listed
}

// A groupedFilter is the module that applies a tester to the pages under one anchor.
type groupedFilter struct {
	tester tester
	strips strips
}

func (f *groupedFilter) Name() (string, stats.Kind) {
	return f.tester.about().label, f.tester.about().kind
}

func (f *groupedFilter) Ready(have lineage.Sources) bool { return have.Covers(f.tester.about().needs) }

func (f *groupedFilter) Visit(in *eddy.Tuples, live []lineage.Entry, out *eddy.Output) eddy.Work {
	return f.tester.filter(in, live, &f.strips, out)
}
