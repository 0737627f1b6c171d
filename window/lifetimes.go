package window

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/keys"
)

// lifetimes stores what a window cannot compute, because its rows leave in any order. It covers the rows
// that the window has taken in, and answers for the window.
type lifetimes struct {
	log          *Log
	enter, leave []int64
	departures   Events  // in time order
	gone         []int64 // for each row of the oldest run that has wholly left: the instant by which it all had

	head, tail, departed, reached finger

	columns []column.Vector
	ids     []int32
}

// skipPast takes in the rows that are in the log already, as rows that never existed, and returns a key for each.
func (l *lifetimes) skipPast() []int32 {
	l.enter, l.leave = slices.Clone(l.log.Instants), slices.Clone(l.log.Instants)
	l.settle()
	return slices.Repeat([]int32{keys.None}, len(l.enter))
}

// intern returns the keys of rows [from, to), until the next call.
func (l *lifetimes) intern(table *keys.Table, key []int, from, to int) []int32 {
	l.columns = l.columns[:0]
	for _, c := range key {
		l.columns = append(l.columns, l.log.Rows.Columns[c].View(from, to))
	}
	l.ids = table.Intern(l.columns, to-from, l.ids)
	return l.ids
}

// add gives the next row its enter.
func (l *lifetimes) add(enter int64) {
	l.enter, l.leave = append(l.enter, enter), append(l.leave, Never)
}

// end gives a row its leave. Calls must come in time order.
func (l *lifetimes) end(row int32, leave int64) {
	l.leave[row] = leave
	if l.enter[row] < leave {
		l.departures.Add(int(row), leave)
	}
}

// settle extends gone over the rows that have left.
func (l *lifetimes) settle() {
	for row := len(l.gone); row < len(l.leave) && l.leave[row] != Never; row++ {
		latest := l.leave[row]
		if row > 0 {
			latest = max(latest, l.gone[row-1])
		}
		l.gone = append(l.gone, latest)
	}
}

func (l *lifetimes) Entered(t int64) int  { return l.head.count(l.enter, t) }
func (l *lifetimes) Oldest(t int64) int   { return l.tail.count(l.gone, t) }
func (l *lifetimes) Leaves() []int64      { return l.leave }
func (l *lifetimes) Existed(row int) bool { return l.enter[row] < l.leave[row] }

func (l *lifetimes) Entries(after, to int64, out *Events) {
	out.Reset()
	for row, end := l.Entered(after), l.Entered(to); row < end; row++ {
		if l.enter[row] < l.leave[row] {
			out.Add(row, l.enter[row])
		}
	}
}

func (l *lifetimes) Departures(after, to int64, out *Events) {
	all := &l.departures
	from := l.departed.count(all.Instants, after)
	end := l.departed.count(all.Instants, to)
	out.Rows, out.Instants = append(out.Rows[:0], all.Rows[from:end]...), append(out.Instants[:0], all.Instants[from:end]...)
}

func (l *lifetimes) Reach(after int64, n int) int64 {
	if row := l.reached.count(l.log.Instants, after) + n - 1; row < len(l.log.Instants) {
		return l.log.Instants[row]
	}
	return Never
}

func (l *lifetimes) Mark(t int64, keep []bool) {
	for row := l.Oldest(t); row < len(keep); row++ {
		if row >= len(l.leave) || l.leave[row] > t {
			keep[row] = true
		}
	}
}

func (l *lifetimes) compact(kept, places []int32) {
	l.enter, l.leave, l.gone = Keep(l.enter, kept), Keep(l.leave, kept), l.gone[:0]
	l.settle()
	old := l.departures
	l.departures.Reset()
	for i, row := range old.Rows {
		if places[row] >= 0 {
			l.departures.Add(int(places[row]), old.Instants[i])
		}
	}
}

// Keep drops, in place, all but the kept elements of a list that covers the first rows of a log.
func Keep[T any](list []T, kept []int32) []T {
	n := 0
	for ; n < len(kept) && int(kept[n]) < len(list); n++ {
		list[n] = list[kept[n]]
	}
	return list[:n]
}
