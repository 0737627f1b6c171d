// Package wal is a durable log of opaque records, in segment files.
//
// A record's [Position] is the number of bytes that were logged before it, frames included. A segment is named for
// its first position, and holds exactly the records up to the next segment's. Whatever else lies in its file does not
// count. So the log is cut by starting a new segment, and no record is ever written over another.
//
// Only the last segment can hold a torn write, since a segment is synced before the next one is made. Its header has
// a mark, which is moved after each sync. A bad record before the mark was once whole on the disk, and is damage.
// One after the mark is a torn write, even if sound records follow it, as a disk may write its blocks in any order.
package wal

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/durable"
)

// A Position is a place between two records. The first is 0, and differences are bytes.
type Position int64

// After returns the position after a record of some size that is appended at p.
func (p Position) After(size int) Position { return p + Position(frameSize+size) }

// Options tune a log.
type Options struct {
	SegmentBytes int64    // the size past which a new segment is started; 64 MiB by default
	Start        Position // of a new log, which is to be a copy of another from there on
}

// ErrClosed is the error for a log that has been closed.
var ErrClosed = errors.New("the log is closed")

// A Log may be used from several goroutines. Appends go on while a sync waits for the disk.
type Log struct {
	fs           vfs.FS
	dir          string
	segmentBytes int64
	torn         *Torn

	syncing sync.Mutex // held while head is synced or replaced; taken before mu

	mu          sync.Mutex
	bases       []Position // of the segments, in order; never empty
	head        *segment   // the last segment, if it is open for writing
	spoiled     bool       // head has bytes after end, so it takes no more records
	end, synced Position
	failure     error // of a sync, until Rewind; or ErrClosed
	pins        int
	buffer      []byte
}

// Start returns the position of the oldest record that is kept.
func (l *Log) Start() Position {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.bases[0]
}

// End returns the position that the next record will have.
func (l *Log) End() Position {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.end
}

// Synced returns the position before which all records are durable.
func (l *Log) Synced() Position {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.synced
}

// Segments returns the first position of each segment, in order.
func (l *Log) Segments() []Position {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.bases)
}

// Append writes one record, whose payload is the chunks joined, and returns its position and the one after it.
// It is not durable before [Log.Sync]. If Append fails the record is not in the log, and a later one may succeed.
func (l *Log) Append(chunks ...[]byte) (at, end Position, err error) {
	size := 0
	for _, chunk := range chunks {
		size += len(chunk)
	}
	if int64(size) > math.MaxUint32 {
		return 0, 0, fmt.Errorf("a record of %d bytes is too large for the log", size)
	}
	sum := durable.Sum(0, chunks...)

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.needsSegment() {
		l.mu.Unlock()
		l.syncing.Lock()
		l.mu.Lock()
		if l.needsSegment() {
			err = l.roll()
		}
		l.syncing.Unlock()
	}
	if err = cmp.Or(l.failure, err); err != nil {
		return 0, 0, err
	}
	at = l.end
	l.buffer = appendFrame(l.buffer[:0], at, size, sum)
	for _, chunk := range chunks {
		l.buffer = append(l.buffer, chunk...)
	}
	_, err = l.head.file.WriteAt(l.buffer, l.head.offset(at))
	if cap(l.buffer) > 4<<20 {
		l.buffer = nil
	}
	if err != nil {
		l.spoiled = true
		return 0, 0, durable.Classify(err)
	}
	l.end = at.After(size)
	return at, l.end, nil
}

func (l *Log) needsSegment() bool {
	return l.failure == nil && (l.head == nil || l.spoiled || int64(l.end-l.head.base) >= l.segmentBytes)
}

// Roll starts a new segment unless the last is empty, so that [Log.DeleteBefore] can reach every record so far.
// It syncs the log, and can fail as [Log.Sync] does.
func (l *Log) Roll() error {
	l.syncing.Lock()
	defer l.syncing.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure != nil || l.end == l.bases[len(l.bases)-1] {
		return l.failure
	}
	return l.roll()
}

// roll starts a segment at the end. Both locks are held.
func (l *Log) roll() error {
	if l.head != nil {
		if l.synced < l.end {
			if err := l.settle(l.end, l.head.file.SyncData()); err != nil {
				return err
			}
		}
		l.closeHead()
	}
	path := l.fs.PathJoin(l.dir, segmentName(l.end))
	if err := durable.WriteFile(l.fs, path, append(format.Header(uint64(l.end)), encodeMark(l.end)...)); err != nil {
		return err
	}
	if len(l.bases) == 0 || l.bases[len(l.bases)-1] < l.end {
		l.bases = append(l.bases, l.end)
	}
	file, err := l.fs.OpenReadWrite(path, vfs.WriteCategoryUnspecified)
	if err == nil {
		l.head = &segment{file: file, path: path, base: l.end}
	}
	return durable.Classify(err)
}

func (l *Log) closeHead() {
	l.head.file.Close() // all that counts in it has been synced
	l.head, l.spoiled = nil, false
}

// Sync makes durable every record that was appended before the call, and returns [Log.Synced].
//
// If it fails, the records after that position are dropped, since nobody knows which of them the disk has.
// Append and Sync then give the same error until the caller has forgotten those records too, and calls [Log.Rewind].
func (l *Log) Sync() (Position, error) {
	l.syncing.Lock()
	defer l.syncing.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure != nil || l.synced == l.end {
		return l.synced, l.failure
	}
	file, end := l.head.file, l.end
	l.mu.Unlock()
	err := file.SyncData()
	l.mu.Lock()
	err = l.settle(end, err)
	return l.synced, err
}

// settle takes note of how a sync up to a position went.
func (l *Log) settle(end Position, err error) error {
	if err == nil {
		l.synced = end
		// The next sync carries the mark to the disk. One that lags is still true.
		_, _ = l.head.file.WriteAt(encodeMark(end), markOffset)
		return nil
	}
	l.failure, l.end = durable.Classify(err), l.synced
	// The next segment will cut the dropped records off. Until there is room for it, this hides them from a restart.
	_, _ = l.head.file.WriteAt(make([]byte, frameSize), l.head.offset(l.end))
	_ = l.head.file.SyncData()
	l.closeHead()
	return l.failure
}

// Rewind lets appends go on from [Log.Synced] after a failed sync, and otherwise does nothing. It returns [Log.End].
func (l *Log) Rewind() Position {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !errors.Is(l.failure, ErrClosed) {
		l.failure = nil
	}
	return l.end
}

// DeleteBefore removes the segments that lie wholly before a position, but never the last, and none during a copy.
func (l *Log) DeleteBefore(at Position) error {
	for {
		l.mu.Lock()
		if l.pins > 0 || len(l.bases) < 2 || l.bases[1] > at {
			l.mu.Unlock()
			return nil
		}
		err := l.fs.Remove(l.fs.PathJoin(l.dir, segmentName(l.bases[0])))
		if err == nil {
			l.bases = l.bases[1:]
		}
		l.mu.Unlock()
		// One at a time, or a crash could bring back an older segment without a newer one.
		if err = cmp.Or(err, durable.SyncDir(l.fs, l.dir)); err != nil {
			return err
		}
	}
}

// Drop is [Log.DeleteBefore], but reaches the last segment too if all of that lies before the position.
func (l *Log) Drop(before Position) error {
	if err := l.DeleteBefore(before); err != nil || before < l.End() {
		return err
	}
	// The segment that is being written is never deleted. Starting another needs room, so it comes second.
	if err := l.Roll(); err != nil {
		return err
	}
	return l.DeleteBefore(before)
}

// Close syncs the log and closes it.
func (l *Log) Close() error {
	_, err := l.Sync()
	l.syncing.Lock()
	defer l.syncing.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure = ErrClosed; l.head != nil {
		err = cmp.Or(err, l.head.file.SyncData()) // for the mark
		l.closeHead()
	}
	return err
}
