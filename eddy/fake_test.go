package eddy

import (
	"math/bits"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/stats"
	"github.com/eddyq/eddyq/lineage"
)

// A tuple is a row of each item: 0 where it has none, and -1 where it is padded.
type tuple [3]int32

func tupleAt(in *Tuples, i int32) (t tuple) {
	for item := range in.Items {
		if in.Sources.Has(item) {
			t[item] = in.Items[item].Row(int(i))
		}
	}
	return t
}

// A fake is what the fake modules have in common.
type fake struct {
	name  string
	needs lineage.Sources
	cost  float64 // for each entry
}

func (f fake) Name() (string, stats.Kind)      { return f.name, stats.Filter }
func (f fake) Ready(have lineage.Sources) bool { return have.Covers(f.needs) }

func (f fake) work(taken int) Work {
	return Work{Taken: taken, Tests: taken, Cost: f.cost * float64(taken)}
}

// A slotter gives the slots of a page that accept a tuple.
type slotter func(t tuple, page int32) uint64

type fakeAnchor struct {
	fake
	pages int32
	slots slotter
}

func (a *fakeAnchor) Visit(in *Tuples, live []lineage.Entry, out *Output) Work {
	taken := 0
	for ; taken < len(live) && !out.Full(); taken++ {
		for page := range a.pages {
			if word := a.slots(tupleAt(in, live[taken].Tuple), page); word != 0 {
				out.Live = append(out.Live, lineage.Entry{Word: word, Tuple: live[taken].Tuple, Page: page})
			}
		}
	}
	return a.work(taken)
}

type fakeFilter struct {
	fake
	slots slotter
}

func (f *fakeFilter) Visit(in *Tuples, live []lineage.Entry, out *Output) Work {
	for _, e := range live {
		if e.Word &= f.slots(tupleAt(in, e.Tuple), e.Page); e.Word != 0 {
			out.Live = append(out.Live, e)
		}
	}
	return f.work(len(live))
}

// A fakeProbe joins a tuple with rows 1 to n of an item, where n depends on the tuple's first row.
type fakeProbe struct {
	fake
	item    int
	matches func(row int32) int32
}

func (p *fakeProbe) Visit(in *Tuples, live []lineage.Entry, out *Output) Work {
	taken := 0
	for taken < len(live) && !out.Full() {
		from, parent := taken, live[taken].Tuple
		for taken < len(live) && live[taken].Tuple == parent {
			taken++
		}
		for row := range p.matches(tupleAt(in, parent)[0]) {
			for _, e := range live[from:taken] {
				e.Tuple = int32(len(out.Rows))
				out.Live = append(out.Live, e)
			}
			out.Parents, out.Rows = append(out.Parents, parent), append(out.Rows, row+1)
		}
	}
	out.Join(in, p.item, nil)
	return p.work(taken)
}

// scramble returns a word that looks random, and depends on its arguments alone.
func scramble(parts ...int32) (word uint64) {
	for _, part := range parts {
		word = (word + uint64(part) + 1) * 0x9e3779b97f4a7c15
		word ^= word >> 29
	}
	return word
}

// A match is a tuple that completed for a slot.
type match struct {
	tuple tuple
	slot  int32
}

// matches counts completions.
type matches map[match]int

func (m matches) add(t tuple, page int32, word uint64) {
	for ; word != 0; word &= word - 1 {
		m[match{t, page*lineage.PageSize + int32(bits.TrailingZeros64(word))}]++
	}
}

func (m matches) Complete(tuples *Tuples, live []lineage.Entry) bool {
	for _, e := range live {
		m.add(tupleAt(tuples, e.Tuple), e.Page, e.Word)
	}
	return true
}

type sinkFunc func(*Tuples, []lineage.Entry) bool

func (f sinkFunc) Complete(tuples *Tuples, live []lineage.Entry) bool { return f(tuples, live) }

// begin returns tuples for n rows of item 0.
func begin(from, n int) *Tuples {
	in := new(Tuples)
	in.Begin(Driving, 0, len(tuple{}), column.Selection{From: from}, make([]int64, n))
	return in
}

// specOf returns a flow in which a page needs the modules that needs names.
func specOf(pages int32, joins int, needs func(page int32, module int) bool, modules ...Module) FlowSpec {
	spec := FlowSpec{Modules: modules, Joins: joins, Completion: new(lineage.Completion), Slots: 1}
	for page := range pages {
		var mask lineage.Mask
		for module := range modules {
			if needs == nil || needs(page, module) {
				mask.Set(module)
			}
		}
		spec.Completion.AddPage(&mask)
	}
	return spec
}
