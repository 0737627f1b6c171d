package rowset

import "github.com/eddyq/eddyq/internal/snap"

// Transfer writes the set, or reads it into an empty one. Rows keep their numbers.
func (s *Set) Transfer(c *snap.Coder) {
	s.rows.Transfer(c)
	n := c.Len(s.tree.Len())
	if !c.Reading() {
		s.tree.Ascend(func(m member) bool {
			snap.Ints(c, &m.bag, &m.row)
			return true
		})
		return
	}
	for range n {
		var m member
		if snap.Ints(c, &m.bag, &m.row); c.Err() == nil {
			s.tree.ReplaceOrInsert(m)
		}
	}
}
