package machine

import (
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
	return l.store.Log().Visit(wal.Position(from), visit)
}

func (l storeLog) Drop(before uint64) error { return l.store.Log().Drop(wal.Position(before)) }

func (l storeLog) Size() int64 { return int64(l.store.Log().End() - l.store.Log().Start()) }

func (l storeLog) WriteCheckpoint(_ uint64, chunks [][]byte) error {
	return l.store.WriteCheckpoint(chunks...)
}
