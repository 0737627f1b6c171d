package keys

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
)

// A fingerprint stands for a key. A word, or a string of up to 7 bytes with its length, is its own
// fingerprint, and a match needs no second look. The tag has room for a second column that is a small number,
// as an operator's lane is. Anything else is hashed, and marked by the word's top byte.
// A word that happens to have that byte is merely compared twice.
type fingerprint struct {
	word uint64
	tag  uint32
}

const (
	hashedMark = 0xa5 << 56
	nullPrint  = hashedMark | 0x6e756c6c
)

// The seed differs between processes, so that input cannot be made to collide.
var (
	textSeed = maphash.MakeSeed()
	wordSeed = maphash.String(textSeed, "")
	tagSeed  = maphash.String(textSeed, "tag") | 1
)

func (f fingerprint) isExact() bool { return f.word>>56 != hashedMark>>56 }

func (f fingerprint) hash() uint64 { return mix(f.word + uint64(f.tag)*tagSeed) }

func hashed(hash uint64) uint64 { return hash>>8 | hashedMark }

func mix(word uint64) uint64 {
	hi, lo := bits.Mul64(word^wordSeed, 0x9e3779b97f4a7c15)
	return (hi ^ lo) * 0xd6e8feb86659fd93
}

// fingerprints returns the fingerprints of rows [from, to) of key, reusing prints.
func fingerprints(key []column.Vector, from, to int, prints []fingerprint) []fingerprint {
	prints = slices.Grow(prints[:0], to-from)[:to-from]
	switch {
	case len(key) == 0:
		clear(prints)
		return prints
	case len(key[0].Nulls) != 0:
		for i := range prints {
			prints[i] = fingerprint{word: cellPrint(&key[0], from+i)}
		}
	case key[0].Type.HasBytes():
		for i, word := range key[0].Words[from:to] {
			prints[i] = fingerprint{word: textPrint(key[0].Bytes, word)}
		}
	default:
		for i, word := range key[0].Words[from:to] {
			prints[i] = fingerprint{word: word}
		}
	}
	for c := 1; c < len(key); c++ {
		for i := range prints {
			if word := cellPrint(&key[c], from+i); c == len(key)-1 && word <= math.MaxUint32 {
				prints[i].tag = uint32(word)
			} else {
				prints[i].word = hashed(mix(mix(prints[i].word) + word))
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
