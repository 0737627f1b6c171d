package spill

import (
	"encoding/binary"
	"errors"

	"github.com/cockroachdb/pebble/v2"
)

// A shelf implements [stem.Shelf].
type shelf struct {
	space   *Space
	id      uint64
	written uint64 // 1 + the number of the batch that it last wrote to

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
	s := f.space
	b := s.pending()
	if f.full(key); b != nil && f.id < s.marked {
		s.undo = appendUndo(s.undo, f.key, old, hadValue)
	}
	f.written = s.commits + 1
	return b
}

// ready commits the shelf's own writes, and reports whether it can be read.
func (f *shelf) ready() bool {
	if f.written > f.space.commits {
		f.space.commit()
	}
	return f.space.err == nil
}

func (f *shelf) Get(key []byte) ([]byte, bool) {
	if !f.ready() {
		return nil, false
	}
	value, closer, err := f.space.store.DB().Get(f.full(key))
	if err != nil {
		if !errors.Is(err, pebble.ErrNotFound) {
			f.space.fail(err)
		}
		return nil, false
	}
	f.value = append(f.value[:0], value...)
	f.space.fail(closer.Close())
	return f.value, true
}

func (f *shelf) Scan(from, to []byte, visit func(key, value []byte) bool) {
	if !f.ready() {
		return
	}
	if f.end = append(append(f.end[:0], f.key[:prefixSize]...), to...); len(to) == 0 {
		binary.BigEndian.PutUint64(f.end[prefixSize-8:], f.id+1)
	}
	keys, err := f.space.store.DB().NewIter(&pebble.IterOptions{LowerBound: f.full(from), UpperBound: f.end})
	if err != nil {
		f.space.fail(err)
		return
	}
	for more := keys.First(); more; more = keys.Next() {
		value, err := keys.ValueAndErr()
		if f.space.fail(err); err != nil || !visit(keys.Key()[prefixSize:], value) {
			break
		}
	}
	f.space.fail(keys.Close())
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
