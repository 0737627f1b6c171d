package predindex

import (
	"math"
	"math/bits"
	"slices"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/keys"
	"github.com/eddyq/eddyq/lineage"
	"github.com/eddyq/eddyq/queries/plan"
)

// domain is how an attribute turns a value into a key.
type domain uint8

const (
	words    domain = iota // a value without bytes, in its order
	numbered               // any other value, by its number among the constants: for = and <>
	heads                  // a string's first 8 bytes, in order: for ranges
)

// cheap is the cost per tuple, in nanoseconds, below which an attribute is computed without a second thought.
const cheap = 10

// An attribute is the tester for comparisons. It turns a column or a shared expression into one key for each tuple,
// once for all the anchors and grouped filters that look at it.
type attribute struct {
	subject
	typ       column.Type
	domain    domain
	constants keys.Shared // if numbered

	// The keys of the last batch. They are complete if of is set.
	keys    []uint64
	nulls   []bool // empty if there are none
	of      *eddy.Tuples
	version uint64
}

func (a *attribute) bind(t *term, constants []column.Vector, i int) (bound, bool) {
	low, high := int64(math.MinInt64), int64(math.MaxInt64)
	for c, op := range t.ops {
		if constants[c].IsNull(i) {
			return bound{}, false
		}
		var p point
		switch a.domain {
		case words:
			p = locate(a.typ, &constants[c], i)
		case numbered:
			id, _ := a.constants.Acquire(constants, i)
			p, a.of = point{floor: int64(id), exact: true}, nil
		case heads:
			p, op = point{floor: constants[c].Rank(i), exact: true}, inclusive(op)
		}
		if op == plan.NotEqual {
			return p.others(), true
		}
		from, to := p.accepted(op)
		low, high = max(low, from), min(high, to)
	}
	return run(low, high), low <= high
}

func inclusive(op plan.Op) plan.Op {
	if op == plan.Less || op == plan.LessEqual {
		return plan.LessEqual
	}
	return plan.GreaterEqual
}

func (a *attribute) release(k kind, b bound) {
	if a.domain != numbered {
		return
	}
	if k == except {
		b.low--
	}
	a.constants.Release(int32(b.low))
	a.of = nil
}

// load computes the keys of at least the live tuples, or of all if live is nil, and returns the cost.
func (a *attribute) load(in *eddy.Tuples, live []lineage.Entry) float64 {
	if a.of == in && a.version == in.Version {
		return 0
	}
	w := a.space
	defer w.scratch.Release(w.scratch.Mark())
	a.keys = slices.Grow(a.keys[:0], in.Len)[:in.Len]
	if live == nil || a.cost() < cheap && 4*len(live) > in.Len {
		values := w.evaluate(a.program, in, nil, column.Selection{})
		a.convert(values, a.keys)
		a.nulls, a.of, a.version = append(a.nulls[:0], values.Nulls...), in, in.Version
		return a.cost() * float64(in.Len)
	}
	values := w.evaluateLive(a.program, in, live)
	a.convert(values, a.keys[:len(w.tuples)])
	a.nulls, a.of = a.nulls[:0], nil
	if len(values.Nulls) != 0 {
		a.nulls = slices.Grow(a.nulls, in.Len)[:in.Len]
	}
	// No tuple's number is below its place in the list, so going backward spreads the keys out in place.
	for i, tuple := range slices.Backward(w.tuples) {
		if a.keys[tuple] = a.keys[i]; len(a.nulls) != 0 {
			a.nulls[tuple] = values.Nulls[i]
		}
	}
	return a.cost() * float64(len(w.tuples))
}

func (a *attribute) cost() float64 {
	if a.domain == numbered {
		return a.program.Cost() + lookupCost/2
	}
	return a.program.Cost()
}

func (a *attribute) convert(values *column.Vector, keys []uint64) {
	switch w := a.space; {
	case a.domain == numbered:
		w.columns = append(w.columns[:0], *values)
		w.ids = a.constants.Find(w.columns, len(keys), w.ids)
		for i, id := range w.ids {
			keys[i] = uint64(id)
		}
	case a.domain == heads:
		for i := range keys {
			keys[i] = uint64(values.Rank(i))
		}
	case a.typ == column.Double:
		for i, word := range values.Words {
			keys[i] = uint64(column.OrderKey(column.Double, word))
		}
	default:
		copy(keys, values.Words)
	}
}

func (a *attribute) isNull(tuple int32) bool { return len(a.nulls) != 0 && a.nulls[tuple] }

func (a *attribute) filter(in *eddy.Tuples, live []lineage.Entry, s *strips, out *eddy.Output) eddy.Work {
	cost, tests := a.load(in, live), 0
	kept := slices.Grow(out.Live, len(live))
	for _, e := range live {
		mask := s.masks[e.Page]
		tested := e.Word & mask
		switch key := a.keys[e.Tuple]; {
		case tested == 0:
		case a.isNull(e.Tuple):
			e.Word &^= tested
		case mask == math.MaxUint64:
			e.Word &^= failures((*[lineage.PageSize]bound)(s.bounds[s.starts[e.Page]:]), tested, key)
		default:
			for word := tested; word != 0; word &= word - 1 {
				if !s.at(e.Page, word).has(key) {
					e.Word &^= word & -word
				}
			}
		}
		if tests += bits.OnesCount64(tested); e.Word != 0 {
			kept = append(kept, e)
		}
	}
	out.Live = kept
	return eddy.Work{Taken: len(live), Tests: tests, Cost: cost + entryCost*float64(len(live)) + testCost*float64(tests)}
}

// failures returns the slots of word whose bound does not have key. It does not branch on the outcome,
// which is what a processor could not predict.
func failures(bounds *[lineage.PageSize]bound, word, key uint64) (failed uint64) {
	for ; word != 0; word &= word - 1 {
		b := &bounds[bits.TrailingZeros64(word)%lineage.PageSize]
		_, borrow := bits.Sub64(b.width, key-b.low, 0)
		failed |= word & -word & -borrow
	}
	return failed
}
