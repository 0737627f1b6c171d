// Package heap is a priority queue on int64 keys. Unlike container/heap it is stable, and does not
// allocate for each element.
package heap

// Min gives back values by ascending key, and those with equal keys in the order that they came.
// The zero value is empty.
type Min[T any] struct {
	items  []item[T]
	pushed uint64
}

type item[T any] struct {
	value  T
	key    int64
	serial uint64
}

func (a *item[T]) before(b *item[T]) bool {
	return a.key < b.key || a.key == b.key && a.serial < b.serial
}

// Len returns the number of values.
func (h *Min[T]) Len() int { return len(h.items) }

// Least returns the least key of a heap that is not empty.
func (h *Min[T]) Least() int64 { return h.items[0].key }

// Push adds a value.
func (h *Min[T]) Push(key int64, value T) {
	h.pushed++
	x := item[T]{value, key, h.pushed}
	at := len(h.items)
	h.items = append(h.items, x)
	for ; at > 0 && x.before(&h.items[(at-1)/2]); at = (at - 1) / 2 {
		h.items[at] = h.items[(at-1)/2]
	}
	h.items[at] = x
}

// Pop removes and returns the first value of a heap that is not empty.
func (h *Min[T]) Pop() (int64, T) {
	first, last := h.items[0], len(h.items)-1
	x, at := h.items[last], 0
	for child := 1; child < last; child = 2*at + 1 {
		if child+1 < last && h.items[child+1].before(&h.items[child]) {
			child++
		}
		if !h.items[child].before(&x) {
			break
		}
		h.items[at], at = h.items[child], child
	}
	h.items[at] = x
	h.items = h.items[:last]
	return first.key, first.value
}

// Clone returns a copy of h.
func (h *Min[T]) Clone() Min[T] {
	clone := *h
	clone.items = append([]item[T](nil), h.items...)
	return clone
}

// Clear removes every value.
func (h *Min[T]) Clear() { h.items = h.items[:0] }
