package column

import "github.com/eddyq/eddyq/internal/snap"

// Transfer writes or reads the vector, with its type. An arena is written whole.
func (v *Vector) Transfer(c *snap.Coder) {
	if snap.Int(c, &v.Type); c.Reading() {
		v.Reset(v.Type)
	}
	snap.Numbers(c, &v.Words)
	snap.Numbers(c, &v.Nulls)
	snap.Numbers(c, &v.Bytes)
	if len(v.Nulls) != 0 && len(v.Nulls) != len(v.Words) {
		c.Fail(snap.ErrMalformed)
	}
}

// Transfer writes or reads the batch. If it has the right number of columns already, pointers to them stay good.
func (b *Batch) Transfer(c *snap.Coder) {
	snap.Int(c, &b.Len)
	if n := c.Len(len(b.Columns)); n != len(b.Columns) {
		b.Columns = make([]Vector, n)
	}
	for i := range b.Columns {
		if b.Columns[i].Transfer(c); b.Columns[i].Len() != b.Len {
			c.Fail(snap.ErrMalformed)
		}
	}
}

// Transfer writes or reads the pool, whose rows keep their numbers.
func (p *Pool) Transfer(c *snap.Coder) {
	p.Batch.Transfer(c)
	snap.Numbers(c, &p.free)
	snap.Int(c, &p.garbage)
}

// InUse returns whether each row is in use.
func (p *Pool) InUse() []bool {
	used := make([]bool, p.Len)
	for row := range used {
		used[row] = true
	}
	for _, row := range p.free {
		used[row] = false
	}
	return used
}
