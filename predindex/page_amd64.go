//go:build !purego

package predindex

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2

// failures is [failuresPortable]. It also starts to fetch a leaf's worth of bounds that will be wanted soon.
func failures(bounds *page, word, key uint64, soon *bound) uint64 {
	if hasAVX2 {
		return failuresAVX2(bounds, word, key, soon)
	}
	return failuresPortable(bounds, word, key)
}

//go:noescape
func failuresAVX2(bounds *page, word, key uint64, soon *bound) uint64
