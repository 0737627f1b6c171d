package predindex

import (
	"math"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/keys"
	"github.com/eddyq/eddyq/internal/radix"
)

// A place is a slot of one of a draft's parts, with a key to sort it by.
type place = radix.Item

// An arrangement orders a draft's slots, and builds its anchor over them.
//
// Slots go by bucket, then by the ranges that their trees use. A run that is short comes first, and stays loose. A longer one is sorted
// by its first range and cut into slabs, and each slab is sorted by the second, so that a leaf's slots are close in both.
type arrangement struct {
	draft  *draft
	anchor *anchor
	order  []place
	trees  []tree
	treeOf []int32 // by part
	long   []place
	sorter radix.Sorter
}

// A tree is what the slots that share one have in common.
type tree struct {
	attributes [2]uint8
	kinds      [2]kind
}

func newArrangement(d *draft, a *anchor, scales map[*attribute]scale) *arrangement {
	r := &arrangement{draft: d, anchor: a, order: make([]place, 0, d.size)}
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
			r.order = append(r.order, place{Part: int32(i), Index: int32(slot)})
		}
	}
	a.scales = []scale{{}}
	for _, of := range a.ranges {
		a.scales = append(a.scales, scales[of])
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
	for i := range r.order {
		r.order[i].Key = int64(buckets[i])<<32 | int64(r.treeOf[r.order[i].Part])
	}
	r.sorter.Sort(r.order)
	for from := 0; from < len(r.order); {
		to := from + 1
		for to < len(r.order) && r.order[to].Key>>32 == r.order[from].Key>>32 {
			to++
		}
		r.addBucket(from, to)
		from = to
	}
	a.buckets = append(a.buckets, bucket{int32(len(r.order)), int32(len(a.loose)), int32(len(a.roots))})
	return r.order
}

// runLength returns how many of the first items have the same key.
func runLength(items []place) int {
	n := 1
	for n < len(items) && items[n].Key == items[0].Key {
		n++
	}
	return n
}

func (r *arrangement) addBucket(from, to int) {
	a, at := r.anchor, from
	a.buckets, r.long = append(a.buckets, bucket{int32(from), int32(len(a.loose)), int32(len(a.roots))}), r.long[:0]
	if len(a.ranges) == 0 {
		return
	}
	for rest := r.order[from:to]; len(rest) > 0; {
		run := rest[:runLength(rest)]
		if rest = rest[len(run):]; len(run) > leafSize {
			if len(run) == to-from {
				break
			}
			r.long = append(r.long, run...)
			continue
		}
		for _, item := range run {
			on := r.trees[int32(item.Key)].attributes[0]
			a.loose, r.order[at] = append(a.loose, newLoose(on, r.rangeOf(item, 0), a.scales[on])), item
			at++
		}
	}
	for copy(r.order[at:], r.long); at < to; {
		t, end := r.trees[int32(r.order[at].Key)], at+runLength(r.order[at:to])
		r.sortByRange(r.order[at:end], 0)
		r.cutSlabs(at, end)
		root, _ := r.newNode(t, at, end)
		a.roots, at = append(a.roots, root), end
	}
}

// findBuckets returns the bucket of each place, and gives the anchor the means to find them.
func (r *arrangement) findBuckets() []int32 {
	a, first := r.anchor, r.draft.parts[0]
	var key []column.Vector
	for k, test := range first.filing.keys {
		words := make([]uint64, len(r.order))
		for i, at := range r.order {
			p := &r.draft.parts[at.Part]
			words[i] = p.shape.bound(int(at.Index), p.filing.keys[k]).low
		}
		switch tester := first.shape.tests[test].tester.(type) {
		case *attribute:
			if slices.Min(words) == slices.Max(words) {
				a.fixed = append(a.fixed, fixedKey{tester, words[0]})
				continue
			}
			a.equal = append(a.equal, tester)
		case *matcher:
			a.matcher = tester
		}
		key = append(key, column.Vector{Type: column.Int, Words: words})
	}
	if len(key) == 0 {
		return make([]int32, len(r.order))
	}
	a.table = keys.New(slices.Repeat([]column.Type{column.Int}, len(key))...)
	buckets := a.table.Intern(key, len(r.order), nil)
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
func (r *arrangement) rangeOf(at place, side int) bound {
	if p := &r.draft.parts[at.Part]; p.filing.ranges[side] != none {
		return p.shape.bound(int(at.Index), p.filing.ranges[side])
	}
	return anyKey
}

func (r *arrangement) sortByRange(items []place, side int) {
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
	f := r.draft.parts[r.order[from].Part].filing
	leaves := float64(to-from) / leafSize
	if leaves <= 1 || f.ranges[1] == none {
		return
	}
	size := leafSize << int(math.Round(math.Log2(leaves/f.cuts(leaves))))
	for start := from - from%leafSize; start < to && size > leafSize; start += size {
		r.sortByRange(r.order[max(start, from):min(start+size, to)], 1)
	}
}

// newNode returns the root of the tree over a run of slots, and its bounds. It appends the other nodes.
func (r *arrangement) newNode(t tree, from, to int) (n node, bounds [2]bound) {
	a, base, size := r.anchor, from-from%leafSize, leafSize
	for size*fanOut < to-base {
		size *= fanOut
	}
	count := (to - base + size - 1) / size
	if n = (node{from: int32(from), to: int32(to), children: none, attributes: t.attributes}); size > leafSize {
		n.children, a.nodes = int32(len(a.nodes)), append(a.nodes, make([]node, count)...)
	}
	var children [2][fanOut]bound
	for i := range count {
		start, end := max(base+i*size, from), min(base+(i+1)*size, to)
		if size == leafSize {
			bounds = r.boundsOf(r.order[start:end])
		} else {
			var child node
			child, bounds = r.newNode(t, start, end)
			a.nodes[int(n.children)+i] = child
		}
		children[0][i], children[1][i] = bounds[0], bounds[1]
	}
	for side := range n.sides {
		n.sides[side], bounds[side] = newSide(children[side][:count])
	}
	return n, bounds
}

func (r *arrangement) boundsOf(leaf []place) (bounds [2]bound) {
	for side := range bounds {
		bounds[side] = r.rangeOf(leaf[0], side)
		for _, item := range leaf[1:] {
			bounds[side] = bounds[side].union(r.rangeOf(item, side))
		}
	}
	return bounds
}
