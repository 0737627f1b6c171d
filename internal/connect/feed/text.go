package feed

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/connect"
)

var errUnreadable = errors.New("cannot be read")

// A lineFinder tells which message holds each of a rising series of lines.
type lineFinder struct {
	messages []connect.Message
	at       int // the message that was found last; -1 for the head
	end      int // its last line
}

func countLines(text []byte) int { return bytes.Count(text, []byte{'\n'}) }

func (f *lineFinder) find(line int) int {
	for line > f.end && f.at+1 < len(f.messages) {
		f.at++
		f.end += countLines(f.messages[f.at].Data)
	}
	return f.at
}

// readText reads records of one text. It reads the head before them and drops its rows, so the codec settles
// the format just as it would for the whole.
func (d *decoder) readText() error {
	b := d.batch
	if len(b.Messages) == 0 {
		return nil
	}
	d.joint = append(d.joint[:0], b.Head...)
	for i := range b.Messages {
		d.joint = append(d.joint, b.Messages[i].Data...)
	}
	splitter := d.text.NewSplitter(bytes.NewReader(d.joint), "")
	good := lineFinder{b.Messages, -1, countLines(b.Head)}
	bad := good
	for begun := false; ; begun = true {
		err := splitter.Next(&d.chunk)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && !begun && !d.skipGaps:
			// A wrong header would make every row bad, and a change of the declaration can still save them.
			return fmt.Errorf("%s %w: %s (correct the declaration, or set on_gap: skip to reject its rows)",
				b.Messages[0].Topic, errUnreadable, faultOf(err).Message())
		case err == nil:
			err = d.lines.Decode(&d.chunk, &d.rows)
			d.keepLines(&good, &bad)
		}
		if err != nil {
			for i := max(bad.find(faultOf(err).Line), 0); i < len(b.Messages); i++ {
				d.reject(i, &codec.Error{Column: faultOf(err).Column, Reason: faultOf(err).Reason})
			}
			return nil
		}
	}
}

// keepLines takes the rows of a chunk, good and bad, that lie past the head.
func (d *decoder) keepLines(good, bad *lineFinder) {
	part, faults, from := &d.rows.Parts[0], d.rows.Bad, 0
	rejectBefore := func(line int) {
		for ; len(faults) > 0 && faults[0].Line < line; faults = faults[1:] {
			if message := bad.find(faults[0].Line); message >= 0 {
				d.reject(message, faults[0])
			}
		}
	}
	for row := range part.Batch.Len {
		line := part.Line(row)
		rejectBefore(line)
		message := good.find(line)
		if message >= 0 && d.spoiled[message] == nil {
			d.parcel.owners = append(d.parcel.owners, int32(message))
			continue
		}
		if message >= 0 {
			d.reject(message, new(*d.spoiled[message]))
		}
		d.keep(part, from, row)
		from = row + 1
	}
	d.keep(part, from, part.Batch.Len)
	rejectBefore(len(d.joint) + 1)
}
