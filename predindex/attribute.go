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
	loaded    []keyed     // by worker
}

// keyed is the keys of the last batch. They are complete if of is set.
type keyed struct {
	keys    []uint64
	nulls   []bool // empty if there are none
	of      *eddy.Tuples
	version uint64
	ranks   []uint16 // of the keys, on the scale; empty until wanted
	scale   scale
}

func (k *keyed) isNull(tuple int32) bool { return len(k.nulls) != 0 && k.nulls[tuple] }

// forget is for when the constants have changed, and so may the keys.
func (a *attribute) forget() {
	for i := range a.loaded {
		a.loaded[i].of = nil
	}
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
			p = point{floor: int64(id), exact: true}
			a.forget()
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
	a.forget()
}

// load computes the keys of at least the live tuples, or of all if live is nil, and returns them with the cost.
func (a *attribute) load(w *worker, in *eddy.Tuples, live []lineage.Entry) (*keyed, float64) {
	k := &a.loaded[w.number]
	if k.of == in && k.version == in.Version {
		return k, 0
	}
	defer w.scratch.Release(w.scratch.Mark())
	k.keys, k.ranks = slices.Grow(k.keys[:0], in.Len)[:in.Len], k.ranks[:0]
	if live == nil || a.cost() < cheap && 4*len(live) > in.Len {
		values := w.evaluate(a.program, in, nil, column.Selection{})
		a.convert(w, values, k.keys)
		k.nulls, k.of, k.version = append(k.nulls[:0], values.Nulls...), in, in.Version
		return k, a.cost() * float64(in.Len)
	}
	values := w.evaluateLive(a.program, in, live)
	a.convert(w, values, k.keys[:len(w.tuples)])
	k.nulls, k.of = k.nulls[:0], nil
	if len(values.Nulls) != 0 {
		k.nulls = slices.Grow(k.nulls, in.Len)[:in.Len]
	}
	// No tuple's number is below its place in the list, so going backward spreads the keys out in place.
	for i, tuple := range slices.Backward(w.tuples) {
		if k.keys[tuple] = k.keys[i]; len(k.nulls) != 0 {
			k.nulls[tuple] = values.Nulls[i]
		}
	}
	return k, a.cost() * float64(len(w.tuples))
}

func (a *attribute) cost() float64 {
	if a.domain == numbered {
		return a.program.Cost() + lookupCost/2
	}
	return a.program.Cost()
}

func (a *attribute) convert(w *worker, values *column.Vector, keys []uint64) {
	switch {
	case a.domain == numbered:
		w.columns = append(w.columns[:0], *values)
		w.numbers = w.finder.Find(a.constants.Table, w.columns, len(keys), w.numbers)
		for i, id := range w.numbers {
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

func (a *attribute) filter(in *eddy.Tuples, live []lineage.Entry, s *strips, out *eddy.Output) eddy.Work {
	w := a.space.of(out.Worker)
	k, cost := a.load(w, in, live)
	tests := 0
	for part := range slices.Chunk(live, 256) { // whose bounds stay in the cache once they are fetched
		from := len(out.Live)
		out.Live = append(out.Live, part...)
		tests += k.clear(out.Live[from:], s.concerned(w, part), s)
		out.Live = out.Live[:from+len(lineage.Compact(out.Live[from:]))]
	}
	return eddy.Work{Taken: len(live), Tests: tests, Cost: cost + entryCost*float64(len(live)) + testCost*float64(tests)}
}

// clear takes the slots that fail out of the listed entries, and returns how many it tested.
func (k *keyed) clear(live []lineage.Entry, listed []int32, s *strips) (tests int) {
	const ahead = 8 // entries
	for i, entry := range listed {
		e := &live[entry]
		mask, key := s.masks[e.Page], k.keys[e.Tuple]
		tested := e.Word & mask
		switch tests += bits.OnesCount64(tested); {
		case k.isNull(e.Tuple):
			e.Word &^= tested
		case mask == math.MaxUint64:
			soon := live[listed[min(i+ahead, len(listed)-1)]]
			at := min(int(s.starts[soon.Page])+bits.TrailingZeros64(soon.Word)&^(leafSize-1), len(s.bounds)-1)
			e.Word &^= failures((*page)(s.bounds[s.starts[e.Page]:]), tested, key, &s.bounds[at])
		default:
			for word := tested; word != 0; word &= word - 1 {
				b := s.at(e.Page, word)
				_, borrow := bits.Sub64(b.width, key-b.low, 0)
				e.Word &^= word & -word & -borrow
			}
		}
	}
	return tests
}
