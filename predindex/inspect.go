package predindex

import "github.com/eddyq/eddyq/queries/plan"

// A Form is a kind of term, as it is told to people.
type Form uint8

// The forms. An anchor can use those up to Sieved.
const (
	Equality Form = iota
	Range
	Set
	Prefix
	Sieved
	Unsieved
	Exclusion // <> or NOT IN
	Residual
	Guard // it reads no tuple
)

var forms = [...]Form{
	equal: Equality, atLeast: Range, atMost: Range, between: Range, except: Exclusion, inSet: Set, notInSet: Exclusion,
	prefix: Prefix, sieved: Sieved, unsieved: Unsieved, residual: Residual, guard: Guard,
}

// CanAnchor reports whether an anchor can use terms of this form.
func (f Form) CanAnchor() bool { return f <= Sieved }

// A Test describes a term without its constants.
type Test struct {
	Form    Form
	Tester  int32 // tells apart the testers of one index
	Subject *plan.Expr
	Pads    int // the outer item whose ON it belongs to, or 0
}

// A Part shows some slots that have one shape, and were filed together. It is valid until the index next routes or changes.
type Part struct {
	part
	index    *Index
	tier, at int
}

// Parts yields all that has been filed, the slots of removed members included.
func (x *Index) Parts(yield func(Part) bool) {
	for t, tier := range x.tiers {
		for at, p := range tier.parts {
			if !yield(Part{p, x, t, at}) {
				return
			}
		}
	}
}

// Slots returns the slots, which the caller must not change.
func (p Part) Slots() []Slot { return p.shape.slots[p.from:p.to] }

// Tests appends the tests of the part's shape.
func (p Part) Tests(tests []Test) []Test {
	for _, t := range p.shape.tests {
		s := t.tester.about()
		tests = append(tests, Test{forms[t.kind], s.id, s.written, int(t.pads)})
	}
	return tests
}

// An AnchorID tells apart the anchors of one index. Those of different tiers that have the same keys count as one.
type AnchorID struct {
	Start int // the item at which its tuples begin
	key   anchorKey
}

// An Anchor says by which of a part's tests its slots are found.
type Anchor struct {
	AnchorID
	Keys, Ranges []int
}

// Anchors appends an anchor for each item at which tuples begin.
func (p Part) Anchors(anchors []Anchor) []Anchor {
	for start, l := range p.index.layouts {
		if l == nil {
			continue
		}
		f := &l.segments[p.tier].filings[p.at]
		ranges := f.ranges[:]
		for len(ranges) > 0 && ranges[len(ranges)-1] == none {
			ranges = ranges[:len(ranges)-1]
		}
		anchors = append(anchors, Anchor{AnchorID{start, l.anchorKey(p.shape, f)}, f.keys, ranges})
	}
	return anchors
}

// A Term is a test with its constants.
type Term struct {
	Test
	Whole *plan.Expr // nil for a range of strings, which only narrows down a residual
}

// Terms returns the terms of one of the part's slots.
func (p Part) Terms(slot int) (terms []Term) {
	for i, t := range p.Tests(nil) {
		terms = append(terms, Term{t, p.shape.tests[i].recite(p.shape.bound(p.from+slot, i))})
	}
	return terms
}

// Split returns the conjunctions that a WHERE would be filed as. Their terms have no testers.
func Split(where *plan.Expr) (conjunctions [][]Term) {
	for _, c := range split(where, nil) {
		var terms []Term
		for _, t := range c {
			if t.kind == guard {
				t.whole = t.subject
			}
			terms = append(terms, Term{Test{Form: forms[t.kind], Subject: t.subject}, t.whole})
		}
		conjunctions = append(conjunctions, terms)
	}
	return conjunctions
}
