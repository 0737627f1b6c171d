package spill

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/eddyq/eddyq/internal/snap"
)

// A Mark is the state of a space at a checkpoint. The zero value is that of an empty space.
type Mark struct {
	next, undos uint64
	shelves     []uint64 // those in use, in order
}

// Transfer writes or reads the mark. What it reads is good for [Space.Recover] only.
func (m *Mark) Transfer(c *snap.Coder) { snap.Ints(c, &m.next, &m.undos) }

// Mark notes the state of the shelves, which can be recovered once the store has been synced.
// It fails if the space has: the last good checkpoint must then stay.
func (s *Space) Mark() (Mark, error) {
	s.commit()
	s.marked = s.next
	return Mark{s.next, s.undos, slices.Sorted(maps.Keys(s.shelves))}, s.err
}

// Release deletes what only the checkpoints before a mark's could need. It may be called from any goroutine.
func (s *Space) Release(m Mark) error {
	err := s.clear(undoKind, 0, m.undos)
	from := uint64(0)
	for _, id := range append(slices.Clip(m.shelves), m.next) {
		err, from = errors.Join(err, s.clear(shelfKind, from, id)), id+1
	}
	return err
}

// clear deletes the keys of a kind whose numbers are in [from, to). It looks first, as deleted ranges slow reads.
func (s *Space) clear(kind byte, from, to uint64) error {
	if from >= to {
		return nil
	}
	keys, err := s.store.DB().NewIter(&pebble.IterOptions{LowerBound: key(kind, from), UpperBound: key(kind, to)})
	if err != nil {
		return err
	}
	if keys.First() {
		err = s.store.DB().DeleteRange(key(kind, from), key(kind, to), pebble.NoSync)
	}
	return errors.Join(err, keys.Close())
}

// Recover takes a space that has not been used yet back to a mark. A crash on the way does no harm.
func (s *Space) Recover(m Mark) error {
	s.next, s.marked, s.undos = m.next, m.next, m.undos
	err := s.rollBack()
	if err == nil {
		err = s.clear(shelfKind, m.next, math.MaxUint64)
	}
	if err != nil {
		return fmt.Errorf("cannot recover the DISK windows: %w", err)
	}
	return nil
}

// rollBack undoes batches, the latest first. Each takes its own record with it.
func (s *Space) rollBack() (err error) {
	db := s.store.DB()
	records, err := db.NewIter(&pebble.IterOptions{LowerBound: key(undoKind, s.undos), UpperBound: key(undoKind, math.MaxUint64)})
	if err != nil {
		return err
	}
	for more := records.Last(); more && err == nil; more = records.Prev() {
		b := db.NewBatch()
		if err = errors.Join(undo(b, records.Value()), b.Delete(records.Key(), nil)); err == nil {
			err = b.Commit(pebble.NoSync)
		}
		err = errors.Join(err, b.Close())
	}
	return errors.Join(err, records.Close())
}

// appendUndo appends to a record a key, the value that it had, and then their lengths, so that it reads from its end.
// The value's length is one more, or 0 if there was none.
func appendUndo(record, key, old []byte, hadValue bool) []byte {
	size := len(old)
	if hadValue {
		size++
	}
	record = append(append(record, key...), old...)
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(record, uint32(len(key))), uint32(size))
}

// undo adds to a batch the writes that a record lists.
func undo(b *pebble.Batch, record []byte) (err error) {
	for len(record) >= 8 && err == nil {
		end := len(record) - 8
		keySize, size := int(binary.LittleEndian.Uint32(record[end:])), int(binary.LittleEndian.Uint32(record[end+4:]))
		start := end - keySize - max(size-1, 0)
		if start < 0 {
			break
		}
		if key := record[start:][:keySize]; size == 0 {
			err = b.Delete(key, nil)
		} else {
			err = b.Set(key, record[start+keySize:end], nil)
		}
		record = record[:start]
	}
	if err == nil && len(record) > 0 {
		return snap.ErrMalformed
	}
	return err
}
