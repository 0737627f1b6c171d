package service

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/spill"
	"github.com/eddyq/eddyq/internal/store"
)

const (
	memoryHistory = 64 << 20 // the bytes of log that a service in memory keeps for all its streams
	memorySegment = 4 << 20
)

// Storage says where a service keeps its state. With no Path it keeps it in memory.
type Storage struct{ store.Options }

func (s Storage) inMemory() bool { return s.Path == "" }

func (s Storage) open(log *slog.Logger) (*store.Store, error) {
	if s.Logger = log; s.inMemory() {
		return store.Open(store.Options{FS: vfs.NewMem(), Path: "data", SegmentBytes: memorySegment, Logger: log})
	}
	return store.Open(s.Options)
}

// recover opens the machine that the store holds.
func (s *Service) recover(options machine.Options) (err error) {
	if s.storage.inMemory() {
		options.Volatile, options.HistoryBytes = true, memoryHistory
		s.space = spill.Temporary()
		options.Space = s.space
	}
	if s.machine, err = machine.Open(s.store, options); err != nil {
		return fmt.Errorf("cannot recover from %s: %w", s.storage.Path, err)
	}
	s.failures.forget()
	if got := s.machine.StorageStats(); s.storage.inMemory() {
		s.log.Info("Everything is in memory: rows, windows and results are lost when eddyq stops")
	} else {
		s.log.Info("Opened the storage", "path", s.storage.Path, "checkpoint_bytes", got.CheckpointSize,
			"replayed_records", got.Replayed, "took", got.Recovery.Round(time.Millisecond))
	}
	return nil
}

// backup returns what copies the storage, or nil if that is in memory.
func (s *Service) backup() func(io.Writer) error {
	if s.storage.inMemory() {
		return nil
	}
	return func(w io.Writer) error { return s.store.Backup(w, time.Now()) }
}

// closeStorage takes a last checkpoint, so that the next start has no log to apply.
func (s *Service) closeStorage() error {
	if err := s.machine.Checkpoint(); err != nil {
		s.log.Warn("The last checkpoint failed: nothing is lost, but the next start takes longer", "err", err)
	}
	return s.closeStore()
}

func (s *Service) closeStore() (err error) {
	if s.space != nil {
		err = s.space.Close()
	}
	return errors.Join(err, s.store.Close())
}
