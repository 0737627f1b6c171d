package predindex

import (
	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/keys"
	"github.com/eddyq/eddyq/internal/stats"
	"github.com/eddyq/eddyq/lineage"
)

// maxRanges is the most attributes that the nodes of one anchor bound, counting the first, which is unused.
const maxRanges = 64

// An anchor is the module that gives tuples their lineage. A tuple's keys pick a bucket, exactly; the bucket's
// trees then pick the leaves whose ranges might hold the tuple, and leave the exact test to the grouped filters.
type anchor struct {
	label string
	needs lineage.Sources
	space *Workspace

	// Buckets are found by the equal attributes, or by the matcher. With neither there is one bucket.
	equal   []*attribute
	matcher *matcher
	finder  finder // of the matcher's patterns that have a bucket
	table   *keys.Table
	direct  []int32 // in place of table, for one key with few gaps: the bucket of least, least+1, …
	least   uint64

	starts []int32 // where each bucket's nodes begin, and the last one's end
	nodes  []node
	ranges []*attribute // nodes refer to these from 1
}

// A node bounds some slots on two attributes. A bucket's trees lie in preorder: the node after a parent
// is its first child.
type node struct {
	bounds     [2]bound
	skip       int32 // the first node that is not below this one
	first      int32 // a leaf's slots, which lie in one page
	count      uint8 // 0 for a parent
	attributes [2]uint8
}

func (a *anchor) Name() (string, stats.Kind) { return a.label, stats.Anchor }

func (a *anchor) Ready(have lineage.Sources) bool { return have.Covers(a.needs) }

func (a *anchor) Visit(in *eddy.Tuples, live []lineage.Entry, out *eddy.Output) eddy.Work {
	var work eddy.Work
	for _, attribute := range a.ranges {
		work.Cost += attribute.load(in, nil)
	}
	var values [maxRanges]uint64
	if w := a.space; a.matcher != nil {
		defer w.scratch.Release(w.scratch.Mark())
		subjects := w.evaluateLive(a.matcher.program, in, live)
		for ; work.Taken < len(live) && !out.Full(); work.Taken++ {
			if subjects.IsNull(work.Taken) {
				continue
			}
			var spent eddy.Work
			w.ids, spent = a.finder.match(w.ids[:0], subjects, work.Taken, w)
			work.Tests, work.Cost = work.Tests+spent.Tests, work.Cost+spent.Cost
			for _, id := range w.ids {
				work.Tests += a.search(a.directBucket(uint64(id)), live[work.Taken].Tuple, &values, out)
			}
		}
		work.Cost += a.matcher.program.Cost() * float64(work.Taken)
	} else {
		buckets, cost := a.buckets(in, live)
		for work.Cost += cost; work.Taken < len(live) && !out.Full(); work.Taken++ {
			work.Tests += a.search(buckets[work.Taken], live[work.Taken].Tuple, &values, out)
		}
	}
	work.Cost += float64(entryCost * (work.Taken + len(out.Live) + work.Tests))
	work.Tests += work.Taken
	return work
}

// buckets returns the bucket of each entry's tuple, or keys.None. Before the anchor, the tuples of live are a run.
func (a *anchor) buckets(in *eddy.Tuples, live []lineage.Entry) (buckets []int32, cost float64) {
	w, first := a.space, int(live[0].Tuple)
	for _, attribute := range a.equal {
		cost += attribute.load(in, nil)
	}
	switch {
	case len(a.equal) == 0:
		w.ids = append(w.ids[:0], make([]int32, len(live))...)
	case a.direct != nil:
		w.ids = w.ids[:0]
		for _, key := range a.equal[0].keys[first:][:len(live)] {
			w.ids = append(w.ids, a.directBucket(key))
		}
	default:
		w.columns = w.columns[:0]
		for _, attribute := range a.equal {
			w.columns = append(w.columns, column.Vector{Type: column.Int, Words: attribute.keys[first:][:len(live)]})
		}
		w.ids = a.table.Find(w.columns, len(live), w.ids)
		cost += float64(lookupCost * len(live) * len(a.equal))
	}
	for _, attribute := range a.equal {
		for i := 0; i < len(live) && len(attribute.nulls) != 0; i++ {
			if attribute.nulls[first+i] {
				w.ids[i] = keys.None
			}
		}
	}
	return w.ids, cost
}

func (a *anchor) directBucket(key uint64) int32 {
	if key-a.least < uint64(len(a.direct)) {
		return a.direct[key-a.least]
	}
	return keys.None
}

// search appends the leaves of a bucket that may hold a tuple to its lineage, and returns the nodes visited.
func (a *anchor) search(bucket, tuple int32, values *[maxRanges]uint64, out *eddy.Output) (visited int) {
	if bucket == keys.None {
		return 0
	}
	for i, attribute := range a.ranges {
		values[(i+1)%maxRanges] = attribute.keys[tuple]
	}
	nodes := a.nodes[:a.starts[bucket+1]]
	for at := int(a.starts[bucket]); at < len(nodes); visited++ {
		n := &nodes[at]
		if !n.bounds[0].has(values[n.attributes[0]%maxRanges]) || !n.bounds[1].has(values[n.attributes[1]%maxRanges]) {
			at = int(n.skip)
			continue
		}
		if at++; n.count == 0 {
			continue
		}
		page, word := n.first/lineage.PageSize, (uint64(1)<<(n.count%64)-1)<<(uint32(n.first)%lineage.PageSize)
		if last := len(out.Live) - 1; last >= 0 && out.Live[last].Page == page && out.Live[last].Tuple == tuple {
			out.Live[last].Word |= word
		} else {
			out.Live = append(out.Live, lineage.Entry{Word: word, Tuple: tuple, Page: page})
		}
	}
	return visited
}
