package catalog

import (
	"bytes"
	"hash/maphash"
	"math/bits"

	"github.com/eddyq/eddyq/internal/column"
)

// An idSet finds the repeats in a column of ids. It holds row numbers, where a map would hold a string for each.
type idSet struct {
	ids  *column.Vector
	seed maphash.Seed
	// A slot is 0, or 1 + a row in the bits of rowMask. Its other bits come from the id's hash, which spares
	// most collisions a visit to the text.
	slots   []uint32
	rowMask uint32
}

func newIDSet(ids *column.Vector) *idSet {
	return &idSet{
		ids: ids, seed: maphash.MakeSeed(),
		slots: make([]uint32, 1<<bits.Len(uint(ids.Len()*3/2))), rowMask: 1<<bits.Len(uint(ids.Len())) - 1,
	}
}

// add puts a row in the set, and returns the first row with its id.
func (s *idSet) add(row int) (first int) {
	id := s.ids.Text(row)
	hash := maphash.Bytes(s.seed, id)
	tag, last := uint32(hash>>32)&^s.rowMask, uint64(len(s.slots)-1)
	for at := hash & last; ; at = (at + 1) & last {
		slot := s.slots[at]
		if slot == 0 {
			s.slots[at] = tag | uint32(row+1)
			return row
		}
		if other := int(slot&s.rowMask) - 1; slot&^s.rowMask == tag && bytes.Equal(s.ids.Text(other), id) {
			return other
		}
	}
}
