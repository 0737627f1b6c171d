package feed

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/eddyq/eddyq/internal/codec"
)

const (
	runSize = 64 << 10 // bytes of messages that are decoded at once

	// Short rows of a wide stream are far larger in columns than as text, so the limit on a message bounds that too.
	maxGrowth, minRoom = 4, 16 << 20
)

// readMessages reads messages that are each an input of their own. Runs of those that are one line of JSON are read
// together, as lines: none can reach into the next, since a newline ends a record of JSON whatever is open.
func (d *decoder) readMessages() {
	messages := d.batch.Messages
	for i := 0; i < len(messages); {
		from := i
		for d.chunk.Clear(); i < len(messages) && d.chunk.Len() < runSize && d.spoiled[i] == nil; i++ {
			line := objectLine(messages[i].Data)
			if line == nil {
				break
			}
			d.chunk.AddLine(line)
		}
		if i > from {
			d.readRun(from, i)
		} else {
			d.readAlone(i)
			i++
		}
	}
}

// objectLine returns a message without its line ending, if it is one line that begins an object.
func objectLine(data []byte) []byte {
	if len(data) < 2 || data[0] != '{' {
		return nil
	}
	switch bytes.IndexByte(data, '\n') {
	case -1:
		return data
	case len(data) - 1:
		return data[:len(data)-1]
	}
	return nil
}

// readRun decodes the chunk, which holds messages [from, to). Each gives one row, or else is read again alone,
// so what a message gives never depends on its neighbours.
func (d *decoder) readRun(from, to int) {
	_ = d.lines.Decode(&d.chunk, &d.rows) // it skips every bad line of JSON
	next, row := from, 0
	keepUntil := func(end int) {
		d.keep(&d.rows.Parts[0], row, row+end-next)
		for row += end - next; next < end; next++ {
			d.parcel.owners = append(d.parcel.owners, int32(next))
		}
	}
	for _, bad := range d.rows.Bad {
		keepUntil(from + bad.Line - 1)
		d.readAlone(next)
		next++
	}
	keepUntil(to)
}

func (d *decoder) readAlone(message int) {
	p, data := d.parcel, d.batch.Messages[message].Data
	switch {
	case len(data) == 0 && !d.tombstones:
		return
	case d.spoiled[message] != nil:
		d.reject(message, d.spoiled[message])
		return
	case len(data) == 0:
		for _, at := range d.places {
			p.rows.Columns[at].AppendNull()
		}
		p.deletes = append(p.deletes, true)
		p.own(message, 1)
		return
	}
	d.alone.Reset(bytes.NewReader(data), "")
	room := max(maxGrowth*min(d.limits.Input, 1<<40), minRoom)
	for before := p.rowBytes(); int64(p.rowBytes()-before) <= room; {
		rows, err := d.alone.Next()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				d.reject(message, faultOf(err))
			}
			return
		}
		d.keep(&rows.Parts[0], 0, rows.Len())
		p.own(message, rows.Len())
		for _, bad := range rows.Bad {
			d.reject(message, bad)
		}
	}
	d.reject(message, faultOf(fmt.Errorf("%w: its rows take more than %d MiB of memory, and the rest are left out", codec.ErrInputSize, room>>20)))
}
