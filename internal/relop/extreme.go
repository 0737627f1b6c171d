package relop

import "github.com/eddyq/eddyq/internal/column"

// A ranking says which of two entries an extreme prefers. Min and max rank by value; first and last by arrival.
type ranking struct {
	values
	greatest bool
}

func (r *ranking) beats(a, b entry) bool {
	if r.greatest {
		return b.before(a)
	}
	return a.before(b)
}

func newExtreme(v values, greatest bool, turnover Turnover) accumulator {
	switch r := (ranking{v, greatest}); turnover {
	case InOrder:
		return &queuedExtreme{ranking: r}
	case Never:
		return &extreme{ranking: r}
	default:
		return &extreme{ranking: r, all: newMultiset()}
	}
}

// extreme keeps each group's best entry. If rows can leave it keeps the others too, and looks among them
// only when the best has gone.
type extreme struct {
	ranking
	states[champion]
	all *multiset
}

type champion struct {
	entry      // with a count of 0 for an empty group
	gone  bool // entry may have left, and must be looked up
}

func (x *extreme) update(group int32, row int, sign int64) {
	e, best := x.entry(group, row), &x.of[group]
	if x.all != nil && x.all.update(e, sign) == 0 && !x.beats(best.entry, e) {
		best.gone = true
	}
	if sign > 0 && !best.gone && (best.count == 0 || x.beats(e, best.entry)) {
		best.entry = e
	}
}

func (x *extreme) value(group int32) column.Value {
	best := &x.of[group]
	if best.gone {
		e, found := x.all.end(group, x.greatest)
		if *best = (champion{}); found {
			best.entry = e
		}
	}
	if best.count == 0 {
		return column.Null(x.argument.Type)
	}
	return x.ranking.value(best.entry)
}

func (x *extreme) clear(group int32) {
	if x.all != nil && x.of[group] != (champion{}) {
		x.all.clear(group)
	}
	x.states.clear(group)
}

// queuedExtreme is for rows that leave in order. An entry that a later one beats can never be the best,
// so each group keeps only a queue of the others, with the best in front.
type queuedExtreme struct {
	ranking
	states[contenders]
}

type contenders struct {
	entries []entry
	front   int
}

func (x *queuedExtreme) update(group int32, row int, sign int64) {
	e, q := x.entry(group, row), &x.of[group]
	if sign > 0 {
		for len(q.entries) > q.front && x.beats(e, q.entries[len(q.entries)-1]) {
			q.entries = q.entries[:len(q.entries)-1]
		}
		q.entries = append(q.entries, e)
		return
	}
	if q.entries[q.front] != e {
		return
	}
	if q.front++; 2*q.front >= len(q.entries) {
		q.entries, q.front = append(q.entries[:0], q.entries[q.front:]...), 0
	}
}

func (x *queuedExtreme) value(group int32) column.Value {
	q := &x.of[group]
	if len(q.entries) == 0 {
		return column.Null(x.argument.Type)
	}
	return x.ranking.value(q.entries[q.front])
}
