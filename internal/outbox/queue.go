// Package outbox holds the queues of results that wait for sinks.
//
// A queue is an endless text of result lines, of which the part between its head and its tail is kept in Pebble.
// Both ends are the machine's state, and move only by logged commands. So a replay writes the same text again,
// and no write here needs a sync of its own.
package outbox

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2"

	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/internal/store"
)

// RefusalsKept is the most refused results that a queue keeps.
const RefusalsKept = 1000

const (
	pageSize    = 64 << 10 // a queue is erased, and sheds its oldest, a page at a time
	leastPages  = 16       // in a queue that is full
	asideBytes  = 4 << 20
	stampLength = 8
)

// A Place lies between two results of a queue.
type Place struct {
	Offset int64  // the bytes before it
	Number uint64 // the results before it
}

// Transfer writes or reads the place.
func (p *Place) Transfer(c *snap.Coder) {
	snap.Int(c, &p.Offset)
	snap.Int(c, &p.Number)
}

// A Refusal is a result that its receiver will never take.
type Refusal struct {
	At     int64
	Reason string
	Line   string
}

// Transfer writes or reads the refusal.
func (r *Refusal) Transfer(c *snap.Coder) {
	snap.Int(c, &r.At)
	c.String(&r.Reason)
	c.String(&r.Line)
}

// Stats describe a queue. The counts are of results, since the sink was defined.
type Stats struct {
	Backlog                     uint64
	Bytes, Capacity             int64
	Delivered, Dropped, Refused uint64
	Blocks                      bool // whether it is full, and refuses ingestion for that
}

// Given returns how many results the queue has ever had, which is the number of the latest.
func (s Stats) Given() uint64 { return s.Backlog + s.Delivered + s.Dropped + s.Refused }

// A Queue belongs to one sink. The machine changes it while it is locked, and one other goroutine reads it.
type Queue struct {
	id   uint64
	db   *pebble.DB
	wake chan struct{}

	// The machine's own: the results since the last commit.
	batch      *pebble.Batch
	block, key []byte
	end        Place

	mu               sync.Mutex
	head, tail       Place
	pages            []Place // where each begins. The first holds the head.
	capacity         int64
	blocks           bool // when it is full
	dropped, refused uint64
	aside            []Refusal
	err              error // of a write
}

// New returns an empty queue. No other in the database may ever have had its id.
func New(db *pebble.DB, id uint64) *Queue {
	return &Queue{id: id, db: db, wake: make(chan struct{}, 1), batch: db.NewBatch(), pages: []Place{{}}}
}

// ID returns what tells the queue from any other that its sink's name has had.
func (q *Queue) ID() uint64 { return q.id }

func keyOf(buffer []byte, id uint64, offset int64) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(append(buffer[:0], byte(store.Sinks)), id), uint64(offset))
}

// Limit sets the cap, and whether the queue then blocks ingestion or drops its oldest.
func (q *Queue) Limit(capacity int64, blocks bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.capacity, q.blocks = capacity, blocks
	q.shed()
}

// Append adds a result's line, with its newline, at a tick. Readers see it after [Queue.Commit].
func (q *Queue) Append(now int64, line []byte) {
	if len(q.block) == 0 {
		q.key, q.block = keyOf(q.key, q.id, q.end.Offset), binary.BigEndian.AppendUint64(q.block, uint64(now))
	}
	q.block, q.end = append(q.block, line...), Place{q.end.Offset + int64(len(line)), q.end.Number + 1}
	if q.end.Offset-q.pages[len(q.pages)-1].Offset >= min(pageSize, q.capacity/leastPages) {
		q.endBlock()
		q.pages = append(q.pages, q.end) // only the machine reads the pages
	}
}

func (q *Queue) endBlock() {
	if len(q.block) > 0 {
		_ = q.batch.Set(q.key, q.block, nil) // only an indexed batch can fail
		q.block = q.block[:0]
	}
}

// Commit hands the appended results to the reader.
func (q *Queue) Commit() {
	if q.endBlock(); q.batch.Empty() {
		return
	}
	err := q.batch.Commit(pebble.NoSync)
	q.batch.Reset()
	q.mu.Lock()
	defer q.mu.Unlock()
	q.fail(err)
	q.tail = q.end
	q.shed()
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

func (q *Queue) fail(err error) {
	if q.err == nil {
		q.err = err
	}
}

func (q *Queue) isOver() bool { return q.tail.Offset-q.head.Offset > q.capacity }

// shed drops whole pages until the queue is within its cap.
func (q *Queue) shed() {
	for !q.blocks && q.isOver() {
		next := q.tail
		if len(q.pages) > 1 {
			next = q.pages[1]
		}
		q.dropped += next.Number - q.head.Number
		q.moveHead(next)
	}
}

func (q *Queue) moveHead(to Place) {
	q.head = to
	passed := 0
	for passed+1 < len(q.pages) && q.pages[passed+1].Offset <= to.Offset {
		passed++
	}
	if passed > 0 {
		q.erase(q.pages[0].Offset, q.pages[passed].Offset)
		q.pages = q.pages[passed:]
	}
}

func (q *Queue) erase(from, to int64) {
	q.fail(q.db.DeleteRange(keyOf(nil, q.id, from), keyOf(nil, q.id, to), pebble.NoSync))
}

// Settle ends the wait of the results before a place. They were delivered, but for those that were refused.
func (q *Queue) Settle(to Place, refused []Refusal) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if to.Offset > q.tail.Offset {
		to = q.tail
	}
	if to.Offset <= q.head.Offset { // they were dropped meanwhile, and are counted as that
		return
	}
	to.Number = min(max(to.Number, q.head.Number), q.tail.Number)
	q.refused += min(uint64(len(refused)), to.Number-q.head.Number)
	q.moveHead(to)
	if len(refused) > 0 {
		q.setAside(refused)
	}
}

func (q *Queue) setAside(refused []Refusal) {
	q.aside = append(q.aside, refused...)
	first := len(q.aside)
	for bytes := 0; first > 0 && len(q.aside)-first < RefusalsKept && bytes < asideBytes; first-- {
		bytes += len(q.aside[first-1].Line)
	}
	q.aside = slices.Delete(q.aside, 0, first)
}

// Stats returns the queue's counts.
func (q *Queue) Stats() Stats {
	q.mu.Lock()
	defer q.mu.Unlock()
	return Stats{
		Backlog: q.tail.Number - q.head.Number, Bytes: q.tail.Offset - q.head.Offset, Capacity: q.capacity,
		Delivered: q.head.Number - q.dropped - q.refused, Dropped: q.dropped, Refused: q.refused, Blocks: q.blocks && q.isOver(),
	}
}

// Refused returns the latest results that were set aside, oldest first.
func (q *Queue) Refused() []Refusal {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Clone(q.aside)
}

// Erase deletes all that the queue holds, for a sink that has gone.
func (q *Queue) Erase() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.head = q.tail
	q.erase(0, -1)
}

// Transfer writes the queue's state, or reads it into a new queue. Reading erases what was written after it.
func (q *Queue) Transfer(c *snap.Coder) {
	q.mu.Lock()
	defer q.mu.Unlock()
	snap.Int(c, &q.id)
	q.head.Transfer(c)
	q.tail.Transfer(c)
	snap.List(c, &q.pages, func(p *Place) { p.Transfer(c) })
	snap.Int(c, &q.capacity)
	c.Bool(&q.blocks)
	snap.Ints(c, &q.dropped, &q.refused)
	snap.List(c, &q.aside, func(r *Refusal) { r.Transfer(c) })
	if c.Reading() && len(q.pages) == 0 {
		c.Fail(snap.ErrMalformed)
	}
	if c.Reading() && c.Err() == nil {
		q.end = q.tail
		q.erase(q.tail.Offset, -1)
	}
}

// EraseFrom deletes the queues from an id on. A recovery does that for those that its checkpoint does not know.
func EraseFrom(db *pebble.DB, id uint64) error {
	return db.DeleteRange(keyOf(nil, id, 0), store.After(store.Sinks.Key()), pebble.NoSync)
}
