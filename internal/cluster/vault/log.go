package vault

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/eddyq/eddyq/internal/wal"
)

// A group is the records of one sync, each after its length as a varint.
type group struct {
	data    []byte
	at, end wal.Position
}

const maxKept = 4 << 20 // a larger group's buffer is left to the collector

// eachRecord calls visit, unless it is nil, with the records of a group that lies at a position, and returns where it ends.
func eachRecord(group []byte, at wal.Position, visit func([]byte) error) (wal.Position, error) {
	for len(group) > 0 {
		size, n := binary.Uvarint(group)
		if n <= 0 || size > uint64(len(group)-n) {
			return at, fmt.Errorf("the record at position %d is damaged: restore JetStream's storage from a backup", at)
		}
		if visit != nil {
			if err := visit(group[n:][:size]); err != nil {
				return at, err
			}
		}
		at, group = at.After(int(size)), group[n:][size:]
	}
	return at, nil
}

// mirror adds a group that JetStream has to a copy of the log.
func (v *Vault) mirror(to *wal.Log, group []byte, after mark) error {
	_, err := eachRecord(group, to.End(), func(record []byte) error {
		_, _, err := to.Append(record)
		return err
	})
	if err == nil {
		_, err = to.Sync() // readers read ahead only in what is synced
	}
	if err != nil {
		return fmt.Errorf("cannot keep a copy of the log in %s: %w", v.options.Store.Path, err)
	}
	v.marks.note(after)
	return nil
}

// A sharedLog is a vault as its machine sees it.
type sharedLog struct{ *Vault }

func (l sharedLog) Abandon(cause error) error { return l.lose(cause) }

func (l sharedLog) Append(record []byte) (uint64, error) {
	if err := l.ended(); err != nil {
		return 0, err
	}
	if err := l.store.Full(); err != nil { // another node may have room
		return 0, l.lose(err)
	}
	g := &l.group
	if len(g.data) == 0 {
		g.at = l.store.Log().End()
		g.end = g.at
	}
	g.data, g.end = append(binary.AppendUvarint(g.data, uint64(len(record))), record...), g.end.After(len(record))
	return uint64(g.end), nil
}

// Sync waits through any election or loss of connection.
func (l sharedLog) Sync() error {
	g := l.group
	if l.group.data = g.data[:0]; cap(g.data) > maxKept {
		l.group.data = nil
	}
	if err := l.ended(); err != nil || len(g.data) == 0 {
		return err
	}
	err := l.stream.append(l.turn, g.at, g.data)
	if err == nil {
		err = l.mirror(l.store.Log(), g.data, mark{g.end, l.stream.last + 1})
	}
	return l.unlessRefused(err)
}

// unlessRefused loses the vault after a write whose fate is not known, since nothing can safely follow that.
func (v *Vault) unlessRefused(err error) error {
	if err == nil || isRefusal(err) {
		return err
	}
	return v.lose(err)
}

// Read waits for history that is still being fetched.
func (l sharedLog) Read(from uint64, visit func([]byte, uint64) bool) (err error) {
	at, more := wal.Position(from), true
	for more && err == nil && at < l.past.end {
		if err = l.past.await(at); err == nil {
			err = l.past.log.Visit(at, func(record []byte, next uint64) bool {
				at, more = wal.Position(next), visit(record, next)
				return more
			})
		}
	}
	if more && err == nil {
		err = l.store.Log().Visit(at, visit)
	}
	if err == nil || errors.Is(err, errSkipped) || errors.Is(err, wal.ErrDeleted) { // no owner could read those
		return err
	}
	return l.lose(err)
}

func (l sharedLog) Size() int64 { return int64(l.store.Log().End()) - l.first.Load() }
