package predindex

import (
	"encoding/binary"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/internal/keys"
	"github.com/eddyq/eddyq/internal/stats"
	"github.com/eddyq/eddyq/lineage"
	"github.com/eddyq/eddyq/queries/plan"
)

// maxShared caps the expressions that are indexed like columns. Queries that each compare an expression of
// their own gain nothing from it, and are better off sharing a residual with the constants pulled out.
const maxShared = 256

// A shape holds the conjunctions that differ only in their constants, in flat arrays.
type shape struct {
	tests  []test
	slots  []Slot
	bounds []bound // for each slot, one for each test
	filed  int     // the slots before this one are in a tier
	part   int     // its place in the list of parts being merged
}

// A test is a term without its constants. Two tests share a grouped filter if they have the same role.
type test struct {
	role
	kind kind
}

type role struct {
	tester tester
	repeat uint16 // tells apart a conjunction's terms on one tester
	pads   uint8  // the outer item whose ON the term belongs to, or 0
}

func (s *shape) bound(slot, test int) bound { return s.bounds[slot*len(s.tests)+test] }

func (s *shape) isIndexable() bool {
	return slices.ContainsFunc(s.tests, func(t test) bool { return t.kind.isRange() || t.kind.isPattern() })
}

// place appends a slot, whose bounds are the last of the shape's. Only its constants tell whether a formula can be sieved,
// so a slot with one that cannot goes to a shape that is never anchored on it.
func (x *Index) place(s *shape, slot Slot) {
	first := len(s.slots) * len(s.tests)
	var tests []test
	for i, t := range s.tests {
		if t.kind == sieved && !t.canSieve(s.bounds[first+i]) {
			if tests == nil {
				tests = slices.Clone(s.tests)
			}
			tests[i].kind = unsieved
		}
	}
	if from := s; tests != nil {
		if s = x.shapeOf(tests); s.filed == len(s.slots) {
			x.unfiled = append(x.unfiled, s)
		}
		s.bounds, from.bounds = append(s.bounds, from.bounds[first:]...), from.bounds[:first]
	}
	s.slots = append(s.slots, slot)
}

// resolve finds a tester for each term of c, and drops the terms that turn out to be of no use.
func (x *Index) resolve(c conjunction, pads uint8, terms []term, tests []test) ([]term, []test) {
	for _, t := range c {
		var found tester
		if t.kind != residual {
			if found = x.sharedTester(&t); found == nil {
				if t.whole == nil {
					continue
				}
				t = residualTerm(t.whole)
			}
		}
		if found == nil {
			found = x.predicate(&t)
		}
		r := role{tester: found, pads: pads}
		for _, other := range tests {
			if other.tester == found {
				r.repeat++
			}
		}
		terms, tests = append(terms, t), append(tests, test{r, t.kind})
	}
	return terms, tests
}

// sharedTester returns the attribute or matcher for a term, or nil if there are too many.
func (x *Index) sharedTester(t *term) tester {
	typ, class := t.subject.Type, byte(t.kind)+byte(heads)
	switch {
	case t.kind > except:
	case !typ.HasBytes():
		class = byte(words)
	case t.kind == equal || t.kind == except:
		class = byte(numbered)
	default:
		class = byte(heads)
	}
	key := t.subject.AppendKey(append(x.space.key[:0], class))
	x.space.key = key
	if found := x.testers[string(key)]; found != nil || t.subject.Op != plan.Column && x.shared >= maxShared {
		return found
	}
	x.shared++
	var made tester
	switch s := x.newSubject(t.subject, stats.Filter); {
	case t.kind == prefix:
		made = newMatcher(s, newPrefixes())
	case t.kind == sieved:
		made = newMatcher(s, &formulas{bytes: &x.formulaBytes})
	case t.kind > except:
		made = newMatcher(s, &sets{typ: typ, negated: t.kind == notInSet, holders: map[string][]int32{}})
	default:
		made = &attribute{subject: s, typ: typ, domain: domain(class), constants: keys.NewShared(typ), loaded: make([]keyed, x.space.workers())}
	}
	x.testers[string(key)] = made
	return made
}

// predicate returns the tester for a residual term, and leaves the term's constants in it.
func (x *Index) predicate(t *term) tester {
	shaped := t.subject.Shape(&t.constants)
	key := shaped.AppendKey(append(x.space.key[:0], 0xff))
	x.space.key = key
	if x.testers[string(key)] == nil {
		types := make([]column.Type, len(t.constants))
		for i, c := range t.constants {
			types[i] = c.Type
		}
		x.testers[string(key)] = &predicate{subject: x.newSubject(shaped, stats.Residual), constants: keys.NewShared(types...)}
	}
	return x.testers[string(key)]
}

func (x *Index) newSubject(e *plan.Expr, kind stats.Kind) subject {
	x.subjects++
	return subject{
		id: x.subjects, label: x.config.Label(e), kind: kind,
		needs: lineage.Sources(e.Items()), written: e, program: expr.Compile(e), space: x.space,
	}
}

// shapeOf returns the shape with the given tests.
func (x *Index) shapeOf(tests []test) *shape {
	key := x.space.key[:0]
	for _, t := range tests {
		key = append(binary.AppendUvarint(key, uint64(t.tester.about().id)), byte(t.kind), t.pads)
	}
	x.space.key = key
	s := x.byTests[string(key)]
	if s == nil {
		s = &shape{tests: slices.Clone(tests)}
		x.byTests[string(key)], x.shapes = s, append(x.shapes, s)
	}
	return s
}
