package oracle

import (
	"fmt"
	"slices"
	"sort"
	"strings"
)

// A window has limits that are literals or parameters. With none it is unbounded.
type window struct {
	partition   []int
	rows        expr
	span        expr // RANGE
	slide       expr
	reach       expr // RANGE … ON
	on          int
	isNow       bool
	isPreceding bool
	isImplied   bool // by the name of a materialized window, or by OVER TIME
	isStored    bool // it is a materialized window
}

func (w *window) String() string { return "[" + w.words() + "]" }

func (w *window) words() string {
	text := clause(len(w.partition) > 0, " PARTITION BY %s", commas(columnNames(w.partition))) +
		clause(w.rows != nil, " ROWS %v", w.rows) +
		clause(w.span != nil, " RANGE %v", w.span) +
		clause(w.span == nil && w.slide != nil, " RANGE UNBOUNDED") +
		clause(w.slide != nil, " SLIDE %v", w.slide) +
		clause(w.reach != nil, " RANGE %v ON %s", w.reach, columns[w.on].name) +
		clause(w.isPreceding, " PRECEDING") +
		clause(w.isNow, " NOW")
	if text == "" {
		return "ROWS UNBOUNDED"
	}
	return strings.TrimSpace(text)
}

func (w *window) isBounded() bool { return w.rows != nil || w.span != nil || w.reach != nil || w.isNow }

// lengths tells the windows of a template's instances apart. It is empty if they all have the same.
func (w *window) lengths(params map[param]value) (text string) {
	for _, limit := range []expr{w.rows, w.span, w.slide, w.reach} {
		if p, isParam := limit.(param); isParam {
			text += fmt.Sprint(params[p], " ")
		}
	}
	return text
}

// stay returns for how long a row may be in the window.
func (w *window) stay(l *life) instant {
	if w.isNow {
		return 1
	}
	return l.duration(w.span, never)
}

// holds returns what the window holds of some events, which are in order.
func (w *window) holds(m *moment, events []*event, isPeriodic bool) (held []*event) {
	end, rows := m.at, int64(never)
	if w.slide != nil {
		end -= end%m.duration(w.slide, 0) + instant(rank(!isPeriodic))
	}
	if w.rows != nil {
		rows = w.rows.eval(m, nil).(int64)
	}
	events = events[upTo(events, end-w.stay(m.life)):upTo(events, end)]
	if w.reach != nil {
		return w.withinReach(m, events)
	}
	newer := map[[maxKeys]value]int64{}
	for _, e := range slices.Backward(events) {
		if w.isPreceding && e.position >= m.driving.position {
			continue
		}
		key := e.row.key(w.partition)
		if newer[key]++; newer[key] <= rows {
			held = append(held, e)
		} else if len(w.partition) == 0 {
			break
		}
	}
	return held
}

func (w *window) withinReach(m *moment, events []*event) []*event {
	events = only(events, func(e *event) bool { return e.row[w.on] != nil })
	greatest := map[[maxKeys]value]float64{}
	for _, e := range events {
		key := e.row.key(w.partition)
		if v, isKnown := greatest[key]; !isKnown || double(e.row[w.on]) > v {
			greatest[key] = double(e.row[w.on])
		}
	}
	reach := double(w.reach.eval(m, nil))
	return only(events, func(e *event) bool { return double(e.row[w.on]) > greatest[e.row.key(w.partition)]-reach })
}

// upTo returns how many events are at or before an instant.
func upTo(events []*event, t instant) int {
	return sort.Search(len(events), func(i int) bool { return events[i].at > t })
}
