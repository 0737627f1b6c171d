package column

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
)

// OrderKey maps the word of a value without bytes to an integer that sorts as the value does.
// Neighbouring doubles get neighbouring keys, so "above x" is "from key+1 on" for every type.
func OrderKey(t Type, word uint64) int64 {
	key := int64(word)
	if t == Double && key < 0 {
		return math.MinInt64 - key
	}
	return key
}

// Compare orders row i of a and row j of b, which have one type: ascending, with NULLs last.
func Compare(a *Vector, i int, b *Vector, j int) int {
	if x, y := a.IsNull(i), b.IsNull(j); x || y {
		return cmp.Compare(BoolWord(x), BoolWord(y))
	}
	switch {
	case !a.Type.HasBytes():
		return cmp.Compare(OrderKey(a.Type, a.Words[i]), OrderKey(a.Type, b.Words[j]))
	case a.Type.IsArray():
		return compareArrays(a.Type.Elem(), a.Text(i), b.Text(j))
	}
	return bytes.Compare(a.Text(i), b.Text(j))
}

// CompareRows orders row i of a and row j of b by all of a's columns.
func CompareRows(a *Batch, i int, b *Batch, j int) int {
	for c := range a.Columns {
		if order := Compare(&a.Columns[c], i, &b.Columns[c], j); order != 0 {
			return order
		}
	}
	return 0
}

// Same reports whether row i of a and row j of b hold one value. NULL is the same as NULL.
func Same(a *Vector, i int, b *Vector, j int) bool {
	if a.IsNull(i) != b.IsNull(j) {
		return false
	}
	if a.Type.HasBytes() {
		return bytes.Equal(a.Text(i), b.Text(j))
	}
	return a.Words[i] == b.Words[j]
}

// CompareIntDouble orders n and f exactly, where converting either to the other's type could round.
func CompareIntDouble(n int64, f float64) int {
	switch {
	case f >= 1<<63:
		return -1
	case f < -(1 << 63):
		return 1
	}
	whole := int64(f)
	if n != whole {
		return cmp.Compare(n, whole)
	}
	return cmp.Compare(float64(whole), f)
}

// Rank returns an integer that never sorts against row i's value. It is exact for a type without bytes.
// For a String it is the first 8 bytes, so strings that differ only later have one rank.
func (v *Vector) Rank(i int) int64 {
	if !v.Type.HasBytes() {
		return OrderKey(v.Type, v.Words[i])
	}
	var head [8]byte
	copy(head[:], v.Text(i))
	return int64(binary.BigEndian.Uint64(head[:]) ^ 1<<63)
}
