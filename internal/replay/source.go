package replay

import (
	"slices"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/machine"
)

const (
	shortRun  = 128  // runs from several files that are shorter than this are gathered into one batch
	gatherMax = 4096 // of about so many rows
)

// A source is a stream or a table, with the lanes that feed it.
type source struct {
	*catalog.Source
	lanes []*lane // in the order of their files
	given int64   // the greatest time given
	ended bool    // whether the machine has been told of its end
	late  LateError

	view     column.Batch
	gathered *column.Batch
	deletes  []bool
	runs     []run // what is about to be pushed
}

// A run is a piece that has been taken from a lane.
type run struct {
	piece
	file *file
}

func newSource(s *catalog.Source) *source {
	return &source{Source: s, given: never, gathered: column.NewBatch(s.Schema.Types()...), late: LateError{Source: s}}
}

func (s *source) isTimed() bool { return s.Schema.Time >= 0 }

func (s *source) lateness() int64 {
	if s.Table != nil {
		return 0
	}
	return s.Stream.Lateness
}

// order puts tables before streams.
func (s *source) order() int {
	if s.Table != nil {
		return 0
	}
	return 1
}

// next returns the lane with the source's next row, and the greatest key up to which its rows precede those of
// all other lanes. It returns nil if the next row may be unread.
func (s *source) next() (first *lane, limit int64) {
	least, limit := int64(forever), int64(forever)
	for _, l := range s.lanes {
		switch floor := l.floor(); {
		case l.isDone():
		case first == nil:
			first, least = l, floor
		case floor < least:
			first, least, limit = l, floor, min(limit, least-1) // a tie goes to the earlier lane
		default:
			limit = min(limit, floor)
		}
	}
	if first == nil || len(first.pieces) == 0 {
		return nil, 0
	}
	return first, limit
}

// give pushes the rows of s up to the horizon and the first beyond it, but none with a key above the ceiling.
func (r *Replay) give(s *source, horizon, ceiling int64) {
	for gathered := 0; s.given <= horizon; {
		l, limit := s.next()
		if l == nil || l.floor() > ceiling {
			break
		}
		p := l.take(horizon, min(limit, ceiling))
		long := p.to-p.from >= shortRun
		if long {
			r.push(s)
		}
		s.runs, s.given = append(s.runs, run{p, l.file}), max(s.given, p.high)
		if gathered += p.to - p.from; long || gathered >= gatherMax {
			r.push(s)
			gathered = 0
		}
	}
	r.push(s)
	s.lanes = slices.DeleteFunc(s.lanes, (*lane).isDone)
}

// push gives the machine the runs that s has taken, as one batch.
func (r *Replay) push(s *source) {
	if len(s.runs) == 0 {
		return
	}
	if s.Stream != nil {
		r.giveTables(s.given)
	}
	receipt := r.machine.Push(s.batch())
	r.earliest = min(r.earliest, receipt.Earliest)
	if receipt.Late > 0 {
		s.noteLate(&receipt)
	}
	s.runs = s.runs[:0]
}

func (s *source) batch() machine.Input {
	if only := &s.runs[0]; len(s.runs) == 1 {
		s.view.ViewOf(only.rows, only.from, only.to)
		return machine.Input{Source: s.Source, Rows: &s.view, Deletes: deletesOf(only.deletes, only.from, only.to)}
	}
	s.gathered.Reset()
	s.deletes = s.deletes[:0]
	for i := range s.runs {
		p := &s.runs[i]
		s.gathered.AppendRange(p.rows, p.from, p.to)
		if s.Table != nil {
			s.deletes = appendDeletes(s.deletes, deletesOf(p.deletes, p.from, p.to), p.to-p.from)
		}
	}
	return machine.Input{Source: s.Source, Rows: s.gathered, Deletes: s.deletes}
}

func (s *source) noteLate(receipt *engine.Receipt) {
	late := &s.late
	if late.Rows == 0 {
		row, runs := receipt.FirstLate, s.runs
		for row >= runs[0].to-runs[0].from {
			row, runs = row-(runs[0].to-runs[0].from), runs[1:]
		}
		if late.File = runs[0].file.name; runs[0].lines != nil {
			late.Line = runs[0].lines.Line(runs[0].from + row)
		}
	}
	late.Rows += receipt.Late
	late.Lateness = max(late.Lateness, receipt.Lateness)
	late.missed = late.missed || receipt.Missed
}
