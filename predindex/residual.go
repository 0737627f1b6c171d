package predindex

import (
	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/keys"
	"github.com/eddyq/eddyq/lineage"
)

const (
	pairsAtOnce = 1024
	pairCost    = 6 // nanoseconds to list one slot and apply its answer
)

// A predicate is the tester for terms that no index covers. Its program is the term with the constants pulled out,
// and it runs once for each tuple and each distinct row of constants among the tuple's live slots.
type predicate struct {
	subject
	constants keys.Shared
}

// pairs lists what a predicate is to be evaluated for.
type pairs struct {
	tuples, constants []int32
	questions         []question
	asked             []int32 // for each row of constants, its latest place among these
}

// A question says that some slots of an entry depend on one pair.
type question struct {
	slots       uint64
	entry, pair int32
}

func (p *predicate) bind(_ *term, constants []column.Vector, i int) (bound, bool) {
	id, _ := p.constants.Acquire(constants, i)
	return bound{low: uint64(id)}, true
}

func (p *predicate) release(_ kind, b bound) { p.constants.Release(int32(b.low)) }

func (p *predicate) filter(in *eddy.Tuples, live []lineage.Entry, s *strips, out *eddy.Output) eddy.Work {
	w, work := p.space.of(out.Worker), eddy.Work{Taken: len(live), Cost: entryCost * float64(len(live))}
	for len(live) > 0 {
		n, first := p.ask(&w.pairs, live, s), len(out.Live)
		out.Live, live = append(out.Live, live[:n]...), live[n:]
		if len(w.pairs.tuples) == 0 {
			continue
		}
		mark := w.scratch.Mark()
		answers := w.evaluate(p.program, in, w.pairs.tuples, column.Selection{Batch: p.constants.Keys(), Rows: w.pairs.constants})
		entries := out.Live[first:]
		for _, q := range w.pairs.questions {
			// False and NULL both have the word 0.
			entries[q.entry].Word &^= q.slots & (answers.Words[q.pair] - 1)
		}
		w.scratch.Release(mark)
		out.Live = out.Live[:first]
		for _, e := range entries {
			if e.Word != 0 {
				out.Live = append(out.Live, e)
			}
		}
		work.Tests += len(w.pairs.tuples)
		work.Cost += p.program.Cost()*float64(len(w.pairs.tuples)) + pairCost*float64(len(w.pairs.questions))
	}
	return work
}

// ask lists the pairs for the first entries of live, and returns how many entries that is.
func (p *predicate) ask(list *pairs, live []lineage.Entry, s *strips) int {
	list.asked = append(list.asked, make([]int32, max(p.constants.Limit()-len(list.asked), 0))...)
	list.tuples, list.constants, list.questions = list.tuples[:0], list.constants[:0], list.questions[:0]
	alike := p.constants.Len() == 1
	for n, e := range live {
		if len(list.tuples) >= pairsAtOnce || len(list.questions) >= 8*pairsAtOnce {
			return n
		}
		for word := e.Word & s.masks[e.Page]; word != 0; {
			id, slots := int32(s.at(e.Page, word).low), word&-word
			if alike {
				slots = word
			}
			// A place left over from another list is recognised by what now lies there.
			pair := list.asked[id]
			if int(pair) >= len(list.tuples) || list.tuples[pair] != e.Tuple || list.constants[pair] != id {
				pair = int32(len(list.tuples))
				list.asked[id], list.tuples, list.constants = pair, append(list.tuples, e.Tuple), append(list.constants, id)
			}
			list.questions = append(list.questions, question{slots, int32(n), pair})
			word &^= slots
		}
	}
	return len(live)
}
