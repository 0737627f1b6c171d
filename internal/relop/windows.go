package relop

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/keys"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// Windows is [plan.Group] for many windows over one stream, whose rows leave in order.
//
// Through [Group], each window would route, project and hash every row twice: as it enters and as it leaves.
// Here a driven block gives each row once, with its position as a last column. It is hashed once and kept once,
// and each lane is two cursors over those rows, with its aggregates in arrays by the shared group numbers.
type Windows struct {
	spec    *plan.Node
	log     window.Log
	keys    *keys.Table
	groupOf []int32 // by row
	stride  []int32 // by row: how far back its group's previous row is, which may be before the log's start
	rowsOf  []int32 // by group: how many of the log's
	latest  []int32 // by group: one more than its last row

	at     int64 // the end of the last span
	tracks []*track
	byLane map[uint32]*track

	gang      gang
	rows, ids []int32
	key       []column.Vector
	out       emit.Buffer
}

// NewWindows returns the operator for a node, with no lanes.
func NewWindows(spec *plan.Node, types []column.Type) *Windows {
	return &Windows{
		spec: spec, log: window.Log{Rows: column.NewBatch(types...)}, keys: keys.New(types[:spec.Keys]...),
		at: window.Dawn, byLane: map[uint32]*track{}, out: emit.Buffer{Rows: column.NewBatch(spec.Columns...)},
	}
}

// Open adds a lane, which sees the rows from a position on. None of them may have come yet.
func (w *Windows) Open(lane uint32, spec window.Spec, floor int64) {
	t := &track{groups: newGroups(w.spec, w.log.Rows, InOrder), Window: window.New(&w.log, spec), limits: spec, lane: lane, floor: floor}
	t.screen.aim(nil, nil, nil)
	w.tracks, w.byLane[lane] = append(w.tracks, t), t
}

// Track returns the rows that all the lanes share, which are only to be read, and the first position that one sees.
func (w *Windows) Track(lane uint32) (rows *window.Log, floor int64) {
	return &w.log, w.byLane[lane].floor
}

// Admit implements [Gated].
func (w *Windows) Admit(lane uint32, levels []Level) { w.byLane[lane].gate.widen(levels) }

// Close implements [emit.Operator].
func (w *Windows) Close(lane emit.Owner) {
	delete(w.byLane, uint32(lane))
	w.tracks = slices.DeleteFunc(w.tracks, func(t *track) bool { return t.lane == uint32(lane) })
	oldest := w.log.Rows.Len
	for _, t := range w.tracks {
		oldest = min(oldest, t.Oldest(w.at))
	}
	w.evictIfDue(oldest)
}

// Held returns the rows that it keeps, and their size in bytes.
func (w *Windows) Held() (rows, bytes int) {
	return w.log.Rows.Len, w.log.Rows.Size() + 8*cap(w.log.Instants) + 8*cap(w.groupOf) + w.keys.Size()
}

// Reach implements [emit.Scheduler].
func (w *Windows) Reach(after int64, n int) int64 {
	reach := int64(window.Never)
	for _, t := range w.tracks {
		if reach = min(reach, t.Reach(after, n)); t.gate.isDue {
			return after + 1
		}
	}
	return reach
}

// Run implements [emit.Operator].
func (w *Windows) Run(in *emit.Buffer, span emit.Span) *emit.Buffer {
	span.Work.SortByCause(in)
	w.take(in)
	w.at = span.To
	w.advanceAll(span, len(in.List))
	oldest := w.log.Rows.Len
	for _, t := range w.tracks {
		oldest = min(oldest, t.Oldest(span.To))
	}
	w.evictIfDue(oldest)
	span.Work.SortByInstant(&w.out)
	return &w.out
}

func (w *Windows) take(in *emit.Buffer) {
	w.rows, w.key = w.rows[:0], w.key[:0]
	for _, r := range in.List {
		w.rows, w.log.Instants = append(w.rows, r.Row), append(w.log.Instants, r.Instant)
	}
	from := w.log.Rows.Len
	w.log.Rows.AppendRows(in.Rows, w.rows)
	for c := range w.spec.Keys {
		w.key = append(w.key, w.log.Rows.Columns[c].View(from, w.log.Rows.Len))
	}
	w.ids = w.keys.Intern(w.key, len(w.rows), w.ids)
	w.groupOf, w.rowsOf = append(w.groupOf, w.ids...), emit.Extend(w.rowsOf, max(w.keys.Limit(), 1))
	w.latest = emit.Extend(w.latest, len(w.rowsOf))
	for i, id := range w.ids {
		w.rowsOf[id]++
		next := int32(from + i + 1)
		w.stride, w.latest[id] = append(w.stride, next-w.latest[id]), next
	}
}

// evictIfDue drops the rows before the oldest that any track holds, once they are the greater part, and
// the keys that only they had.
// Every track has taken those rows back, so the state of their groups is as new.
func (w *Windows) evictIfDue(oldest int) {
	if oldest <= max(w.log.Rows.Len/2, 4096) {
		return
	}
	for _, id := range w.groupOf[:oldest] {
		if w.rowsOf[id]--; w.rowsOf[id] == 0 {
			w.keys.Delete(id)
		}
	}
	w.rows = w.rows[:0]
	for row := oldest; row < w.log.Rows.Len; row++ {
		w.rows = append(w.rows, int32(row))
	}
	w.log.Rows.Keep(w.rows)
	w.log.Instants, w.groupOf = slices.Delete(w.log.Instants, 0, oldest), slices.Delete(w.groupOf, 0, oldest)
	w.stride = slices.Delete(w.stride, 0, oldest)
	for id, next := range w.latest {
		w.latest[id] = max(next-int32(oldest), 0)
	}
	if cap(w.groupOf) > 8*len(w.groupOf)+1<<15 {
		w.log.Rows.Trim()
		w.log.Instants, w.groupOf, w.stride = slices.Clone(w.log.Instants), slices.Clone(w.groupOf), slices.Clone(w.stride)
	}
}
