package column

// A Pool is a batch whose rows come and go. A row keeps its number until it is freed.
type Pool struct {
	Batch
	free    []int32
	garbage int // bytes of the arenas that no row uses
	spare   []byte
}

// smallArena is the size up to which an arena is collected so often that its memory is worth keeping.
const smallArena = 1 << 16

// NewPool returns an empty pool with columns of the given types.
func NewPool(types ...Type) *Pool { return &Pool{Batch: *NewBatch(types...)} }

// Live returns the number of rows in use.
func (p *Pool) Live() int { return p.Len - len(p.free) }

// Reserve makes room for n more rows like those of the given columns.
func (p *Pool) Reserve(src []Vector, n int) {
	for c := range p.Columns {
		p.Columns[c].Reserve(&src[c], max(n-len(p.free), 0))
	}
}

// Add copies a row of the given columns, and returns its number.
func (p *Pool) Add(src []Vector, row int) int32 {
	if len(p.free) == 0 {
		for c := range p.Columns {
			p.Columns[c].AppendRow(&src[c], row)
		}
		p.Len++
		return int32(p.Len - 1)
	}
	at := p.free[len(p.free)-1]
	p.free = p.free[:len(p.free)-1]
	for c := range p.Columns {
		p.Columns[c].overwrite(int(at), &src[c], row)
	}
	return at
}

// Free gives up a row. It may move the bytes of the others.
func (p *Pool) Free(row int32) {
	p.free = append(p.free, row)
	arenas := 0
	for c := range p.Columns {
		if v := &p.Columns[c]; v.Type.HasBytes() {
			p.garbage += len(v.Text(int(row)))
			arenas += len(v.Bytes)
			v.Words[row] = 0
		}
	}
	// Collecting visits every row, so it waits until the garbage pays for that too.
	if p.garbage > arenas/2+p.Len+1024 {
		for c := range p.Columns {
			v := &p.Columns[c]
			arena := v.Bytes
			if v.Bytes = nil; cap(arena) <= smallArena {
				p.spare = append(p.spare[:0], arena...)
				v.Bytes, arena = arena[:0], p.spare
			}
			v.adopt(0, arena)
		}
		p.garbage = 0
	}
}

// overwrite makes row i a copy of a row of src.
func (v *Vector) overwrite(i int, src *Vector, row int) {
	if src.IsNull(row) {
		v.SetNull(i)
		return
	}
	if len(v.Nulls) != 0 {
		v.Nulls[i] = false
	}
	v.Words[i] = src.Words[row]
	if v.Type.HasBytes() {
		text := src.Text(row)
		v.Words[i] = Span(len(v.Bytes), len(text))
		v.Bytes = append(v.Bytes, text...)
	}
}

// Clear frees every row.
func (p *Pool) Clear() {
	p.Reset()
	p.free, p.garbage = p.free[:0], 0
}
