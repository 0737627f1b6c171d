package stem

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
)

// pageBytes is the text after which a page takes no more rows, and nor does a probe's visit.
const pageBytes = 1 << 20

// An id names a row of a DISK window. Ids sort by time, and so in the order that the rows came.
type id struct{ instant, position int64 }

const idSize = 16

// last is after every row.
var last = id{math.MaxInt64, math.MaxInt64}

// firstAfter returns the id that parts the rows up to an instant from the later ones.
func firstAfter(instant int64) id {
	if instant == math.MaxInt64 {
		return last
	}
	return id{instant + 1, 0}
}

func (a id) before(b id) bool {
	return a.instant < b.instant || a.instant == b.instant && a.position < b.position
}

func (a id) append(key []byte) []byte {
	return appendOrdered(appendOrdered(key, a.instant), a.position)
}

// idOf returns the id at the end of some bytes.
func idOf(key []byte) id {
	key = key[len(key)-idSize:]
	return id{readOrdered(key), readOrdered(key[8:])}
}

// appendOrdered appends 8 bytes that sort as n does.
func appendOrdered(key []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(key, uint64(n)^1<<63)
}

func readOrdered(key []byte) int64 { return int64(binary.BigEndian.Uint64(key) ^ 1<<63) }

// pastPrefix turns a key, in place, into the first that is after all those that begin with it.
func pastPrefix(key []byte) []byte {
	for len(key) > 0 && key[len(key)-1] == math.MaxUint8 {
		key = key[:len(key)-1]
	}
	if len(key) > 0 {
		key[len(key)-1]++
	}
	return key
}

// A Page is a few rows of a DISK window in memory, with the columns that any SteM of their stream has.
type Page struct {
	Rows     column.Batch
	Instants []int64 // at which something happens to each

	limit    int // of rows
	ids      []id
	ordinals []int64 // each row's number within its partition, under ROWS
}

func (p *Page) reset(d *Disk) {
	d.empty(&p.Rows)
	p.limit = d.batch
	p.Instants, p.ids, p.ordinals = p.Instants[:0], p.ids[:0], p.ordinals[:0]
}

// empty readies a batch for the window's rows.
func (d *Disk) empty(b *column.Batch) {
	fields := d.Plan.Stream.Columns
	b.Len, b.Columns = 0, slices.Grow(b.Columns[:0], len(fields)+1)[:len(fields)+1]
	for c, f := range fields {
		b.Columns[c].Reset(f.Type)
	}
	b.Columns[len(fields)].Reset(column.Int)
}

func (p *Page) isFull() bool { return p.Rows.Len >= p.limit || isHeavy(&p.Rows) }

func isHeavy(b *column.Batch) bool {
	bytes := 0
	for c := range b.Columns {
		bytes += len(b.Columns[c].Bytes)
	}
	return bytes >= pageBytes
}

func (p *Page) copyRow(row id, from *column.Batch, at int) {
	position := len(p.Rows.Columns) - 1
	for c := range position {
		p.Rows.Columns[c].AppendRow(&from.Columns[c], at)
	}
	p.Rows.Columns[position].AppendWord(uint64(row.position))
	p.Rows.Len++
	p.ids, p.ordinals = append(p.ids, row), append(p.ordinals, 0)
}

// encode appends the ith row as it is stored: its ordinal, and then its cells.
func (p *Page) encode(value []byte, i int) []byte {
	value = binary.AppendUvarint(value, uint64(p.ordinals[i]))
	for c := range len(p.Rows.Columns) - 1 {
		value = appendCell(value, &p.Rows.Columns[c], i)
	}
	return value
}

func (p *Page) decode(row id, value []byte, instant int64) {
	p.Instants, p.ids = append(p.Instants, instant), append(p.ids, row)
	p.ordinals = append(p.ordinals, decodeRow(&p.Rows, row, value))
}

// appendCell appends a 0 for a NULL, and otherwise one more than the length of the text or word that follows.
func appendCell(value []byte, v *column.Vector, i int) []byte {
	switch {
	case v.IsNull(i):
		return append(value, 0)
	case v.Type.HasBytes():
		text := v.Text(i)
		return append(binary.AppendUvarint(value, uint64(len(text))+1), text...)
	}
	return binary.LittleEndian.AppendUint64(append(value, 9), v.Words[i])
}

// decodeRow appends a stored row to a batch, and returns its ordinal.
func decodeRow(b *column.Batch, row id, value []byte) int64 {
	ordinal, at := binary.Uvarint(value)
	position := len(b.Columns) - 1
	for c := range position {
		length, size := binary.Uvarint(value[at:])
		if at += size; length == 0 {
			b.Columns[c].AppendNull()
			continue
		}
		cell := value[at : at+int(length)-1]
		if at += len(cell); b.Columns[c].Type.HasBytes() {
			b.Columns[c].AppendText(cell)
		} else {
			b.Columns[c].AppendWord(binary.LittleEndian.Uint64(cell))
		}
	}
	b.Columns[position].AppendWord(uint64(row.position))
	b.Len++
	return int64(ordinal)
}
