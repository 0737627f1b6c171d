package keys

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
)

// A fingerprint is one word for a key. A word, or a string of up to 7 bytes with its length, is its own
// fingerprint, and a match needs no second look. Anything else is hashed, and marked by its top byte.
// A word that happens to have that byte is merely compared twice.
const (
	hashedMark = 0xa5 << 56
	nullPrint  = hashedMark | 0x6e756c6c
)

// The seed differs between processes, so that input cannot be made to collide.
var (
	textSeed = maphash.MakeSeed()
	wordSeed = maphash.String(textSeed, "")
)

func isExact(print uint64) bool { return print>>56 != hashedMark>>56 }

func hashed(hash uint64) uint64 { return hash>>8 | hashedMark }

func mix(word uint64) uint64 {
	hi, lo := bits.Mul64(word^wordSeed, 0x9e3779b97f4a7c15)
	return (hi ^ lo) * 0xd6e8feb86659fd93
}

// fingerprints returns the fingerprints of rows [from, to) of key, reusing prints.
func fingerprints(key []column.Vector, from, to int, prints []uint64) []uint64 {
	prints = slices.Grow(prints[:0], to-from)[:to-from]
	if len(key) == 1 && len(key[0].Nulls) == 0 {
		v := &key[0]
		if !v.Type.HasBytes() {
			copy(prints, v.Words[from:to])
			return prints
		}
		for i, word := range v.Words[from:to] {
			prints[i] = textPrint(v.Bytes, word)
		}
		return prints
	}
	clear(prints)
	for c := range key {
		for i := range prints {
			if print := cellPrint(&key[c], from+i); len(key) == 1 {
				prints[i] = print
			} else {
				prints[i] = hashed(mix(mix(prints[i]) + print))
			}
		}
	}
	return prints
}

func cellPrint(v *column.Vector, row int) uint64 {
	switch {
	case v.IsNull(row):
		return nullPrint
	case v.Type.HasBytes():
		return textPrint(v.Bytes, v.Words[row])
	}
	return v.Words[row]
}

func textPrint(arena []byte, word uint64) uint64 {
	offset, length := column.Unspan(word)
	if length > 7 {
		return hashed(maphash.Bytes(textSeed, arena[offset:offset+length]))
	}
	if offset+8 <= len(arena) {
		return binary.LittleEndian.Uint64(arena[offset:])&(1<<(8*length&63)-1) | uint64(length)<<56
	}
	var padded [8]byte
	copy(padded[:], arena[offset:offset+length])
	return binary.LittleEndian.Uint64(padded[:]) | uint64(length)<<56
}
