package feed

import (
	"slices"
	"time"

	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/machine"
)

// A parcel is a batch that has been decoded.
type parcel struct {
	rows    *column.Batch
	deletes []bool  // for a table, one for each row
	owners  []int32 // the message of each row
	offsets []int64 // of each message
	faults  []fault // those not yet written, in order
	mark    connect.Mark
	logged  func()
	read    time.Time
	size    int // bytes, roughly
	lag     int64

	// For the merger.
	taken          int           // rows
	arrived, known time.Duration // when it came, and when its messages were first known to be there
	gate           gate
}

// A fault is some bad rows of a message, and the first of them.
type fault struct {
	message int32
	rows    int
	first   *codec.Error
}

func (p *parcel) reset() {
	p.rows.Reset()
	*p = parcel{rows: p.rows, deletes: p.deletes[:0], owners: p.owners[:0], offsets: p.offsets[:0]}
}

// isMarked is false if the outside system keeps the position.
func (p *parcel) isMarked() bool { return p.mark.Epoch != "" || p.mark.Next != 0 }

func (p *parcel) reject(message int, e *codec.Error) {
	if n := len(p.faults); n >= machine.RejectedKept && p.faults[n-machine.RejectedKept].message == int32(message) {
		p.faults[n-1].rows++
		return
	}
	p.faults = append(p.faults, fault{int32(message), 1, e})
}

// firstRow returns the first row of a message, or of the next that has any.
func (p *parcel) firstRow(message int32) int {
	row, _ := slices.BinarySearch(p.owners, message)
	return row
}

// passOver leaves out rows of the first message that are in the log already. Its bad rows went with them.
func (p *parcel) passOver(rows int) {
	if rows > 0 {
		p.taken = min(rows, p.firstRow(1))
		p.takeFaults(1)
	}
}

// takeFaults removes and returns those of the messages before one.
func (p *parcel) takeFaults(before int32) []fault {
	n := 0
	for n < len(p.faults) && p.faults[n].message < before {
		n++
	}
	taken := p.faults[:n]
	p.faults = p.faults[n:]
	return taken
}

// cut returns the mark that stands before a row, how many rows of its message come before it, and the faults up to there.
func (p *parcel) cut(row int) (at connect.Mark, rows int, faults []fault) {
	if at = p.mark; row == p.rows.Len {
		return at, 0, p.takeFaults(int32(len(p.offsets)))
	}
	message := p.owners[row]
	if at.Next, rows = p.offsets[message], row-p.firstRow(message); rows > 0 {
		message++
	}
	return at, rows, p.takeFaults(message)
}
