package snap

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"unsafe"
)

// apart is the size from which a list is written as a chunk of its own, if the buffer has no room for it.
const apart = 1 << 18

var isLittleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

// Numbers codes a list of fixed-size values, little-endian, at the speed of a copy. It reads into the list's memory.
func Numbers[T ~bool | ~uint8 | ~int32 | ~uint32 | ~int64 | ~uint64 | ~float64](c *Coder, list *[]T) {
	var zero T
	n, width := c.Len(len(*list)), int(unsafe.Sizeof(zero))
	size := n * width
	if c.reading {
		if size > len(c.data) {
			c.Fail(ErrMalformed)
			n, size = 0, 0
		}
		*list = slices.Grow((*list)[:0], n)[:n]
	}
	memory := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(*list))), size)
	switch {
	case c.reading:
		c.data = c.data[copy(memory, c.data):]
	case size >= apart && size > cap(c.data)-len(c.data):
		memory = slices.Clone(memory)
		c.full, c.data = append(c.full, c.data, memory), c.data[len(c.data):]
	default:
		c.data = append(c.data, memory...)
		memory = c.data[len(c.data)-size:]
	}
	if !isLittleEndian {
		for number := range slices.Chunk(memory, width) {
			slices.Reverse(number)
		}
	}
}

// List codes a list, with a function that codes one element.
func List[T any](c *Coder, list *[]T, element func(*T)) {
	if n := c.Len(len(*list)); c.reading {
		*list = make([]T, n)
	}
	for i := range *list {
		element(&(*list)[i])
	}
}

// Map codes a map in the order of its keys, with a function that codes one entry. Reading makes a new map.
func Map[K cmp.Ordered, V any](c *Coder, m *map[K]V, entry func(*K, *V)) {
	n := c.Len(len(*m))
	var key K
	var value V
	if !c.reading {
		for _, key = range slices.Sorted(maps.Keys(*m)) {
			value = (*m)[key]
			entry(&key, &value)
		}
		return
	}
	*m = make(map[K]V, n)
	for range n {
		key, value = *new(K), *new(V)
		entry(&key, &value)
		(*m)[key] = value
	}
}

// Named codes a map with strings for keys.
func Named[V any](c *Coder, m *map[string]V, value func(*V)) {
	Map(c, m, func(key *string, v *V) {
		c.String(key)
		value(v)
	})
}

// Numbered codes a map with integers for keys.
func Numbered[K Integer, V any](c *Coder, m *map[K]V, value func(*V)) {
	Map(c, m, func(key *K, v *V) {
		Int(c, key)
		value(v)
	})
}

// Array codes bytes whose number is fixed, such as a hash.
func (c *Coder) Array(bytes []byte) {
	switch {
	case !c.reading:
		c.data = append(c.data, bytes...)
	case len(c.data) < len(bytes):
		c.Fail(ErrMalformed)
	default:
		c.data = c.data[copy(bytes, c.data):]
	}
}
