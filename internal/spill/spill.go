// Package spill is the space in which DISK windows lie: shelves of keys in a store's database.
//
// The database runs ahead of the checkpoint, and a crash leaves it anywhere in between. So each batch of writes
// holds a record of how to undo it, and recovery first takes the shelves back to just where the checkpoint was taken.
// A checkpoint therefore copies no rows. It notes a [Mark], and once it is durable the older records can go.
package spill

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"github.com/cockroachdb/pebble/v2"

	"github.com/eddyq/eddyq/internal/store"
	"github.com/eddyq/eddyq/stem"
)

// batchBytes is the size at which a batch is committed, if no read has needed it before.
const batchBytes = 256 << 10

// The keys, after [store.Windows]. Each kind is followed by a number of 8 bytes.
const (
	shelfKind = store.ShelfKind // the shelf; then its own key
	undoKind  = 'u'             // the batch
)

const prefixSize = store.ShelfPrefixSize

func key(kind byte, n uint64) []byte {
	return binary.BigEndian.AppendUint64(append(store.Windows.Key(), kind), n)
}

// A Space implements [stem.Space]. It is not safe for concurrent use, but for [Space.Release].
type Space struct {
	store     *store.Store
	temporary *store.Options // until the first shelf is wanted, Path is empty
	err       error

	shelves map[uint64]*shelf
	next    uint64 // shelf
	marked  uint64 // no checkpoint knows the shelves from this one on, so nothing of theirs needs undoing

	batch   *pebble.Batch
	commits uint64
	unpaced int    // bytes
	undo    []byte // for the batch
	undos   uint64 // records so far

	isLingering bool
	lingering   []*shelf // those that may have an idle iterator
}

// In returns the space of a store. Unless that is new, [Space.Recover] must be called first.
func In(s *store.Store) *Space { return &Space{store: s, shelves: map[uint64]*shelf{}} }

// Temporary returns a space that is never recovered. When it is first used it makes a folder under the system's
// temporary one, which Close removes.
func Temporary() *Space {
	return &Space{temporary: &store.Options{}, shelves: map[uint64]*shelf{}}
}

// Close removes a temporary space's folder. No shelf works afterwards.
func (s *Space) Close() (err error) {
	if s.temporary != nil && s.temporary.Path != "" {
		if s.store != nil {
			err = s.store.Close()
		}
		err = errors.Join(err, os.RemoveAll(s.temporary.Path))
		s.store, s.temporary.Path = nil, ""
	}
	s.fail(errors.New("its store has been closed"))
	return err
}

// Err implements [stem.Space].
func (s *Space) Err() error { return s.err }

func (s *Space) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// Create implements [stem.Space].
func (s *Space) Create() stem.Shelf {
	if s.store == nil && s.err == nil {
		var err error
		if s.temporary.Path, err = os.MkdirTemp("", "eddyq-windows-"); err == nil {
			s.store, err = store.Open(*s.temporary)
		}
		s.failInTemporary(err)
	}
	s.next++
	return s.Open(s.next - 1)
}

func (s *Space) failInTemporary(err error) {
	if err != nil {
		s.fail(fmt.Errorf("%w; set TMPDIR (TMP on Windows) to a folder that has room", err))
	}
}

// Open implements [stem.Space].
func (s *Space) Open(id uint64) stem.Shelf {
	s.shelves[id] = &shelf{space: s, id: id, key: key(shelfKind, id)}
	return s.shelves[id]
}

// Linger implements [stem.Space]. A shelf keeps its iterator, which has a file open at each level of the database.
func (s *Space) Linger() { s.isLingering = true }

// Rest implements [stem.Space]. An iterator that stayed would keep files and buffers from being freed.
func (s *Space) Rest() {
	for _, f := range s.lingering {
		f.rest()
	}
	s.isLingering, s.lingering = false, s.lingering[:0]
}

// pending returns the batch that is being written, or nil after a failure.
func (s *Space) pending() *pebble.Batch {
	if s.batch != nil && s.batch.Len() >= batchBytes {
		s.commit()
	}
	if s.err != nil {
		return nil
	}
	if s.batch == nil {
		s.batch = s.store.DB().NewBatch()
	}
	return s.batch
}

func (s *Space) commit() {
	if s.batch == nil || s.batch.Empty() || s.err != nil {
		return
	}
	if len(s.undo) > 0 {
		s.fail(s.batch.Set(key(undoKind, s.undos), s.undo, nil))
		s.undo, s.undos = s.undo[:0], s.undos+1
	}
	s.fail(s.batch.Commit(pebble.NoSync))
	if s.unpaced += s.batch.Len(); s.unpaced >= store.PaceBytes {
		s.unpaced = 0
		s.store.Pace()
	}
	s.batch.Reset()
	// The service refuses rows while its disk is full. Here they would pile up in memory, and then wait for ever.
	if s.commits++; s.temporary != nil {
		s.failInTemporary(s.store.Full())
	}
}
