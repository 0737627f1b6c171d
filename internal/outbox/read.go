package outbox

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"

	"github.com/cockroachdb/pebble/v2"
)

// An Item is a result in a queue.
type Item struct {
	Line  []byte // with its newline
	At    int64  // the tick at which it was given
	After Place
}

var errMissing = errors.New("a part of the queue is missing from the data folder: restore that from a backup, or rename the sink")

// Ready returns a channel that gets a token when results have been added.
func (q *Queue) Ready() <-chan struct{} { return q.wake }

// Read returns the oldest results: at most so many, and no more once they have so many bytes.
func (q *Queue) Read(most, size int) (items []Item, err error) {
	q.mu.Lock()
	from, tail := q.head, q.tail
	if q.err != nil || from.Offset >= tail.Offset {
		defer q.mu.Unlock()
		return nil, q.err
	}
	// Under the lock, so that it sees the queue as the head and the tail describe it.
	iter, err := q.db.NewIter(&pebble.IterOptions{LowerBound: keyOf(nil, q.id, 0), UpperBound: keyOf(nil, q.id, tail.Offset)})
	if q.mu.Unlock(); err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(iter.Close(), err) }()
	limit := min(tail.Offset, from.Offset+int64(size))
	for ok := iter.SeekLT(keyOf(nil, q.id, from.Offset+1)); from.Offset < limit && len(items) < most; ok = iter.Next() {
		if !ok {
			return nil, errMissing
		}
		key, value := iter.Key(), iter.Value()
		skip := stampLength + from.Offset - int64(binary.BigEndian.Uint64(key[len(key)-8:]))
		if skip < stampLength || skip >= int64(len(value)) {
			return nil, errMissing
		}
		// A replay after the log could not be written may order lines differently, and so leave the head inside one.
		inside := skip - stampLength - int64(bytes.LastIndexByte(value[stampLength:skip], '\n')+1)
		skip, from.Offset = skip-inside, from.Offset-inside
		at := int64(binary.BigEndian.Uint64(value))
		for line := range bytes.Lines(bytes.Clone(value[skip:])) {
			from = Place{from.Offset + int64(len(line)), from.Number + 1}
			if items = append(items, Item{line, at, from}); from.Offset >= limit || len(items) == most {
				break
			}
		}
	}
	return items, nil
}
