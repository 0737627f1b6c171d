package predindex

import (
	"math"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/keys"
	"github.com/eddyq/eddyq/internal/radix"
)

// fanOut is the number of a parent's children. It is a power of two, so that slabs line up with subtrees.
const fanOut = 4

// A place is a slot of one of a draft's parts.
type place struct{ part, slot int32 }

// An arrangement orders a draft's slots, and builds its anchor over them.
//
// Slots go by bucket, then by the ranges that their trees use. Each such run is sorted by its first range
// and cut into slabs, and each slab is sorted by the second, so that a leaf's slots are close in both.
type arrangement struct {
	draft  *draft
	anchor *anchor
	places []place
	order  []radix.Item // indexes into places
	trees  []tree
	treeOf []int32 // by part
	sorter radix.Sorter
}

// A tree is what the slots that share one have in common.
type tree struct {
	attributes [2]uint8
	kinds      [2]kind
}

func newArrangement(d *draft, a *anchor) *arrangement {
	r := &arrangement{draft: d, anchor: a, places: make([]place, 0, d.size), order: make([]radix.Item, 0, d.size)}
	numbers := map[tree]int32{}
	for i, p := range d.parts {
		var t tree
		for side, test := range p.filing.ranges {
			if test != none {
				t.attributes[side], t.kinds[side] = a.number(p.shape.tests[test].tester.(*attribute)), p.shape.tests[test].kind
			}
		}
		if _, known := numbers[t]; !known {
			numbers[t], r.trees = int32(len(r.trees)), append(r.trees, t)
		}
		r.treeOf = append(r.treeOf, numbers[t])
		for slot := p.from; slot < p.to; slot++ {
			r.order = append(r.order, radix.Item{Index: int32(len(r.places))})
			r.places = append(r.places, place{int32(i), int32(slot)})
		}
	}
	return r
}

// number returns the number by which nodes refer to an attribute.
func (a *anchor) number(of *attribute) uint8 {
	if !slices.Contains(a.ranges, of) {
		a.ranges = append(a.ranges, of)
	}
	return uint8(slices.Index(a.ranges, of) + 1)
}

// arrange returns the slots in their order.
func (r *arrangement) arrange() []place {
	a, buckets := r.anchor, r.findBuckets()
	r.sortByRange(r.order, 0)
	for i := range r.order {
		index := r.order[i].Index
		r.order[i].Key = int64(buckets[index])<<32 | int64(r.treeOf[r.places[index].part])
	}
	r.sorter.Sort(r.order)
	for from := 0; from < len(r.order); {
		key, to := r.order[from].Key, from+1
		for to < len(r.order) && r.order[to].Key == key {
			to++
		}
		if int(key>>32) == len(a.starts) {
			a.starts = append(a.starts, int32(len(a.nodes)))
		}
		r.cutSlabs(from, to)
		r.addNodes(r.trees[int32(key)], from, to)
		from = to
	}
	a.starts = append(a.starts, int32(len(a.nodes)))
	ordered := make([]place, len(r.order))
	for i, item := range r.order {
		ordered[i] = r.places[item.Index]
	}
	return ordered
}

// findBuckets returns the bucket of each place, and gives the anchor the means to find them.
func (r *arrangement) findBuckets() []int32 {
	a, first := r.anchor, r.draft.parts[0]
	key := make([]column.Vector, len(first.filing.keys))
	for k, test := range first.filing.keys {
		switch tester := first.shape.tests[test].tester.(type) {
		case *attribute:
			a.equal = append(a.equal, tester)
		case *matcher:
			a.matcher = tester
		}
		key[k].Resize(column.Int, len(r.places))
		for i, at := range r.places {
			p := &r.draft.parts[at.part]
			key[k].Words[i] = p.shape.bound(int(at.slot), p.filing.keys[k]).low
		}
	}
	a.table = keys.New(slices.Repeat([]column.Type{column.Int}, len(key))...)
	buckets := a.table.Intern(key, len(r.places), nil)
	if len(key) != 1 {
		return buckets
	}
	values := a.table.Keys().Columns[0].Words
	if a.matcher != nil {
		a.finder = a.matcher.patterns.finder(values, a.matcher.pattern)
	}
	all := bound{low: values[0]}
	for _, value := range values {
		all = all.union(bound{low: value})
	}
	if a.matcher != nil || all.width < 8*uint64(len(values))+1024 {
		a.least, a.direct, a.table = all.low, slices.Repeat([]int32{keys.None}, int(all.width)+1), nil
		for bucket, value := range values {
			a.direct[value-a.least] = int32(bucket)
		}
	}
	return buckets
}

// rangeOf returns a slot's first or second range.
func (r *arrangement) rangeOf(item radix.Item, side int) bound {
	at := r.places[item.Index]
	if p := &r.draft.parts[at.part]; p.filing.ranges[side] != none {
		return p.shape.bound(int(at.slot), p.filing.ranges[side])
	}
	return anyKey
}

func (r *arrangement) sortByRange(items []radix.Item, side int) {
	for i, item := range items {
		low, high := r.rangeOf(item, side).limits()
		if items[i].Key = low; low == math.MinInt64 {
			items[i].Key = high
		}
	}
	r.sorter.Sort(items)
}

// cutSlabs sorts each slab of a run by its second range.
func (r *arrangement) cutSlabs(from, to int) {
	f := r.draft.parts[r.places[r.order[from].Index].part].filing
	leaves := float64(to-from) / leafSize
	if leaves <= 1 || f.ranges[1] == none {
		return
	}
	size := leafSize << int(math.Round(math.Log2(leaves/f.cuts(leaves))))
	for start := from - from%leafSize; start < to && size > leafSize; start += size {
		r.sortByRange(r.order[max(start, from):min(start+size, to)], 1)
	}
}

// addNodes appends the tree over a run of slots, and returns its bounds. Leaves end at multiples of leafSize,
// so none crosses a page.
func (r *arrangement) addNodes(t tree, from, to int) [2]bound {
	a, at, base := r.anchor, len(r.anchor.nodes), from-from%leafSize
	a.nodes = append(a.nodes, node{})
	n := node{attributes: t.attributes, bounds: [2]bound{r.rangeOf(r.order[from], 0), r.rangeOf(r.order[from], 1)}}
	include := func(bounds [2]bound) { n.bounds = [2]bound{n.bounds[0].union(bounds[0]), n.bounds[1].union(bounds[1])} }
	if to-base <= leafSize {
		n.first, n.count = int32(from), uint8(to-from)
		for _, item := range r.order[from+1 : to] {
			include([2]bound{r.rangeOf(item, 0), r.rangeOf(item, 1)})
		}
	} else {
		size := leafSize
		for size*fanOut < to-base {
			size *= fanOut
		}
		for start := base; start < to; start += size {
			include(r.addNodes(t, max(start, from), min(start+size, to)))
		}
	}
	n.skip = int32(len(a.nodes))
	a.nodes[at] = n
	return n.bounds
}
