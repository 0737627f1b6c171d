package oracle

import (
	"sort"
	"strings"
	"time"
)

// A window has limits that are literals or parameters. With none it is unbounded.
type window struct {
	partition []int // at most two columns
	rows      expr
	span      expr // RANGE
	isNow     bool
}

func (w *window) String() string {
	var words []string
	if len(w.partition) > 0 {
		words = append(words, "PARTITION BY", commas(columnNames(w.partition)))
	}
	if w.rows != nil {
		words = append(words, "ROWS", w.rows.String())
	}
	if w.span != nil {
		words = append(words, "RANGE", w.span.String())
	}
	switch {
	case w.isNow:
		return "[NOW]"
	case len(words) == 0:
		return "[ROWS UNBOUNDED]"
	}
	return "[" + strings.Join(words, " ") + "]"
}

func (w *window) isBounded() bool { return w.rows != nil || w.span != nil || w.isNow }

func (w *window) hasParams() bool {
	_, rows := w.rows.(param)
	_, span := w.span.(param)
	return rows || span
}

// limits returns how many rows of a key the window holds, and for how long.
func (w *window) limits(m *moment) (rows int64, span instant) {
	rows, span = int64(never), never
	if w.rows != nil {
		rows = w.rows.eval(m, nil).(int64)
	}
	if w.span != nil {
		span = instant(w.span.eval(m, nil).(time.Duration))
	}
	if w.isNow {
		span = 1
	}
	return rows, span
}

// holds returns what the window holds of some events, which are in order.
func (w *window) holds(m *moment, events []*event) (held []row) {
	rows, span := w.limits(m)
	newer := map[[2]value]int64{}
	for i := upTo(events, m.at) - 1; i >= 0 && events[i].at > m.at-span; i-- {
		var key [2]value
		for k, c := range w.partition {
			key[k] = events[i].row[c]
		}
		if newer[key]++; newer[key] <= rows {
			held = append(held, events[i].row)
		} else if len(w.partition) == 0 {
			break
		}
	}
	return held
}

// upTo returns how many events are at or before an instant.
func upTo(events []*event, t instant) int {
	return sort.Search(len(events), func(i int) bool { return events[i].at > t })
}
