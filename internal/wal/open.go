package wal

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/durable"
)

// Torn describes an unfinished write that was cut off the end of a log.
type Torn struct {
	File          string
	Offset, Bytes int64
}

// Torn returns what [Open] cut off, or nil.
func (l *Log) Torn() *Torn { return l.torn }

// Open opens the log in a folder, or creates it. It checks every segment's header and length, and the records of the last.
// Those of the others are checked when they are read. All that it finds is durable when it returns.
func Open(fs vfs.FS, dir string, options Options) (*Log, error) {
	l := &Log{fs: fs, dir: dir, segmentBytes: cmp.Or(options.SegmentBytes, 64<<20)}
	if err := durable.MakeDir(fs, dir); err != nil {
		return nil, err
	}
	names, err := fs.List(dir)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if base, ok := parseName(name); ok {
			l.bases = append(l.bases, base)
		} else if strings.HasSuffix(name, suffix+durable.Temporary) {
			_ = fs.Remove(fs.PathJoin(dir, name)) // it only takes room
		}
	}
	slices.Sort(l.bases)
	for i := range l.bases {
		if err := l.check(i); err != nil {
			return nil, err
		}
	}
	if len(l.bases) == 0 {
		l.end, l.synced = options.Start, options.Start
		err = l.roll()
	} else {
		err = durable.SyncDir(fs, dir)
	}
	if err != nil {
		return nil, err
	}
	return l, nil
}

func (l *Log) check(i int) error {
	s, err := openSegment(l.fs, l.dir, l.bases[i])
	if err != nil {
		return err
	}
	defer s.file.Close()
	info, err := s.file.Stat()
	if err != nil {
		return err
	}
	limit := s.base + Position(info.Size()-firstOffset)
	if i == len(l.bases)-1 {
		return l.recoverTail(s, limit)
	}
	if limit < l.bases[i+1] {
		return s.damage(limit, "it ends before "+segmentName(l.bases[i+1])+" starts, so it was cut short or a segment is missing")
	}
	return nil
}

// recoverTail finds the end of the log in its last segment, whose file ends at the limit.
func (l *Log) recoverTail(s *segment, limit Position) error {
	mark, err := s.mark()
	if err != nil {
		return err
	}
	for l.end = s.base; l.end < max(limit, mark); {
		_, end, err := s.record(l.end, limit)
		if err == nil {
			l.end = end
			continue
		}
		// A file that ends within its very last record is a torn write too, of a disk that reported a sync too early.
		if damage := new(durable.DamageError); !errors.As(err, &damage) || l.end < mark && (end != mark || limit >= end) {
			return err
		}
		l.torn = &Torn{File: s.path, Offset: s.offset(l.end), Bytes: int64(limit - l.end)}
		break
	}
	// After a mere kill, the last records may be only in the system's cache.
	file, err := l.fs.OpenReadWrite(s.path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	if err := file.SyncData(); err != nil {
		file.Close()
		return durable.Classify(err)
	}
	l.head, l.spoiled = &segment{file: file, path: s.path, base: s.base}, l.torn != nil
	return l.settle(l.end, nil)
}
