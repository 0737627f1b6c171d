package why

import (
	"math"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// isTimed reports whether a row's lifetime follows from its own instant. Otherwise it depends on the rows after it.
func (it *item) isTimed() bool { return it.Window.InOrder() && it.Window.Rows == window.NoLimit }

// visible returns those of a log's rows [from, to) that are the instance's to see, and that pass some terms.
func (t *trial) visible(it *item, log *window.Log, from, to int, terms []*plan.Expr) []int32 {
	first, _ := slices.BinarySearch(log.Rows.Columns[it.positionColumn()].Words, uint64(it.Floor))
	if it.inner != nil && it.inner.Operator != plan.Boundaries {
		lane := plan.NewConst(column.IntValue(int64(it.inner.use.Owner)))
		terms = append(slices.Clip(terms), test(plan.Equal, plan.NewColumn(0, it.width(), column.Int), lane))
	}
	return t.passing(log.Rows, max(from, first), to, terms)
}

// copyRows appends some of a log's rows, with their instants.
func (t *trial) copyRows(dst *column.Batch, log *window.Log, rows []int32) {
	if !t.spend(costOfCopy * len(rows)) {
		return
	}
	for c := range log.Rows.Columns {
		dst.Columns[c].AppendRows(&log.Rows.Columns[c], rows)
	}
	for _, row := range rows {
		dst.Columns[len(dst.Columns)-1].AppendWord(uint64(log.Instants[row]))
	}
	dst.Len += len(rows)
}

// copyBetween appends the rows that came in (after, to] and pass some terms.
func (t *trial) copyBetween(dst *column.Batch, it *item, after, to int64, terms []*plan.Expr) {
	for _, log := range t.logs(it) {
		t.copyRows(dst, log, t.visible(it, log, countUpTo(log, after), countUpTo(log, to), terms))
	}
}

// isStill reports whether an item's source gets no row between its reader's clock and the trial's instant.
func (t *trial) isStill(it *item) bool {
	logs := t.logs(it)
	return it.frozen || len(logs[1].Instants) == 0 && it.taken(logs[0]) >= countUpTo(logs[0], t.at)
}

// taken returns how many of the stored rows have had their effect by the reader's clock.
func (it *item) taken(stored *window.Log) int {
	if it.Window.Prompt {
		return len(it.Reader.Leaves())
	}
	return countUpTo(stored, it.clock)
}

// rewind returns a window of its own with the rows that an item holds at its clock, and those that follow.
// It leaves out the rows that fail some terms, which must not change the lifetimes of the others.
func (t *trial) rewind(it *item, terms []*plan.Expr) (*window.Log, window.Window) {
	spec, log := it.Window, &window.Log{Rows: column.NewBatch(it.types...)}
	spec.Prompt = false
	w := window.New(log, spec)
	for i, source := range t.logs(it) {
		from, to, taken := 0, countUpTo(source, t.at), 0
		var leaves []int64
		if i == 0 && it.Disk == nil {
			from, leaves, taken = it.Reader.Oldest(it.clock), it.Reader.Leaves(), it.taken(source)
		}
		if it.frozen {
			to = taken
		}
		rows := slices.DeleteFunc(t.visible(it, source, from, to, terms), func(row int32) bool {
			return int(row) < len(leaves) && leaves[row] <= it.clock
		})
		if t.copyRows(log.Rows, source, rows); !t.spend(costOfFiling * len(rows)) {
			log.Rows.Truncate(len(log.Instants))
			break
		}
		for _, row := range rows {
			instant := source.Instants[row]
			if it.Window.Prompt && int(row) >= taken {
				instant = max(instant, it.clock+1) // a change that comes too late takes effect at once
			}
			log.Instants, log.Removes = append(log.Instants, instant), append(log.Removes, spec.Relation && source.Removes[row])
		}
	}
	w.Advance(it.instant(t.at))
	return log, w
}

// instant returns the instant at which an item is read, for a tuple at the given one.
func (it *item) instant(at int64) int64 {
	if it.frozen {
		return it.clock
	}
	return at
}

// held is [trial.rows] for a window that is not timed.
func (t *trial) held(it *item, at int64, terms []*plan.Expr) *column.Batch {
	still := t.isStill(it)
	early, late := partition(terms, func(term *plan.Expr) bool {
		return still || readsOnly(term, func(c int) bool { return slices.Contains(it.Window.Key, c) })
	})
	log, w := t.rewind(it, early)
	var events window.Events
	window.Held(w, it.instant(at), &events)
	held, rows := column.NewBatch(it.types...), column.NewBatch(it.types...)
	held.AppendRows(log.Rows, events.Rows)
	rows.AppendRows(held, t.passing(held, 0, held.Len, late))
	return rows
}

// moves returns the rows that enter and leave an item in the instants (after, to]. It is not for one that is read afresh.
func (t *trial) moves(it *item, after, to int64) *emit.Buffer {
	moves, spec := newBuffer(it.types), &it.Window
	if !t.spend(costOfLookup) || after >= to {
		return moves
	}
	if it.isTimed() {
		add := func(from, to int64, removed bool) {
			first := moves.Rows.Len
			t.copyBetween(moves.Rows, it, from, to, nil)
			for row := first; row < moves.Rows.Len; row++ {
				came := moves.Rows.Columns[it.instantColumn()].Int(row)
				if enter, leave := spec.Reached(came), spec.Expiry(came); enter < leave && removed {
					moves.List = append(moves.List, emit.Result{Instant: leave, Row: int32(row), Removed: true})
				} else if enter < leave {
					moves.List = append(moves.List, emit.Result{Instant: enter, Row: int32(row)})
				}
			}
		}
		add(spec.Edge(after), spec.Edge(to), false)
		add(spec.Gone(after), spec.Gone(to), true)
		return moves
	}
	var events window.Events
	for _, terms := range t.movingKeys(it) {
		log, w := t.rewind(it, terms)
		for removed, list := range []func(after, to int64, out *window.Events){w.Entries, w.Departures} {
			list(after, to, &events)
			for i, row := range events.Rows {
				moves.Rows.AppendRow(log.Rows, int(row))
				moves.Add(0, events.Instants[i], removed == 1)
			}
		}
	}
	return moves
}

// movingKeys returns terms that pick the keys of a window to which anything can happen after its clock.
func (t *trial) movingKeys(it *item) [][]*plan.Expr {
	rows := column.NewBatch(it.types...)
	logs := t.logs(it)
	t.copyRows(rows, logs[0], t.visible(it, logs[0], it.taken(logs[0]), countUpTo(logs[0], t.at), nil))
	t.copyRows(rows, logs[1], t.visible(it, logs[1], 0, logs[1].Rows.Len, nil))
	if gone := it.Window.Gone(t.at); gone != math.MinInt64 {
		t.copyBetween(rows, it, it.Window.Gone(it.clock), gone, nil)
	}
	return byKey(rows, t.passing(rows, 0, rows.Len, nil), it.Window.Key)
}
