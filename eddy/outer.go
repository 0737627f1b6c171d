package eddy

import (
	"github.com/eddyq/eddyq/internal/stats"
	"github.com/eddyq/eddyq/lineage"
)

// Outer is the module of a row-by-row LEFT JOIN. The probe finds the rows that all the queries agree on,
// and the filters apply the rest of each query's ON. So a tuple may find a match for some of its queries
// and none for others: for those it goes on once more, padded with NULLs. It must follow the anchor.
type Outer struct {
	Item    int
	Probe   Module
	Filters []Module // they never stop early

	filtered Output
}

// Name implements [Module].
func (o *Outer) Name() (string, stats.Kind) { return o.Probe.Name() }

// Ready implements [Module].
func (o *Outer) Ready(have lineage.Sources) bool { return o.Probe.Ready(have) }

// Visit implements [Module].
func (o *Outer) Visit(in *Tuples, live []lineage.Entry, out *Output) Work {
	work := o.Probe.Visit(in, live, out)
	for _, filter := range o.Filters {
		if len(out.Live) == 0 {
			break
		}
		o.filtered.Reset(out.Tuples, len(out.Live))
		more := filter.Visit(out.Tuples, out.Live, &o.filtered)
		work.Tests, work.Cost = work.Tests+more.Tests, work.Cost+more.Cost
		out.Live, o.filtered.Live = o.filtered.Live, out.Live
	}
	pad(live, work.Taken, out)
	out.Join(in, o.Item, out.Tuples.Items[o.Item].Batch)
	return work
}

// pad adds a tuple with no row for the slots that no match is live for, among the entries that were taken.
// For a tuple that is to be resumed it only notes what has matched so far.
func pad(live []lineage.Entry, taken int, out *Output) {
	matches := out.Live
	for taken > 0 || len(out.Resume) > 0 {
		tuple, n := live[0].Tuple, 1
		for n < len(live) && live[n].Tuple == tuple {
			n++
		}
		if len(out.matched) == 0 {
			out.matched = append(out.matched, make([]uint64, n)...)
		}
		// Each match's entries are a subsequence of its parent's, so one pass over both pairs them up.
		for at, child := 0, int32(-1); len(matches) > 0 && out.Parents[matches[0].Tuple] == tuple; matches = matches[1:] {
			m := matches[0]
			if m.Tuple != child {
				at, child = 0, m.Tuple
			}
			for live[at].Page != m.Page || live[at].Word&m.Word == 0 {
				at++
			}
			out.matched[at] |= m.Word
		}
		if taken == 0 {
			return
		}
		padded, before := int32(len(out.Parents)), len(out.Live)
		for i, e := range live[:n] {
			if word := e.Word &^ out.matched[i]; word != 0 {
				out.Live = append(out.Live, lineage.Entry{Word: word, Tuple: padded, Page: e.Page})
			}
		}
		if len(out.Live) > before {
			out.Parents, out.Rows = append(out.Parents, tuple), append(out.Rows, -1)
		}
		live, taken, out.matched = live[n:], taken-n, out.matched[:0]
	}
}
