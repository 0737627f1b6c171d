package predindex

import (
	"cmp"
	"math"
	"slices"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/lineage"
)

const (
	maxKeys = 4   // in a composite anchor
	weak    = 0.7 // a second range that passes this much is not worth testing at every node
	none    = -1
)

// A filing says which tests of a shape make its anchor.
type filing struct {
	keys   []int   // equalities to hash on, or one pattern
	ranges [2]int  // for the tree, the more selective first; none where there is none
	aspect float64 // how many times more often the tree cuts the first range than the second
	needs  lineage.Sources
	label  string // of the anchor, once that is built
}

func (f *filing) equals(other *filing) bool {
	return slices.Equal(f.keys, other.keys) && f.ranges == other.ranges
}

// cuts returns the number of slabs into which the tree cuts the first range, for some number of leaves.
// Leaves are hit least often when their sides are in proportion to the ranges that they hold.
func (f *filing) cuts(leaves float64) float64 {
	if f.ranges[1] == none {
		return leaves
	}
	return min(max(math.Sqrt(leaves*f.aspect), 1), leaves)
}

// candidates estimates how many of n slots a tuple must be tested against, given each test's selectivity.
func (f *filing) candidates(n int, selectivity []float64) float64 {
	bucket := float64(n)
	for _, t := range f.keys {
		bucket *= selectivity[t]
	}
	if f.ranges[0] == none {
		return bucket
	}
	leaves := max(bucket/leafSize, 1)
	cuts := f.cuts(leaves)
	share := min(selectivity[f.ranges[0]]+1/cuts, 1)
	if f.ranges[1] != none {
		share *= min(selectivity[f.ranges[1]]+cuts/leaves, 1)
	}
	return bucket * share
}

// prior returns the selectivity that a kind of test is taken to have until a sample tells otherwise.
func prior(k kind) float64 {
	switch k {
	case equal:
		return 0.01
	case inSet, prefix, sieved:
		return 0.03
	case between:
		return 0.1
	}
	return 0.4
}

// file chooses the anchor of n slots of a shape, as the policy would.
func (l *layout) file(s *shape, n int, selectivity []float64) filing {
	x, own := l.index, lineage.Only(l.start)
	switch x.config.Eddy.Policy() {
	case eddy.Static, eddy.Lottery:
		f := fileAs(s, n, usable(s, own, nil), selectivity)
		f.aspect = 1
		return f
	case eddy.Random:
		random, reach := x.config.Eddy.Random(), own
		if random.IntN(2) == 0 {
			reach = l.reach()
		}
		tests := usable(s, reach, nil)
		random.Shuffle(len(tests), func(i, j int) { tests[i], tests[j] = tests[j], tests[i] })
		return fileAs(s, n<<random.IntN(20), tests[:random.IntN(len(tests)+1)], selectivity)
	case eddy.Adaptive:
	}
	f := l.best(s, n, selectivity)
	f.keys = slices.Clone(f.keys)
	return f
}

// best returns the filing that leaves the fewest candidates. Its keys are valid until the next call.
func (l *layout) best(s *shape, n int, selectivity []float64) filing {
	within := func(reach lineage.Sources, scratch *[]int) filing {
		tests := usable(s, reach, *scratch)
		*scratch = tests
		slices.SortStableFunc(tests, func(a, b int) int { return cmp.Compare(selectivity[a], selectivity[b]) })
		return fileAs(s, n, tests, selectivity)
	}
	f := within(lineage.Only(l.start), &l.tests[0])
	// An anchor on other items makes every tuple probe first. That costs nothing extra if nearly all would have anyway.
	if left := f.candidates(n, selectivity); left > 4*leafSize && len(l.index.config.Items) > 1 {
		if joined := within(l.reach(), &l.tests[1]); 8*joined.candidates(n, selectivity) < left {
			return joined
		}
	}
	return f
}

// reach returns the items that an anchor may look at. A LEFT JOIN needs lineage, so it must follow the anchor.
func (l *layout) reach() lineage.Sources {
	items := l.index.config.Items
	if slices.ContainsFunc(items, func(item Item) bool { return item.Outer }) {
		return lineage.Only(l.start)
	}
	return lineage.Only(len(items)) - 1
}

// usable returns the tests that an anchor over some items could use, as written. An anchor computes its
// subjects for every tuple, so a costly one has to serve many slots.
func usable(s *shape, reach lineage.Sources, tests []int) []int {
	tests = slices.Grow(tests[:0], len(s.tests))
	for i, t := range s.tests {
		if about := t.tester.about(); (t.kind.isRange() || t.kind.isPattern()) && reach.Covers(about.needs) &&
			about.program.Cost() < cheap+2*float64(about.slots) {
			tests = append(tests, i)
		}
	}
	return tests
}

// fileAs makes an anchor from the first of some tests that suit each part of it. Its keys overwrite the tests.
func fileAs(s *shape, n int, tests []int, selectivity []float64) filing {
	f := filing{keys: tests[:0], ranges: [2]int{none, none}, aspect: 1}
	bucket := float64(n)
	for _, t := range tests {
		// Each distinct set of keys costs every tuple a lookup, so a key is added only to a crowded bucket.
		first, kind := len(f.keys) == 0, s.tests[t].kind
		switch {
		case first && (kind == equal || kind.isPattern()),
			!first && kind == equal && s.tests[f.keys[0]].kind == equal && len(f.keys) < maxKeys && bucket > 2:
			f.keys, bucket = append(f.keys, t), bucket*selectivity[t]
		case kind.isRange() && f.ranges[0] == none:
			f.ranges[0] = t
		case kind.isRange() && f.ranges[1] == none && selectivity[t] < weak:
			f.ranges[1], f.aspect = t, selectivity[t]/selectivity[f.ranges[0]]
		default:
			continue
		}
		f.needs |= s.tests[t].tester.about().needs
	}
	slices.SortFunc(f.keys, func(a, b int) int { return cmp.Compare(s.tests[a].tester.about().id, s.tests[b].tester.about().id) })
	return f
}
