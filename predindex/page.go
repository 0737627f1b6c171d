package predindex

import (
	"math/bits"

	"github.com/eddyq/eddyq/lineage"
)

// A page is the bounds of 64 slots.
type page = [lineage.PageSize]bound

// failuresPortable returns the slots of word whose bound does not have key. It does not branch on the outcome,
// which is what a processor could not predict.
func failuresPortable(bounds *page, word, key uint64) (failed uint64) {
	for ; word != 0; word &= word - 1 {
		b := &bounds[bits.TrailingZeros64(word)%lineage.PageSize]
		_, borrow := bits.Sub64(b.width, key-b.low, 0)
		failed |= word & -word & -borrow
	}
	return failed
}
