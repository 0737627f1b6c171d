package views

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/window"
)

// A result that queries may read has its cells after its line: a checksum of the view's columns, and then for each
// a varint that is 0 for NULL, 1 before a word, or 1 + the length of the bytes that follow.

// AppendCells appends a row to its line.
func AppendCells(dst []byte, layout uint32, rows *column.Batch, row int) []byte {
	dst = binary.BigEndian.AppendUint32(dst, layout)
	for c := range rows.Columns {
		switch v := &rows.Columns[c]; {
		case v.IsNull(row):
			dst = append(dst, 0)
		case v.Type.HasBytes():
			dst = append(binary.AppendUvarint(dst, uint64(1+len(v.Text(row)))), v.Text(row)...)
		default:
			dst = binary.BigEndian.AppendUint64(append(dst, 1), v.Words[row])
		}
	}
	return dst
}

// line returns the result's line, from after the seq.
func (c *cursor) line() []byte {
	text := c.value[textAt:]
	return text[:bytes.IndexByte(text, '\n')+1]
}

var errOtherColumns = errors.New("they are those of an earlier definition")

// appendRow appends the result's cells, and then its timestamp, to rows.
func (c *cursor) appendRow(rows *column.Batch, layout uint32) error {
	cells, last := c.value[textAt+len(c.line()):], len(rows.Columns)-1
	if len(cells) < 4 || binary.BigEndian.Uint32(cells) != layout {
		return errOtherColumns
	}
	cells = cells[4:]
	for i := range last {
		v := &rows.Columns[i]
		head, n := binary.Uvarint(cells)
		size := head - min(head, 1)
		if head > 0 && !v.Type.HasBytes() {
			size = 8
		}
		if n <= 0 || size > uint64(len(cells)-n) {
			return errShortValue
		}
		switch cell := cells[n:][:size]; {
		case head == 0:
			v.AppendNull()
		case v.Type.HasBytes():
			v.AppendText(cell)
		default:
			v.AppendWord(binary.BigEndian.Uint64(cell))
		}
		cells = cells[n:][size:]
	}
	rows.Columns[last].AppendWord(uint64(c.field(instantAt)))
	rows.Len++
	return nil
}

// A Recital reads the rows of a tape that is complete, for the queries that read its view.
type Recital struct {
	archive *Archive
	tape    Tape
	layout  uint32
	next    uint64

	Watermark int64 // no row to come is earlier
}

// Recite starts with the first of a tape's results that is within the retention of what is shown. A replay of the log
// must find the same ones, so no sweep touches the tape until [Archive.Unpin] passes the position that is given here.
func (a *Archive) Recite(t Tape, layout uint32, shown Shown, now int64, position uint64) *Recital {
	a.mu.Lock()
	a.pins[t.ID] = position
	a.mu.Unlock()
	r := &Recital{archive: a, tape: t, layout: layout, Watermark: window.Dawn}
	if shown.ID == t.ID {
		c, err := a.open(&shelf{Shown: shown})
		if err == nil {
			r.next = c.kept(now)
			err = c.close()
		}
		a.fail(err) // for Read to report
	}
	return r
}

// Unpin lets sweeps at the tapes whose recitals all began before a position.
func (a *Archive) Unpin(before uint64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	maps.DeleteFunc(a.pins, func(_, position uint64) bool { return position < before })
}

func (a *Archive) isPinned(tape uint64) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	_, pinned := a.pins[tape]
	return pinned
}

// Ended reports whether every row has been read.
func (r *Recital) Ended() bool { return r.next == r.tape.Count }

// Read appends about so many bytes of results to rows, which have the view's columns and then one for the timestamp.
func (r *Recital) Read(rows *column.Batch, most int) (size int, err error) {
	c, err := r.archive.open(&shelf{Shown: Shown{Tape: r.tape}})
	if err != nil {
		return 0, err
	}
	for ok := c.seek(r.next); !r.Ended() && size < most; ok = c.next() {
		if !ok || c.number() != r.next {
			err = fmt.Errorf("the result number %d is missing", r.next+1)
			break
		}
		if err = c.appendRow(rows, r.layout); err != nil {
			break
		}
		r.next, r.Watermark, size = r.next+1, window.Earlier(c.field(latestAt), r.tape.Slack), size+len(c.value)
	}
	return size, errors.Join(err, c.close())
}
