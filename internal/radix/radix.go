// Package radix sorts by integer keys in linear time. Filing a million queries, or ordering a batch's
// results, by comparisons would cost more than all the rest of that work.
package radix

import (
	"math/bits"
	"slices"
)

// An Item is a key, and the place of whatever it is the key of.
type Item struct {
	Key   int64
	Index int32
	Part  int32 // for a place in one of several lists
}

// A Sorter holds the memory for sorting. The zero value is ready to use.
type Sorter struct{ spare []Item }

const (
	digitBits  = 8
	smallCount = 48 // below this, insertion is faster
)

// Sort sorts items by key, keeping the order of those with equal keys.
func (s *Sorter) Sort(items []Item) {
	if len(items) < smallCount {
		insertion(items)
		return
	}
	least, sorted := items[0].Key, true
	for i := 1; i < len(items); i++ {
		least, sorted = min(least, items[i].Key), sorted && items[i-1].Key <= items[i].Key
	}
	if sorted {
		return
	}
	var varying uint64
	for _, item := range items {
		varying |= uint64(item.Key - least)
	}
	s.spare = slices.Grow(s.spare[:0], len(items))[:len(items)]
	from, to := items, s.spare
	for varying != 0 {
		shift := bits.TrailingZeros64(varying)
		varying &^= (1<<digitBits - 1) << shift
		distribute(from, to, least, shift)
		from, to = to, from
	}
	copy(items, from)
}

// distribute copies items in the order of one digit of their distance from least.
func distribute(from, to []Item, least int64, shift int) {
	var places [1 << digitBits]int32
	for _, item := range from {
		places[uint8(uint64(item.Key-least)>>(shift&63))]++
	}
	var total int32
	for digit, count := range places {
		places[digit], total = total, total+count
	}
	for _, item := range from {
		place := &places[uint8(uint64(item.Key-least)>>(shift&63))]
		to[*place] = item
		*place++
	}
}

func insertion(items []Item) {
	for i, item := range items {
		for ; i > 0 && items[i-1].Key > item.Key; i-- {
			items[i] = items[i-1]
		}
		items[i] = item
	}
}
