package predindex

import (
	"math/bits"
	"sync/atomic"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/keys"
	"github.com/eddyq/eddyq/internal/stats"
	"github.com/eddyq/eddyq/lineage"
)

const (
	maxRanges = 64 // the most attributes that one anchor bounds, counting the first, which stands for none
	nodeCost  = 8  // nanoseconds
	fetchStep = 32 // tuples whose buckets are fetched together
)

// An anchor is the module that gives tuples their lineage. A tuple's keys pick a bucket, exactly. There the slots'
// ranges pick those that might hold the tuple, and the grouped filters have the last word.
type anchor struct {
	label string
	needs lineage.Sources
	space *Workspace

	// Buckets are found by the equal attributes, or by the matcher. With neither there is one bucket.
	equal   []*attribute
	fixed   []fixedKey
	matcher *matcher
	finder  finder // of the matcher's patterns that have a bucket
	table   *keys.Table
	direct  []int32 // in place of table, for one key with few gaps: the bucket of least, least+1, …
	least   uint64

	buckets []bucket     // and one more, where the last ends
	ranges  []*attribute // numbered from 1
	scales  []scale      // of the loose slots, by attribute
	loose   []loose
	roots   []node
	nodes   []node

	// gone has, by page, the slots that have been seen to be of removed members. One worker writes it as others read.
	gone []atomic.Uint64
}

// A fixedKey is an equality that has one constant for all the slots, such as their lane. It needs no hashing.
type fixedKey struct {
	*attribute
	key uint64
}

// A bucket says where its slots, its loose ranges and its trees begin. Its first slots are loose: too few of them bound
// the same attributes to be worth a tree, so they are tested one by one. An anchor with no ranges needs neither.
type bucket struct{ slots, loose, roots int32 }

// A search is one visit to an anchor.
type search struct {
	*anchor
	keys  [maxRanges][]uint64 // by attribute and tuple
	ranks [maxRanges][]uint16
	tuple int32
	live  []lineage.Entry

	tested, visited int // loose slots, and nodes
}

func (a *anchor) Name() (string, stats.Kind) { return a.label, stats.Anchor }

func (a *anchor) Ready(have lineage.Sources) bool { return have.Covers(a.needs) }

func (a *anchor) Visit(in *eddy.Tuples, live []lineage.Entry, out *eddy.Output) eddy.Work {
	var work eddy.Work
	w := a.space.of(out.Worker)
	s := &w.search
	s.anchor, s.live, s.tested, s.visited = a, out.Live, 0, 0
	work.Cost = s.load(w, in)
	if a.matcher != nil {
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
				s.in(a.directBucket(uint64(id)), live[work.Taken].Tuple)
			}
			out.Live = s.live
		}
		work.Cost += a.matcher.program.Cost() * float64(work.Taken)
	} else {
		buckets, cost := a.find(w, in, live)
		for work.Cost += cost; work.Taken < len(live) && !out.Full(); work.Taken++ {
			if work.Taken%fetchStep == 0 {
				a.fetch(w, buckets[work.Taken:min(work.Taken+fetchStep, len(live))])
			}
			s.in(buckets[work.Taken], live[work.Taken].Tuple)
			out.Live = s.live
		}
	}
	work.Cost += float64(entryCost*(work.Taken+len(out.Live))+nodeCost*s.visited) + testCost*float64(s.tested)
	work.Tests += work.Taken + s.visited + s.tested
	s.anchor = nil // or the workspace would keep it alive
	return work
}

// load computes the tuples' keys for the anchor's ranges, and returns the cost.
func (s *search) load(w *worker, in *eddy.Tuples) (cost float64) {
	if len(s.keys[0]) < in.Len {
		s.keys[0], s.ranks[0] = make([]uint64, 2*in.Len), make([]uint16, 2*in.Len)
	}
	for i, attribute := range s.ranges {
		loaded, more := attribute.load(w, in, nil)
		if s.keys[i+1], cost = loaded.keys, cost+more; len(s.loose) > 0 {
			s.ranks[i+1] = loaded.ranked(s.scales[i+1])
		}
	}
	return cost
}

// find returns the bucket of each entry's tuple, or keys.None. Before the anchor, the tuples of live are a run.
func (a *anchor) find(w *worker, in *eddy.Tuples, live []lineage.Entry) (buckets []int32, cost float64) {
	first := int(live[0].Tuple)
	var loaded [maxKeys]*keyed
	for k, attribute := range a.equal {
		var more float64
		loaded[k], more = attribute.load(w, in, nil)
		cost += more
	}
	switch {
	case len(a.equal) == 0:
		w.ids = append(w.ids[:0], make([]int32, len(live))...)
	case a.direct != nil:
		w.ids = w.ids[:0]
		for _, key := range loaded[0].keys[first:][:len(live)] {
			w.ids = append(w.ids, a.directBucket(key))
		}
	default:
		w.columns = w.columns[:0]
		for _, key := range loaded[:len(a.equal)] {
			w.columns = append(w.columns, column.Vector{Type: column.Int, Words: key.keys[first:][:len(live)]})
		}
		w.ids = w.finder.Find(a.table, w.columns, len(live), w.ids)
		cost += float64(lookupCost * len(live) * len(a.equal))
	}
	for _, key := range loaded[:len(a.equal)] {
		key.excludeNulls(first, w.ids)
	}
	for _, f := range a.fixed {
		key, more := f.load(w, in, nil)
		for i, k := range key.keys[first:][:len(live)] {
			if k != f.key {
				w.ids[i] = keys.None
			}
		}
		key.excludeNulls(first, w.ids)
		cost += more
	}
	return w.ids, cost
}

// excludeNulls leaves no bucket to the tuples, from first on, whose key is NULL.
func (k *keyed) excludeNulls(first int, buckets []int32) {
	for i := 0; i < len(buckets) && len(k.nulls) != 0; i++ {
		if k.nulls[first+i] {
			buckets[i] = keys.None
		}
	}
}

func (a *anchor) directBucket(key uint64) int32 {
	if key-a.least < uint64(len(a.direct)) {
		return a.direct[key-a.least]
	}
	return keys.None
}

// fetch reads the start of some buckets, so that their misses of the cache overlap.
func (a *anchor) fetch(w *worker, buckets []int32) {
	const small = 1 << 9 // which the cache holds anyway
	var sum uint64
	if last := int32(len(a.loose) - 1); last >= small {
		for _, b := range buckets {
			at := a.buckets[max(b, 0)].loose
			sum += uint64(a.loose[min(at, last)] + a.loose[min(at+8, last)])
		}
	}
	if last := int32(len(a.roots) - 1); last >= small {
		for _, b := range buckets {
			root := &a.roots[min(a.buckets[max(b, 0)].roots, last)]
			sum += root.sides[0].lows[0] + root.sides[1].lows[0] + uint64(root.children)
		}
	}
	w.fetched = sum
}

// in adds to a tuple's lineage the slots of a bucket that may hold it.
func (s *search) in(id, tuple int32) {
	if id == keys.None {
		return
	}
	b, end := s.buckets[id], s.buckets[id+1]
	for s.tuple = tuple; len(s.ranges) == 0 && b.slots < end.slots; b.slots += lineage.PageSize - b.slots%lineage.PageSize {
		s.add(b.slots/lineage.PageSize, (uint64(1)<<(end.slots-b.slots)-1)<<(b.slots%lineage.PageSize))
		s.tested++
	}
	for b.loose < end.loose {
		offset := b.slots % lineage.PageSize
		n := min(end.loose-b.loose, lineage.PageSize-offset)
		if word := scan(s.loose[b.loose:][:n], &s.ranks, int(tuple)); word != 0 {
			s.add(b.slots/lineage.PageSize, word<<(offset&63))
		}
		b.slots, b.loose, s.tested = b.slots+n, b.loose+n, s.tested+int(n)
	}
	for ; b.roots < end.roots; b.roots++ {
		root := &s.roots[b.roots]
		s.descend(root, s.keys[root.attributes[0]%maxRanges][tuple], s.keys[root.attributes[1]%maxRanges][tuple])
	}
}

func (s *search) descend(n *node, x, y uint64) {
	s.visited++
	for hits := n.hits(x, y); hits != 0; hits &= hits - 1 {
		child := int32(bits.TrailingZeros(hits))
		if n.children != none {
			s.descend(&s.nodes[n.children+child], x, y)
			continue
		}
		start := n.from&^(leafSize-1) + child*leafSize
		from, to := max(start, n.from), min(start+leafSize, n.to)
		s.add(from/lineage.PageSize, (1<<((to-from)&63)-1)<<(from&63))
	}
}

func (s *search) add(page int32, word uint64) {
	if word &^= s.gone[page].Load(); word == 0 {
		return
	}
	if last := len(s.live) - 1; last >= 0 && s.live[last].Page == page && s.live[last].Tuple == s.tuple {
		s.live[last].Word |= word
	} else {
		s.live = append(s.live, lineage.Entry{Word: word, Tuple: s.tuple, Page: page})
	}
}
