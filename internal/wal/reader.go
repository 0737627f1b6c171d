package wal

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

// ErrDeleted is wrapped by the error for a position before [Log.Start].
var ErrDeleted = errors.New("that part of the log has been deleted")

// A Reader gives a log's records in order, synced or not, while the log is being written. One goroutine uses it at a time.
type Reader struct {
	log     *Log
	at      Position
	segment *segment
}

// Read returns a reader from a position, which must be that of a record or the end.
func (l *Log) Read(from Position) *Reader { return &Reader{log: l, at: from} }

// Visit calls visit with each record from a position on, and the position after it, until visit returns false.
func (l *Log) Visit(from Position, visit func(record []byte, next uint64) bool) error {
	r := l.Read(from)
	defer r.Close()
	for {
		record, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil || !visit(record, uint64(r.at)) {
			return err
		}
	}
}

// Position returns the position of the record that Next will give, which is the end of the one that it gave last.
func (r *Reader) Position() Position { return r.at }

// Next returns a record's payload, which is valid until the next call. At the end of the log it returns [io.EOF],
// and can be called again when there is more.
func (r *Reader) Next() ([]byte, error) {
	base, limit, synced, err := r.log.locate(r.at)
	if err != nil {
		return nil, err
	}
	if r.segment == nil || r.segment.base != base {
		r.Close()
		if r.segment, err = openSegment(r.log.fs, r.log.dir, base); err != nil {
			return nil, err
		}
	}
	if r.at < synced {
		limit = min(limit, synced) // what is not synced may yet be dropped, so it is not read ahead
	}
	payload, end, err := r.segment.record(r.at, limit)
	if r.at >= synced {
		r.Close() // nor is its file kept, which may be replaced
	}
	if err == nil {
		r.at = end
	}
	return payload, err
}

// Close releases the reader's file. Next opens it again.
func (r *Reader) Close() {
	if r.segment != nil {
		r.segment.file.Close()
		r.segment = nil
	}
}

// locate returns the bounds of the segment that holds the record at a position, and how far the log is synced.
func (l *Log) locate(at Position) (base, limit, synced Position, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case at == l.end:
		return 0, 0, 0, io.EOF
	case at > l.end:
		return 0, 0, 0, fmt.Errorf("the log in %s ends at position %d, before %d: its last segment is missing or cut short", l.dir, l.end, at)
	case at < l.bases[0]:
		return 0, 0, 0, fmt.Errorf("the log in %s starts at position %d, after %d: %w", l.dir, l.bases[0], at, ErrDeleted)
	}
	next, _ := slices.BinarySearch(l.bases, at+1)
	if limit = l.end; next < len(l.bases) {
		limit = l.bases[next]
	}
	return l.bases[next-1], limit, l.synced, nil
}
