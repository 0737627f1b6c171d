package machine

import (
	"errors"
	"io"

	"github.com/eddyq/eddyq/internal/store"
	"github.com/eddyq/eddyq/internal/wal"
)

// A storeLog is the log of a data folder.
type storeLog struct{ store *store.Store }

func (l storeLog) Append(record []byte) (uint64, error) {
	if err := l.store.Full(); err != nil { // what the record causes would pile up in memory
		return 0, err
	}
	_, next, err := l.store.Log().Append(record)
	return uint64(next), err
}

func (l storeLog) Sync() error {
	_, err := l.store.Log().Sync()
	if err != nil {
		l.store.Log().Rewind()
	}
	return err
}

func (l storeLog) Read(from uint64, visit func([]byte, uint64) bool) error {
	reader := l.store.Log().Read(wal.Position(from))
	defer reader.Close()
	for {
		record, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil || !visit(record, uint64(reader.Position())) {
			return err
		}
	}
}

func (l storeLog) Drop(before uint64) error {
	log := l.store.Log()
	if err := log.DeleteBefore(wal.Position(before)); err != nil || wal.Position(before) < log.End() {
		return err
	}
	// The segment that is being written is never deleted. Starting another needs room, so it comes second.
	if err := log.Roll(); err != nil {
		return err
	}
	return log.DeleteBefore(wal.Position(before))
}
