package spill

import (
	"encoding/binary"

	"github.com/cockroachdb/pebble/v2"
)

// A shelf implements [stem.Shelf].
type shelf struct {
	space   *Space
	id      uint64
	written uint64 // 1 + the number of the batch that it last wrote to

	idle *pebble.Iterator // of the last read, while the space lingers and the shelf is unchanged

	key, end, value []byte
}

func (f *shelf) ID() uint64 { return f.id }

func (f *shelf) full(key []byte) []byte {
	f.key = append(f.key[:prefixSize], key...)
	return f.key
}

func (f *shelf) Add(key, value []byte) {
	if b := f.write(key, nil, false); b != nil {
		f.space.fail(b.Set(f.key, value, nil))
	}
}

func (f *shelf) Replace(key, old, value []byte) {
	if b := f.write(key, old, true); b != nil {
		f.space.fail(b.Set(f.key, value, nil))
	}
}

func (f *shelf) Remove(key, old []byte) {
	if b := f.write(key, old, true); b != nil {
		f.space.fail(b.DeleteSized(f.key, uint32(len(old)), nil))
	}
}

// write notes how to undo a change to a key, and returns the batch to make it in.
func (f *shelf) write(key, old []byte, hadValue bool) *pebble.Batch {
	f.rest()
	s := f.space
	b := s.pending()
	if f.full(key); b != nil && f.id < s.marked {
		s.undo = appendUndo(s.undo, f.key, old, hadValue)
	}
	f.written = s.commits + 1
	return b
}

func (f *shelf) Get(key []byte) ([]byte, bool) {
	found := false
	f.end = append(append(f.end[:0], f.full(key)...), 0)
	f.read(func(_, value []byte) bool {
		f.value, found = append(f.value[:0], value...), true
		return false
	})
	return f.value, found
}

func (f *shelf) Scan(from, to []byte, visit func(key, value []byte) bool) {
	if f.end = append(f.end[:0], f.full(to)...); len(to) == 0 {
		binary.BigEndian.PutUint64(f.end[prefixSize-8:], f.id+1)
	}
	f.full(from)
	f.read(visit)
}

// read visits the keys from f.key up to f.end.
func (f *shelf) read(visit func(key, value []byte) bool) {
	keys := f.iterator()
	if keys == nil {
		return
	}
	for more := keys.SeekGE(f.key); more; more = keys.Next() {
		value, err := keys.ValueAndErr()
		if f.space.fail(err); err != nil || !visit(keys.Key()[prefixSize:], value) {
			break
		}
	}
	f.space.fail(keys.Error())
	if f.idle = keys; !f.space.isLingering {
		f.rest()
	}
}

// iterator returns one that is bounded by f.key and f.end and sees all the shelf's writes, or nil after a failure.
func (f *shelf) iterator() (keys *pebble.Iterator) {
	s := f.space
	if f.written > s.commits {
		s.commit()
	}
	if s.err != nil {
		return nil
	}
	if keys, f.idle = f.idle, nil; keys != nil {
		keys.SetBounds(f.key, f.end)
		return keys
	}
	keys, err := s.store.DB().NewIter(&pebble.IterOptions{LowerBound: f.key, UpperBound: f.end})
	if s.fail(err); s.isLingering {
		s.lingering = append(s.lingering, f)
	}
	return keys
}

func (f *shelf) rest() {
	if f.idle != nil {
		f.space.fail(f.idle.Close())
		f.idle = nil
	}
}

// Drop leaves a shelf that a checkpoint may need for [Space.Release] to delete.
func (f *shelf) Drop() {
	s := f.space
	delete(s.shelves, f.id)
	if b := s.pending(); b != nil && f.id >= s.marked && f.written > 0 {
		s.fail(b.DeleteRange(key(shelfKind, f.id), key(shelfKind, f.id+1), nil))
		s.commit()
	}
}
