package store

import (
	"fmt"
	"log/slog"
	"math"

	"github.com/cockroachdb/pebble/v2"
)

// A Space is a range of keys with one owner. It is the first byte of each, and is part of the stored format.
type Space byte

// The spaces.
const (
	Views       Space = 'v' // the results of views, and their history
	Windows     Space = 'w' // the rows and indexes of DISK windows
	Idempotency Space = 'i'
	Sinks       Space = 's'
)

// Key returns a new key in the space, for the caller to append to.
func (s Space) Key() []byte { return append(make([]byte, 0, 48), byte(s)) }

// After returns the least key that is above all those with a prefix, which starts with a [Space].
func After(prefix []byte) []byte {
	n := len(prefix) - 1
	for prefix[n] == 0xff {
		n--
	}
	return append(prefix[:n:n], prefix[n]+1)
}

// DB returns the database, which is closed with the store. Every key starts with a [Space], and every write
// takes [pebble.NoSync]. A full disk does not fail a write: that waits in memory, and [Store.Full] reports it.
func (s *Store) DB() *pebble.DB { return s.db }

// Sync makes all the keys written so far durable. It fails, and does not wait, if the disk is full.
func (s *Store) Sync() error {
	if err := s.Full(); err != nil {
		return err
	}
	flushed, err := s.db.AsyncFlush()
	if err != nil {
		return err
	}
	return s.room.await(flushed)
}

// Full returns an error while the database is waiting for the disk. No new work should be accepted then.
func (s *Store) Full() error { return s.room.trouble() }

func (s *Store) openKeys(cacheBytes, bufferBytes int64, stamp uint64) error {
	s.room = newPatientFS(s.fs)
	options := &pebble.Options{
		FS:                 s.room,
		CacheSize:          cacheBytes,
		DisableWAL:         true,
		FormatMajorVersion: pebble.FormatTableFormatV6, // named, so that a newer Pebble does not change the format unasked
		MemTableSize:       uint64(bufferBytes),
		// Each merge rewrites the top level of an index, so it waits until the new files are six deep.
		L0CompactionThreshold: 12,
		TargetFileSizes:       [7]int64{8 << 20},
		// A writer holds the machine's lock, and must not be stopped there by a full disk.
		MemTableStopWritesThreshold: 8,
		L0StopWritesThreshold:       math.MaxInt32,
		Logger:                      pebbleLogger{s.logger},
		EventListener: &pebble.EventListener{
			BackgroundError: func(err error) { s.logger.Error("The database failed in the background", "err", err) },
			// The read that met the damage fails too. Pebble's default is to end the process.
			DataCorruption: func(info pebble.DataCorruptionInfo) {
				s.logger.Error("A file is damaged; restore the data folder from a backup", "file", info.Path, "err", info.Details)
			},
		},
	}
	options.Experimental.SpanPolicyFunc = cutAtShelves
	var db *pebble.DB
	err := s.room.unlessFull(func() (err error) {
		if err = s.checkStamp(options, stamp); err == nil {
			db, err = pebble.Open(s.path(keysDir), options)
		}
		return err
	})
	if err != nil {
		s.room.abandon()
		return fmt.Errorf("cannot open the database in %s: %w", s.path(keysDir), err)
	}
	s.db = db
	return nil
}

type pebbleLogger struct{ *slog.Logger }

func (l pebbleLogger) Infof(format string, args ...any)  { l.Debug(fmt.Sprintf(format, args...)) }
func (l pebbleLogger) Errorf(format string, args ...any) { l.Error(fmt.Sprintf(format, args...)) }

// Fatalf must not return. The log has all that was acknowledged, so a restart loses nothing.
func (l pebbleLogger) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
