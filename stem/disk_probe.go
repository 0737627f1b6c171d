package stem

import (
	"bytes"
	"slices"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/stats"
	"github.com/eddyq/eddyq/lineage"
)

// Estimates in nanoseconds.
const (
	seekCost  = 5000
	fetchCost = 5000
	stepCost  = 100
)

// A DiskProbe is a [Probe] of a DISK window. It fetches the rows that match into the visit's output. Those of one
// tuple may be more than memory holds, so it can stop among them, and go on from there at the next visit.
type DiskProbe struct {
	Label     string
	Item      int
	Reader    *DiskReader
	Links     []Link
	Allowed   func(lineage.Sources) bool
	Workspace *Workspace

	accesses []*diskAccess
	from, to []byte
	askers   []int32 // for each row fetched, the live tuple that it is for
}

// Name implements [eddy.Module].
func (p *DiskProbe) Name() (string, stats.Kind) { return p.Label, stats.Probe }

// Ready implements [eddy.Module].
func (p *DiskProbe) Ready(have lineage.Sources) bool { return p.Allowed(have) }

// Visit implements [eddy.Module].
func (p *DiskProbe) Visit(in *eddy.Tuples, live []lineage.Entry, out *eddy.Output) eddy.Work {
	a, w := p.access(in.Sources), p.Workspace
	defer w.scratch.Release(w.scratch.Mark())
	w.tuples = lineage.Tuples(live, w.tuples)
	input := w.live(in)
	given := w.evaluate(a.given, input)
	w.bounds = w.bounds[:0]
	for _, b := range a.bounds {
		w.bounds = append(w.bounds, b.value.Eval(input, &w.scratch))
	}

	var work eddy.Work
	d := p.Reader.disk
	d.space.Linger()
	defer d.space.Rest()
	d.empty(&out.Fetched)
	p.askers = p.askers[:0]
	for i := 0; i < len(w.tuples) && !out.Full() && !isHeavy(&out.Fetched); i++ {
		tuple, n := w.tuples[i], 0
		for work.Taken+n < len(live) && live[work.Taken+n].Tuple == tuple {
			n++
		}
		if !slices.ContainsFunc(given, func(v column.Vector) bool { return v.IsNull(i) }) {
			entered, past := looks(in, p.Item, in.Instants[tuple])
			p.match(a, i, entered, past, live[work.Taken:][:n], out, &work)
		}
		if work.Cost += lookupCost; len(out.Resume) > 0 {
			break
		}
		work.Taken += n
	}
	p.compare(a, given, out)
	out.Join(in, p.Item, &out.Fetched)
	return work
}

// match fetches the rows for the ith live tuple, which has some entries: those with enter ≤ entered and leave > past.
func (p *DiskProbe) match(a *diskAccess, i int, entered, past int64, entries []lineage.Entry, out *eddy.Output, work *eddy.Work) {
	d := p.Reader.disk
	first, end := firstAfter(d.spec.Gone(past)), firstAfter(d.spec.Edge(entered))
	if first.before(d.front) {
		first = d.front
	}
	shelf := p.bound(a, i, first, end)
	if len(out.Resume) > 0 {
		p.from, out.Resume = append(p.from[:0], out.Resume...), out.Resume[:0]
	}
	if !first.before(end) || bytes.Compare(p.from, p.to) >= 0 {
		return
	}
	work.Tests, work.Cost = work.Tests+1, work.Cost+seekCost
	shelf.Scan(p.from, p.to, func(key, value []byte) bool {
		work.Tests, work.Cost = work.Tests+1, work.Cost+stepCost
		row, found := idOf(key), true
		if row.before(first) || !row.before(end) || d.leave(row) <= past {
			return true
		}
		if out.Full() || isHeavy(&out.Fetched) {
			out.Resume = append(out.Resume, key...)
			return false
		}
		if a.index != nil {
			value, found = d.get(row)
			work.Cost += fetchCost
		}
		if found {
			for _, e := range entries {
				e.Tuple = int32(len(out.Rows))
				out.Live = append(out.Live, e)
			}
			out.Parents, out.Rows = append(out.Parents, entries[0].Tuple), append(out.Rows, int32(out.Fetched.Len))
			p.askers = append(p.askers, int32(i))
			decodeRow(&out.Fetched, row, value)
		}
		return found
	})
}

// bound sets from and to for the ith live tuple, which sees ids in [first, end), and returns the shelf to look on.
func (p *DiskProbe) bound(a *diskAccess, i int, first, end id) Shelf {
	w := p.Workspace
	p.from = p.from[:0]
	for _, equality := range a.prefix {
		p.from = appendRanked(p.from, &w.columns[equality], i)
	}
	switch p.to = append(p.to[:0], p.from...); {
	case len(a.bounds) > 0:
		low, high := limits(a.bounds, w.bounds, i)
		p.from, p.to = appendRank(p.from, low), pastPrefix(appendRank(p.to, high))
	case a.index != nil && len(a.prefix) < len(a.index.key):
		p.to = pastPrefix(p.to)
	default:
		p.from, p.to = first.append(p.from), end.append(p.to)
	}
	if a.index == nil {
		return p.Reader.disk.rows
	}
	return a.index.shelf
}

// compare enforces the equalities, which an index may serve only in part.
func (p *DiskProbe) compare(a *diskAccess, given []column.Vector, out *eddy.Output) {
	w := p.Workspace
	for e := 0; e < len(given) && len(out.Live) > 0; e++ {
		stored := a.stored[e].Eval(w.stored(&out.Fetched, 0, out.Fetched.Len), &w.scratch)
		out.Live = slices.DeleteFunc(out.Live, func(m lineage.Entry) bool {
			return !column.Same(stored, int(m.Tuple), &given[e], int(p.askers[m.Tuple]))
		})
	}
}
