package heap

import "github.com/eddyq/eddyq/internal/snap"

// Transfer writes or reads the heap, with a function that codes one value.
func (h *Min[T]) Transfer(c *snap.Coder, value func(*T)) {
	snap.Int(c, &h.pushed)
	snap.List(c, &h.items, func(x *item[T]) {
		value(&x.value)
		snap.Int(c, &x.key)
		snap.Int(c, &x.serial)
	})
}
