package predindex

import (
	"github.com/bits-and-blooms/bitset"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/internal/multi"
	"github.com/eddyq/eddyq/queries/plan"
)

const (
	fewArms   = 4   // so many plain searches take less than a sieve would
	sieveFee  = 80  // nanoseconds to build a sieve, for each byte of its formulas
	sieveToll = 200 // nanoseconds for one more pass over a typical text
)

// formulas are the patterns of LIKE, ILIKE, contains, ends_with, regexp_like and in_cidr.
//
// They share no structure that an addition would change. Each anchor builds a sieve for the formulas under it, so a new
// rule costs what its small tier does, and a formula whose slots are filed elsewhere never becomes a candidate.
type formulas struct {
	needless bitset.BitSet // those that no sieve could rule out
	bytes    *int          // the index's total
}

func (*formulas) encode(pattern []byte, t *term, constants []column.Vector, i int) ([]byte, bool) {
	pattern, _ = appendFormula(pattern, t.whole, constants, i)
	return pattern, true
}

func (s *formulas) add(id int32, pattern []byte) {
	s.needless.SetTo(uint(id), formula(pattern).need().IsNothing())
	*s.bytes += len(pattern)
}

func (s *formulas) remove(_ int32, pattern []byte) { *s.bytes -= len(pattern) }

func (*formulas) test(_ int32, pattern []byte, values *column.Vector, i int, w *worker) (bool, float64) {
	v := evaluation{text: values.Text(i), isNull: values.IsNull(i), scratch: &w.scratch}
	holds := v.of(pattern) == yes
	return holds, v.cost
}

// canSieve reports whether the formula of a term that is sieved as written can be so with its constants.
func (t test) canSieve(b bound) bool {
	return !t.tester.(*matcher).patterns.(*formulas).needless.Test(uint(b.low))
}

// A formulaFinder tests the candidates that its sieve names. The arms of an OR are candidates on their own,
// so a list of a thousand indicators costs one test when one of them turns up.
type formulaFinder struct {
	arms  []arm        // those of a formula are adjacent
	sieve *multi.Sieve // nil if all are candidates
	all   []int32
}

type arm struct {
	formula formula
	id      int32
}

func (*formulas) finder(ids []uint64, pattern func(int32) []byte) finder {
	size := 0
	for _, id := range ids {
		size += len(pattern(int32(id)))
	}
	// The matcher's own copies move when it deletes others.
	f, copies := new(formulaFinder), make(formula, 0, size)
	for _, id := range ids {
		from := len(copies)
		copies = append(copies, pattern(int32(id))...)
		f.addArms(copies[from:], int32(id))
	}
	for i, a := range f.arms[:min(len(f.arms), fewArms)] {
		if op := a.formula.op(); expr.TestsText(op) && op != plan.RegexpLike {
			f.all = append(f.all, int32(i))
		}
	}
	if len(f.all) < len(f.arms) {
		needs := make([]multi.Need, len(f.arms))
		for i, a := range f.arms {
			needs[i] = a.formula.need()
		}
		f.sieve = multi.New(needs)
	}
	return f
}

func (f *formulaFinder) addArms(of formula, id int32) {
	if of.op() != plan.Or {
		f.arms = append(f.arms, arm{of, id})
		return
	}
	for arg := range of.args {
		f.addArms(arg, id)
	}
}

func (f *formulaFinder) match(ids []int32, values *column.Vector, i int, w *worker) ([]int32, eddy.Work) {
	v, candidates, last, tests := evaluation{text: values.Text(i), scratch: &w.scratch}, f.all, int32(none), 0
	if f.sieve != nil {
		candidates, v.cost = f.sieve.Candidates(v.text, expr.ParseAddress, &w.sieve), f.sieve.Cost(len(v.text))
	}
	for _, c := range candidates {
		if a := &f.arms[c]; a.id != last {
			if tests++; v.of(a.formula) == yes {
				ids, last = append(ids, a.id), a.id
			}
		}
	}
	return ids, eddy.Work{Tests: tests, Cost: v.cost}
}
