//go:build !amd64 || purego

package predindex

func failures(bounds *page, word, key uint64, _ *bound) uint64 {
	return failuresPortable(bounds, word, key)
}
