package window

import (
	"math"
	"slices"

	"github.com/eddyq/eddyq/internal/keys"
)

const noRow = -1

// A keyed window keeps a queue of rows for each key, and rows leave only from the front of their queue.
// That covers three things:
//
//   - PARTITION BY … ROWS n: a row pushes out the front of a full queue, and RANGE expires it.
//   - A table with a key: the same with n = 1, and removals.
//   - A bag: the key is the whole row, queues have no limit, and removals take the front.
type keyed struct {
	lifetimes
	spec Spec
	at   int64 // the last Advance

	keys    *keys.Table
	queues  []queue // by key
	key     []int32 // by row
	behind  []int32 // by row: the next of its queue
	expired int     // rows before this one need no expiring

	emptied []int32
}

type queue struct {
	front, back int32
	length      int64
	known       bool // false for a key number that is not in use
}

func newKeyed(log *Log, spec Spec) *keyed {
	w := &keyed{lifetimes: lifetimes{log: log}, spec: spec, at: math.MinInt64, keys: log.newKeys(spec.Key)}
	if !spec.Relation {
		w.key = w.skipPast()
		w.behind = slices.Clone(w.key)
	}
	return w
}

func (w *keyed) Reach(after int64, n int) int64 {
	reach := w.lifetimes.Reach(after, n)
	if w.spec.Range != NoLimit {
		// No row expires before the nth of those that are young enough to.
		reach = min(reach, Later(w.lifetimes.Reach(Earlier(after, w.spec.Range), n), w.spec.Range))
	}
	return reach
}

func (w *keyed) Advance(to int64) {
	if to <= w.at {
		return
	}
	const step = 4096 // bounds the scratch, and the keys that wait to be deleted
	for end := w.reached.count(w.log.Instants, to); len(w.enter) < end; {
		w.takeRows(len(w.enter), min(end, len(w.enter)+step))
		w.forget()
	}
	w.expire(to)
	w.forget()
	w.settle()
	// Until a reader's clock starts, no instant is closed for it.
	if to > Dawn {
		w.at = to
	}
}

func (w *keyed) takeRows(from, to int) {
	ids := w.intern(w.keys, w.spec.Key, from, to)
	for len(w.queues) < w.keys.Limit() {
		w.queues = append(w.queues, queue{})
	}
	for i, id := range ids {
		row, instant := int32(from+i), w.log.Instants[from+i]
		if w.spec.Prompt {
			instant = max(instant, w.at+1)
		}
		w.expire(instant)
		w.add(instant)
		w.key, w.behind = append(w.key, id), append(w.behind, noRow)
		q := &w.queues[id]
		q.known = true
		if w.spec.Relation && w.log.Removes[row] {
			w.leave[row] = instant
			w.pop(id, instant)
			continue
		}
		if q.length++; q.length == 1 {
			q.front = row
		} else {
			w.behind[q.back] = row
		}
		q.back = row
		if w.spec.Rows != NoLimit && q.length > w.spec.Rows {
			w.pop(id, instant)
		}
	}
}

// pop makes the front of a key's queue leave, if it has one.
func (w *keyed) pop(id int32, instant int64) {
	q := &w.queues[id]
	if q.length > 0 {
		w.end(q.front, instant)
		q.front = w.behind[q.front]
		q.length--
	}
	if q.length == 0 {
		w.emptied = append(w.emptied, id)
	}
}

// expire applies RANGE up to an instant. The oldest row of all is the front of its own queue.
func (w *keyed) expire(to int64) {
	if w.spec.Range == NoLimit {
		return
	}
	for ; w.expired < len(w.enter); w.expired++ {
		if w.leave[w.expired] != Never {
			continue
		}
		leave := Later(w.enter[w.expired], w.spec.Range)
		if leave > to || leave == Never {
			return
		}
		w.pop(w.key[w.expired], leave)
	}
}

// forget deletes the keys whose queues are still empty. It waits until no row at hand can refer to them.
func (w *keyed) forget() {
	for _, id := range w.emptied {
		if q := &w.queues[id]; q.known && q.length == 0 {
			q.known = false
			w.keys.Delete(id)
		}
	}
	w.emptied = w.emptied[:0]
}

func (w *keyed) Compact(kept, places []int32) {
	w.compact(kept, places)
	w.key, w.behind, w.expired = Keep(w.key, kept), Keep(w.behind, kept), 0
	for row, next := range w.behind {
		if next != noRow {
			w.behind[row] = places[next]
		}
	}
	for i := range w.queues {
		if q := &w.queues[i]; q.length > 0 {
			if q.front, q.back = places[q.front], places[q.back]; q.front == noRow {
				q.length, w.emptied = 0, append(w.emptied, int32(i))
			}
		}
	}
	w.forget()
}
