package column

import (
	"encoding/binary"
	"slices"
)

// View returns rows [from, to) of v without copying them. The result is only to be read.
func (v *Vector) View(from, to int) Vector {
	view := Vector{Type: v.Type, Words: v.Words[from:to:to], Bytes: slices.Clip(v.Bytes)}
	if len(v.Nulls) != 0 {
		view.Nulls = v.Nulls[from:to:to]
	}
	return view
}

// Gather resets v to the given rows of src, whose arena it borrows. A negative row gives NULL.
func (v *Vector) Gather(src *Vector, rows []int32) {
	v.Resize(src.Type, len(rows))
	if src.Type.HasBytes() {
		v.Borrow(src.Bytes)
	}
	v.fill(0, src, rows)
}

// fill copies the words and NULLs of the given rows of src to v's rows from at on.
func (v *Vector) fill(at int, src *Vector, rows []int32) {
	words := v.Words[at:][:len(rows)]
	for i, row := range rows {
		if row < 0 {
			v.SetNull(at + i)
		} else {
			words[i] = src.Words[row]
		}
	}
	if len(src.Nulls) == 0 {
		return
	}
	for i, row := range rows {
		if row >= 0 && src.Nulls[row] {
			v.SetNull(at + i)
		}
	}
}

// AppendRow appends a copy of row i of src.
func (v *Vector) AppendRow(src *Vector, i int) {
	switch {
	case src.IsNull(i):
		v.AppendNull()
	case v.Type.HasBytes():
		v.AppendText(src.Text(i))
	default:
		v.AppendWord(src.Words[i])
	}
}

// AppendRows appends copies of the given rows of src. A negative row gives NULL.
func (v *Vector) AppendRows(src *Vector, rows []int32) {
	at := v.extend(len(rows))
	v.fill(at, src, rows)
	v.adopt(at, src.Bytes)
}

// AppendRange appends copies of rows [from, to) of src.
func (v *Vector) AppendRange(src *Vector, from, to int) {
	at := v.extend(to - from)
	copy(v.Words[at:], src.Words[from:to])
	if len(src.Nulls) != 0 && slices.Contains(src.Nulls[from:to], true) {
		v.padNulls()
		copy(v.Nulls[at:], src.Nulls[from:to])
	}
	v.adopt(at, src.Bytes)
}

// Reserve makes room for n more rows like those of src. Left to append, a large vector grows by a quarter at a time,
// and so is copied five times over.
func (v *Vector) Reserve(src *Vector, n int) {
	v.Words = slices.Grow(v.Words, n)
	if v.Type.HasBytes() && n > 0 {
		v.Bytes = slices.Grow(v.Bytes, src.TextSize()*n/src.Len())
	}
}

// TextSize returns the bytes that the rows take, which may be only a part of the arena.
func (v *Vector) TextSize() (size int) {
	for _, word := range v.Words {
		size += int(word & MaxBytes)
	}
	return size
}

// extend adds n rows with unset words, and returns the first.
func (v *Vector) extend(n int) int {
	at := len(v.Words)
	v.Words = slices.Grow(v.Words, n)[:at+n]
	if len(v.Nulls) != 0 {
		v.padNulls()
	}
	return at
}

// adopt copies the bytes of the rows from at on, whose words still point into arena.
func (v *Vector) adopt(at int, arena []byte) {
	if !v.Type.HasBytes() {
		return
	}
	words, own := v.Words[at:], v.Bytes
	// Moving one word is far cheaper than a call to copy, but in place it could spoil the next value.
	inPlace := cap(own) > 0 && cap(arena) > 0 && &own[:1][0] == &arena[:1][0]
	for i, word := range words {
		offset, length := Unspan(word)
		switch words[i] = Span(len(own), length); {
		case length == 0:
			words[i] = 0
		case length <= 8 && offset+8 <= len(arena) && len(own)+8 <= cap(own) && !inPlace:
			own = binary.LittleEndian.AppendUint64(own, binary.LittleEndian.Uint64(arena[offset:]))[:len(own)+length]
		default:
			own = append(own, arena[offset:offset+length]...)
		}
	}
	v.Bytes = own
}

// Keep drops every row but the given ones, which ascend, and closes the gaps in place.
// The rows' bytes must lie in row order, as appending leaves them.
func (v *Vector) Keep(rows []int32) {
	for i, row := range rows {
		v.Words[i] = v.Words[row]
	}
	if len(v.Nulls) != 0 {
		for i, row := range rows {
			v.Nulls[i] = v.Nulls[row]
		}
	}
	v.Truncate(len(rows))
	arena := v.Bytes
	v.Bytes = arena[:0]
	v.adopt(0, arena)
}
