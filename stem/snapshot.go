package stem

import (
	"cmp"
	"slices"

	"github.com/eddyq/eddyq/internal/snap"
)

// Transfer writes the rows and the windows, or reads them into a SteM that has the same readers and no rows.
// Indexes are built again when they are needed. Clocks are told apart by the numbers that clockID gives them.
func (s *SteM) Transfer(c *snap.Coder, clockID func(*int64) int) {
	s.log.Transfer(c)
	snap.Int(c, &s.position)
	snap.Int(c, &s.evictAt)
	snap.Int(c, &s.evictions)
	views := slices.SortedFunc(slices.Values(s.views), func(a, b *view) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(clockID(a.owner), clockID(b.owner)))
	})
	c.Expect(len(views))
	for _, v := range views {
		v.Transfer(c)
	}
}
