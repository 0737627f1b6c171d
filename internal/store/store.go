// Package store is the data folder: the log, the latest checkpoint, and a Pebble database for what is read by key.
//
// The log is the truth. The database has no log of its own: after a crash it holds all that was written before the
// last [Store.Sync], and the writes after that up to some point. Replaying the log must write the rest again.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/durable"
	"github.com/eddyq/eddyq/internal/wal"
)

// What a data folder holds.
const (
	lockFile       = "LOCK"
	formatFile     = "FORMAT"
	checkpointFile = "checkpoint"
	logDir         = "log"
	keysDir        = "keys"
)

// contents are the names that hold data. Others in the folder are left alone.
var contents = []string{keysDir, checkpointFile, logDir, formatFile}

// ErrFull is wrapped by every error, of the log too, that more room on the disk would cure.
var ErrFull = durable.ErrFull

// ErrLocked is wrapped by the error for a folder that another process has open.
var ErrLocked = errors.New("in use by another process")

// Options say where a store is. The zero value of each but Path is a default.
type Options struct {
	FS           vfs.FS // the disk by default; vfs.NewMem() keeps nothing
	Path         string
	SegmentBytes int64 // of the log
	CacheBytes   int64 // of the database, whose buffers for writing come out of it; 80 MiB by default
	BufferBytes  int64 // of each such buffer; 16 MiB by default
	Logger       *slog.Logger
}

// A Store is an open data folder. It may be used from several goroutines.
type Store struct {
	fs     vfs.FS
	dir    string
	logger *slog.Logger
	lock   io.Closer
	log    *wal.Log
	db     *pebble.DB
	room   *patientFS

	checkpointing sync.Mutex // held while the checkpoint is replaced
	closed        bool       // guarded by checkpointing
	backingUp     sync.Mutex
}

// Open opens a data folder, or creates it, and brings it to the present format.
func Open(options Options) (*Store, error) { return open(options, migrations[:]) }

func open(options Options, steps []migration) (*Store, error) {
	s := newStore(options)
	if err := s.open(options, steps); err != nil {
		_ = s.Close() // it could only repeat the error
		return nil, durable.Classify(err)
	}
	return s, nil
}

func newStore(options Options) *Store {
	return &Store{fs: cmp.Or(options.FS, vfs.Default), dir: options.Path, logger: cmp.Or(options.Logger, slog.New(slog.DiscardHandler))}
}

func (s *Store) acquire() error {
	if err := durable.MakeDir(s.fs, s.dir); err != nil {
		return fmt.Errorf("cannot make the data folder: %w", err)
	}
	lock, err := s.fs.Lock(s.path(lockFile))
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write in the data folder: %w", err)
	} else if err != nil {
		return fmt.Errorf("the data folder %s is %w: stop that one, or choose another --storage.path", s.dir, ErrLocked)
	}
	s.lock = lock
	return nil
}

func (s *Store) open(options Options, steps []migration) (err error) {
	if err := s.acquire(); err != nil {
		return err
	}
	if err := s.upgrade(steps); err != nil {
		return err
	}
	// These only take room.
	_ = s.fs.Remove(s.path(checkpointFile + durable.Temporary))
	_ = s.fs.RemoveAll(s.path(stagingDir))
	saved, err := s.openCheckpoint()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	} else if err == nil {
		saved.Close()
		for _, name := range []string{logDir, keysDir} {
			if names, _ := s.fs.List(s.path(name)); len(names) == 0 {
				return fmt.Errorf("%s is missing or empty: restore the data folder from a backup", s.path(name))
			}
		}
	}
	if s.log, err = wal.Open(s.fs, s.path(logDir), wal.Options{SegmentBytes: options.SegmentBytes}); err != nil {
		return err
	}
	if torn := s.log.Torn(); torn != nil {
		s.logger.Warn("Cut an unfinished write off the log", "file", torn.File, "offset", torn.Offset, "bytes", torn.Bytes)
	}
	if err := s.openKeys(cmp.Or(options.CacheBytes, 80<<20), cmp.Or(options.BufferBytes, 16<<20), saved.stamp); err != nil {
		return err
	}
	return durable.SyncDir(s.fs, s.dir)
}

func (s *Store) path(names ...string) string {
	return s.fs.PathJoin(append([]string{s.dir}, names...)...)
}

// Log returns the log, which is closed with the store.
func (s *Store) Log() *wal.Log { return s.log }

// Close syncs the log and releases the folder. Keys that were written since the last [Store.Sync] may be lost.
func (s *Store) Close() error {
	s.checkpointing.Lock()
	defer s.checkpointing.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	var errs []error
	if s.log != nil {
		errs = append(errs, s.log.Close())
	}
	if s.db != nil {
		errs = append(errs, s.room.unlessFull(s.db.Close))
		s.room.abandon()
	}
	if s.lock != nil {
		errs = append(errs, s.lock.Close())
	}
	return errors.Join(errs...)
}
