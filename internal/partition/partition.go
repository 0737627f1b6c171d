// Package partition tells which partition of a cluster a row belongs to.
//
// A partition's state holds only its own keys, so the hash is part of the stored format, and never changes.
package partition

import (
	"math"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/eddyq/eddyq/internal/column"
)

// Home is the partition that takes the streams with no key, and answers the queries that read no split stream.
const Home = 0

// A Share is one partition's place among them all. The zero Share is that of a machine in no cluster.
type Share struct{ Index, Count int }

// InCluster reports whether the share is that of a partition, even the only one.
func (s Share) InCluster() bool { return s.Count > 0 }

// Assign returns the partition of each row, by the values of its key columns, in the memory of into.
// Equal values go together, even if one is an int and the other a double. NULL is a key like any other.
func Assign(rows *column.Batch, key []int, count int, into []int32) []int32 {
	into = slices.Grow(into[:0], rows.Len)[:rows.Len]
	for row := range into {
		var hash Key
		for _, c := range key {
			hash = hash.With(&rows.Columns[c], row)
		}
		into[row] = int32(hash.Among(count))
	}
	return into
}

// A Key is the hash of some values, in order. The zero Key has none.
type Key uint64

// With returns the key that has one more value.
func (k Key) With(v *column.Vector, row int) Key { return Key(mix(uint64(k) + hashOf(v, row))) }

// Among returns the key's partition, of so many.
func (k Key) Among(count int) int { return reduce(uint64(k), count) }

// OfText returns the partition of a key that is one string.
func OfText(key string, count int) int { return reduce(mix(xxhash.Sum64String(key)), count) }

func hashOf(v *column.Vector, row int) uint64 {
	switch {
	case v.IsNull(row):
		return 0
	case v.Type == column.String:
		return xxhash.Sum64(v.Text(row))
	case v.Type == column.Int: // a comparison with a double may round it
		return math.Float64bits(float64(int64(v.Words[row])))
	}
	return v.Words[row]
}

// mix is the finalizer of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func reduce(hash uint64, count int) int {
	high, _ := bits.Mul64(hash, uint64(count))
	return int(high)
}
