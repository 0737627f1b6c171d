package stem

import (
	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/keys"
	"github.com/eddyq/eddyq/internal/stats"
	"github.com/eddyq/eddyq/lineage"
)

// Estimates in nanoseconds.
const (
	lookupCost = 25
	rowCost    = 5
	entryCost  = 2
)

// A Probe is the module that joins tuples with the rows of one FROM item.
type Probe struct {
	Label  string
	Item   int
	Reader *Reader
	Links  []Link
	// Allowed reports whether tuples with these sources should probe now.
	Allowed func(lineage.Sources) bool
	// Current makes tuples see the rows as they stand at the reader's clock, whatever their own instants.
	Current   bool
	Workspace *Workspace

	accesses []*access
}

// Name implements [eddy.Module].
func (p *Probe) Name() (string, stats.Kind) { return p.Label, stats.Probe }

// Ready implements [eddy.Module].
func (p *Probe) Ready(have lineage.Sources) bool { return p.Allowed(have) }

// A sight is the rows that one tuple sees: those of [first, end) whose leave is past an instant.
type sight struct {
	first, end int32
	past       int64
}

// sight enforces the window. A tuple that began at item i, at instant τ, sees a row of item j when:
//
//	driving     enter ≤ τ  and  leave > τ
//	entry       enter < τ  and  leave > τ,   and for j < i also if enter = τ
//	departure   enter < τ  and  leave > τ,   and for j > i also if leave = τ
//
// So each change of the join is made once. Of rows that enter together, the one in the last item finds the
// others; of rows that leave together, the one in the first. A row that enters never meets one that leaves.
func (p *Probe) sight(in *eddy.Tuples, tuple int32) sight {
	instant := in.Instants[tuple]
	if p.Current {
		instant = *p.Reader.clock
	}
	entered, past := looks(in, p.Item, instant)
	return sight{int32(p.Reader.Oldest(past)), int32(p.Reader.Entered(entered)), past}
}

// looks puts that rule as two instants: the tuple sees the rows of an item with enter ≤ entered and leave > past.
func looks(in *eddy.Tuples, item int, instant int64) (entered, past int64) {
	entered, past = instant, instant
	if in.Cause == eddy.Departure || in.Cause == eddy.Entry && item > in.Start {
		entered--
	}
	if in.Cause == eddy.Departure && item > in.Start {
		past--
	}
	return entered, past
}

// Visit implements [eddy.Module].
func (p *Probe) Visit(in *eddy.Tuples, live []lineage.Entry, out *eddy.Output) eddy.Work {
	a, w, rows := p.access(in.Sources), p.Workspace, p.Reader.stem.Rows()
	w.tuples = lineage.Tuples(live, w.tuples)
	a.index.extend(rows, p.Reader.Entered(p.latest(in)), w)

	mark := w.scratch.Mark()
	input := w.live(in)
	w.ids = a.index.keys.Find(w.evaluate(a.key, input), input.Len, w.ids)
	w.bounds = w.bounds[:0]
	for _, b := range a.bounds {
		w.bounds = append(w.bounds, b.value.Eval(input, &w.scratch))
	}

	var work eddy.Work
	for i := 0; i < len(w.tuples) && !out.Full(); i++ {
		tuple, from := w.tuples[i], work.Taken
		for work.Taken < len(live) && live[work.Taken].Tuple == tuple {
			work.Taken++
		}
		if work.Cost += lookupCost; w.ids[i] == keys.None {
			continue
		}
		visited := p.match(a, i, p.sight(in, tuple))
		work.Tests += 1 + visited
		work.Cost += float64(rowCost*visited + entryCost*len(w.matches)*(work.Taken-from))
		for _, row := range w.matches {
			for _, e := range live[from:work.Taken] {
				e.Tuple = int32(len(out.Rows))
				out.Live = append(out.Live, e)
			}
			out.Parents, out.Rows = append(out.Parents, tuple), append(out.Rows, row)
		}
	}
	w.scratch.Release(mark)
	out.Join(in, p.Item, rows)
	return work
}

// latest returns the last instant at which any live tuple looks.
func (p *Probe) latest(in *eddy.Tuples) int64 {
	if p.Current {
		return *p.Reader.clock
	}
	latest := in.Instants[p.Workspace.tuples[0]]
	for _, tuple := range p.Workspace.tuples {
		latest = max(latest, in.Instants[tuple])
	}
	return latest
}

// match lists the rows for the ith live tuple in the workspace, and returns how many it looked at.
func (p *Probe) match(a *access, i int, s sight) (visited int) {
	w, x, leaves := p.Workspace, a.index, p.Reader.Leaves()
	w.matches = w.matches[:0]
	c := &x.chains[w.ids[i]]
	if a.ordered != nil && a.prefersOrder(float64(c.length)*float64(s.end-s.first)/float64(len(x.links))) {
		a.ordered.extend(x, p.Reader.stem.Rows(), w)
		low, high := limits(a.bounds, w.bounds, i)
		found := a.ordered.between(w.ids[i], low, high)
		for _, row := range found {
			if row >= s.first && row < s.end && (leaves == nil || leaves[row] > s.past) {
				w.matches = append(w.matches, row)
			}
		}
		a.found += (float64(len(found)) - a.found) / 8
		return len(found)
	}
	for row := x.latest(c, s.end); row >= s.first; row = x.links[row].older {
		visited++
		switch {
		case leaves == nil || leaves[row] > s.past:
			w.matches = append(w.matches, row)
		case leaves[row] <= p.Reader.view.settled || !p.Reader.Existed(int(row)):
			x.unlink(c, row)
		case a.oneQueue:
			return visited
		}
	}
	return visited
}
