package predindex

import (
	"math/bits"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/keys"
	"github.com/eddyq/eddyq/lineage"
)

// patterns is a collection of numbered patterns, of which one value may satisfy several.
type patterns interface {
	// encode appends the bytes that stand for row i of a term's constants. It returns false if the term can never hold.
	encode(pattern []byte, t *term, constants []column.Vector, i int) ([]byte, bool)
	add(id int32, pattern []byte)
	remove(id int32, pattern []byte)
	// test reports whether a value, which may be NULL, satisfies one pattern, and the nanoseconds that took.
	// It writes only to w.
	test(id int32, pattern []byte, values *column.Vector, i int, w *worker) (holds bool, cost float64)
	// finder returns the means to search some of the patterns. It may find others too.
	finder(ids []uint64, pattern func(id int32) []byte) finder
}

// A finder is the part of an anchor that searches patterns.
type finder interface {
	// match appends the patterns that a value satisfies, each once. The value is not NULL. It writes only to w.
	match(ids []int32, values *column.Vector, i int, w *worker) ([]int32, eddy.Work)
}

// A matcher is the tester for terms whose constants are a pattern, such as an IN list or a prefix.
// Equal patterns are held once.
type matcher struct {
	subject
	patterns patterns
	numbers  keys.Shared
	encoded  [1]column.Vector
}

func newMatcher(s subject, p patterns) *matcher {
	return &matcher{subject: s, patterns: p, numbers: keys.NewShared(column.String)}
}

func (m *matcher) pattern(id int32) []byte { return m.numbers.Keys().Columns[0].Text(int(id)) }

func (m *matcher) bind(t *term, constants []column.Vector, i int) (bound, bool) {
	v := &m.encoded[0]
	v.Reset(column.String)
	var ok bool
	if v.Bytes, ok = m.patterns.encode(v.Bytes, t, constants, i); !ok {
		return bound{}, false
	}
	v.AppendWord(column.Span(0, len(v.Bytes)))
	id, isNew := m.numbers.Acquire(m.encoded[:], 0)
	if isNew {
		m.patterns.add(id, v.Bytes)
	}
	return bound{low: uint64(id)}, true
}

func (m *matcher) release(_ kind, b bound) {
	id := int32(b.low)
	if m.numbers.IsLast(id) {
		m.patterns.remove(id, m.pattern(id))
	}
	m.numbers.Release(id)
}

func (m *matcher) filter(in *eddy.Tuples, live []lineage.Entry, s *strips, out *eddy.Output) eddy.Work {
	w := m.space.of(out.Worker)
	defer w.scratch.Release(w.scratch.Mark())
	values, i, tests, cost := w.evaluateLive(m.program, in, live), 0, 0, 0.0
	for _, e := range live {
		if w.tuples[i] != e.Tuple {
			i++
		}
		tested := e.Word & s.masks[e.Page]
		tests += bits.OnesCount64(tested)
		last, holds := int32(keys.None), false
		for word := tested; word != 0; word &= word - 1 {
			if id := int32(s.at(e.Page, word).low); id != last {
				var spent float64
				holds, spent = m.patterns.test(id, m.pattern(id), values, i, w)
				last, cost = id, cost+spent
			}
			if !holds {
				e.Word &^= word & -word
			}
		}
		if e.Word != 0 {
			out.Live = append(out.Live, e)
		}
	}
	cost += m.program.Cost()*float64(len(w.tuples)) + entryCost*float64(len(live)) + testCost*float64(tests)
	return eddy.Work{Taken: len(live), Tests: tests, Cost: cost}
}
