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

// Transfer writes where the window's rows lie, or reads that into a window that has none. The space must be
// saved at the same moment. Of the indexes only the declared ones are kept.
func (d *Disk) Transfer(c *snap.Coder) {
	c.Fail(d.Err())
	for _, shelf := range []*Shelf{&d.rows, &d.parts, &d.queues} {
		d.transferShelf(c, shelf)
	}
	snap.Int(c, &d.held)
	snap.Ints(c, &d.next, &d.front.instant, &d.front.position)
	snap.List(c, &d.pushed, func(x *departure) {
		if snap.Ints(c, &x.leave, &x.row.instant, &x.row.position); c.Reading() {
			d.leaves[x.row.position] = x.leave
		}
	})
	snap.List(c, &d.declared, func(columns *[]int) {
		snap.List(c, columns, func(n *int) {
			if snap.Int(c, n); *n < 0 || *n >= len(d.Plan.Stream.Columns) {
				c.Fail(snap.ErrMismatch)
			}
		})
	})
	for _, columns := range d.declared {
		if c.Err() != nil {
			return
		}
		x, isNew := d.find(d.columns(columns))
		if isNew {
			x.isDeclared, x.users, d.indexes = true, 1, append(d.indexes, x)
		}
		d.transferShelf(c, &x.shelf)
	}
}

// Transfer codes the reader's strides. They only save counting, but they decide where spans end, and so how results interleave.
func (r *DiskReader) Transfer(c *snap.Coder) {
	for _, s := range []*stride{&r.entries, &r.expiries} {
		snap.Int(c, &s.n)
		snap.Int(c, &s.to)
	}
}

func (d *Disk) transferShelf(c *snap.Coder, shelf *Shelf) {
	var id uint64
	if !c.Reading() {
		id = (*shelf).ID()
	}
	if snap.Int(c, &id); c.Reading() && c.Err() == nil {
		if *shelf != nil {
			(*shelf).Drop()
		}
		*shelf = d.space.Open(id)
	}
}
