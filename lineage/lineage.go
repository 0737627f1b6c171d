// Package lineage records where a tuple has been, and which queries it can still satisfy.
// It is not a supported API.
//
// CACQ gives each tuple one bit per query, which at a million queries is 125 KB. Here queries sit in pages
// of 64, and a tuple lists only the pages where some query is still live, so the work follows the candidates
// and not the number of queries. Done bits are kept once for a batch of tuples that travel together.
package lineage

import "math/bits"

// PageSize is the number of slots in a page. Slot s is bit s%PageSize of page s/PageSize.
const PageSize = 64

// An Entry says that a tuple is live for some slots of one page. The lineage of a batch is a list of
// entries, in the order of their tuples, none with an empty Word.
type Entry struct {
	Word  uint64
	Tuple int32
	Page  int32
}

// Count returns the number of tuples, and of (tuple, slot) pairs, in a batch's lineage.
func Count(live []Entry) (tuples, pairs int) {
	last := int32(-1)
	for _, e := range live {
		pairs += bits.OnesCount64(e.Word)
		if e.Tuple != last {
			tuples++
		}
		last = e.Tuple
	}
	return tuples, pairs
}

// Compact drops the entries whose word is empty, in place.
func Compact(live []Entry) []Entry {
	n := 0
	for _, e := range live {
		if live[n] = e; e.Word != 0 {
			n++
		}
	}
	return live[:n]
}

// Tuples returns the tuples that occur in a batch's lineage, reusing tuples.
func Tuples(live []Entry, tuples []int32) []int32 {
	tuples = tuples[:0]
	last := int32(-1)
	for _, e := range live {
		if e.Tuple != last {
			tuples = append(tuples, e.Tuple)
			last = e.Tuple
		}
	}
	return tuples
}

// Sources has a bit for each FROM item that a tuple has a row of.
type Sources uint16

// Only returns the set of one item.
func Only(item int) Sources { return 1 << item }

// Has reports whether item is in s.
func (s Sources) Has(item int) bool { return s&Only(item) != 0 }

// Covers reports whether every item of other is in s.
func (s Sources) Covers(other Sources) bool { return s&other == other }
