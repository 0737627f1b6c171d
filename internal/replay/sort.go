package replay

import (
	"cmp"
	"context"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
)

// sortedRows is how many sorted rows go into a lane at once.
const sortedRows = 2048

// sorted holds all the rows of one lane, and gives them back in time order.
type sorted struct {
	rows    *column.Batch
	deletes []bool      // empty for a stream
	order   []sortedRow // those not yet given back

	picked []int32
	piece  piece
}

type sortedRow struct {
	time int64
	row  int32
}

// sort reads all of f, and puts in its place one file in memory for each source that has a time.
func (r *Replay) sort(ctx context.Context, f *file) error {
	all := make([]sorted, len(f.lanes))
	for i, l := range f.lanes {
		all[i].rows = column.NewBatch(l.source.Schema.Types()...)
	}
	var end error
	for end == nil {
		b, err := r.fetch(ctx, f)
		if err != nil {
			return err
		}
		for i := range b.rows.Parts {
			if s, part := f.lanes[i].source, &b.rows.Parts[i]; s.isTimed() {
				all[i].rows.AppendRange(&part.Batch, 0, part.Batch.Len)
				if s.Table != nil {
					all[i].deletes = appendDeletes(all[i].deletes, part.Deletes, part.Batch.Len)
				}
			}
		}
		end = b.err
	}
	var parts []*file
	var rest []*lane
	for i, l := range f.lanes {
		if all[i].rows.Len == 0 {
			rest = append(rest, l)
			continue
		}
		f.high = max(f.high, all[i].sort(l.source.Schema.Time))
		l.file = &file{name: f.name, high: never, lanes: []*lane{l}, sorted: &all[i]}
		parts = append(parts, l.file)
	}
	r.files = slices.Insert(r.files, slices.Index(r.files, f), parts...)
	f.lanes = rest
	r.end(f, end)
	return nil
}

// appendDeletes appends one entry for each of n rows, though more may be empty.
func appendDeletes(deletes, more []bool, n int) []bool {
	return append(append(deletes, more...), make([]bool, n-len(more))...)
}

// sort orders the rows by a column, and those with equal times as they came. It returns the greatest time.
func (s *sorted) sort(time int) int64 {
	s.order = make([]sortedRow, s.rows.Len)
	for row, word := range s.rows.Columns[time].Words {
		s.order[row] = sortedRow{int64(word), int32(row)}
	}
	slices.SortFunc(s.order, func(a, b sortedRow) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return cmp.Compare(a.row, b.row)
	})
	return s.order[len(s.order)-1].time
}

// next adds some more rows to l, and reports whether any are left.
func (s *sorted) next(l *lane) bool {
	if s.piece.rows == nil || len(l.pieces) > 0 {
		s.piece = piece{rows: column.NewBatch(s.rows.Types()...)}
	}
	n := min(len(s.order), sortedRows)
	s.picked, s.piece.deletes = s.picked[:0], s.piece.deletes[:0]
	for _, o := range s.order[:n] {
		s.picked = append(s.picked, o.row)
		if len(s.deletes) > 0 {
			s.piece.deletes = append(s.piece.deletes, s.deletes[o.row])
		}
	}
	s.piece.rows.Reset()
	s.piece.rows.AppendRows(s.rows, s.picked)
	l.add(s.piece)
	s.order = s.order[n:]
	return len(s.order) > 0
}
