package replay

import (
	"slices"

	"github.com/eddyq/eddyq/internal/codec"
	"github.com/eddyq/eddyq/internal/column"
)

// A lane holds the rows of one file for one source, from when they are read until they are given to the machine.
//
// A row's key is the greatest time in its lane up to and including it. Keys never fall, though times may,
// so lanes can be merged by key, and each row is then exactly as late as it is in its own file.
type lane struct {
	file   *file
	source *source
	schema int     // its source's place among the schemas of its file's parser
	pieces []piece // more than one only if the file had to be read on for the sake of another lane
	high   int64   // the key of the last row read
	given  int64   // the key of the last row given
	ended  bool    // whether all its rows have been read
}

// A piece is rows [from, to) of a block.
type piece struct {
	rows     *column.Batch
	deletes  []bool
	lines    *codec.Part // nil for sorted rows, which are never late
	from, to int
	high     int64 // the key of the last
}

func (l *lane) times(p *piece) []uint64 {
	return p.rows.Columns[l.source.Schema.Time].Words[p.from:p.to]
}

func (l *lane) add(p piece) {
	p.to, p.high = p.rows.Len, l.high
	for _, t := range l.times(&p) {
		p.high = max(p.high, int64(t))
	}
	l.pieces, l.high, l.file.high = append(l.pieces, p), p.high, max(l.file.high, p.high)
}

func (l *lane) isDone() bool { return l.ended && len(l.pieces) == 0 }

// floor returns the key of the next row, or the least that it can be if it is unread.
func (l *lane) floor() int64 {
	switch {
	case len(l.pieces) > 0:
		return max(l.given, int64(l.times(&l.pieces[0])[0]))
	case l.file.live:
		return l.file.high // a stream in a mixed pipe may never come, so it is taken to keep up with the others
	}
	return l.high
}

// take removes and returns the next rows: none with a key above limit, and at most one above horizon.
// The first must be within the limit.
func (l *lane) take(horizon, limit int64) piece {
	p := &l.pieces[0]
	run := *p
	if p.high > min(horizon, limit) {
		run.to, run.high = p.from, l.given
		for _, t := range l.times(p) {
			if int64(t) > limit || run.high > horizon {
				break
			}
			run.to, run.high = run.to+1, max(run.high, int64(t))
		}
	}
	if l.given, p.from = run.high, run.to; p.from == p.to {
		l.pieces = slices.Delete(l.pieces, 0, 1)
	}
	return run
}
