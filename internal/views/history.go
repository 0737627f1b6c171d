package views

import (
	"encoding/binary"
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/internal/store"
)

// A Change is a view's entry into a state.
type Change struct {
	At     int64 // the wall clock
	State  State
	Reason string
}

// Transfer codes the change.
func (ch *Change) Transfer(c *snap.Coder) {
	snap.Int(c, &ch.At)
	if snap.Int(c, &ch.State); ch.State >= States {
		c.Fail(snap.ErrMalformed)
	}
	c.String(&ch.Reason)
}

func historyKey() []byte { return append(store.Views.Key(), 'h') }

// changesKey ends in a zero, which no name holds.
func changesKey(view string) []byte { return append(append(historyKey(), fold(view)...), 0) }

// Note stores a change of a view, under a number that is above those of all before.
func (a *Archive) Note(view string, number uint64, ch Change) {
	var value snap.Coder
	ch.Transfer(&value)
	a.fail(a.batch.Set(binary.BigEndian.AppendUint64(changesKey(view), number), value.Data(), nil))
}

// History returns the changes from a time on of the views that have had a name, oldest first.
func (a *Archive) History(view string, from int64) (changes []Change, err error) {
	err = a.eachChange(changesKey(view), func(_ []byte, ch Change) error {
		if ch.At >= from {
			changes = append(changes, ch)
		}
		return nil
	})
	return changes, err
}

func (a *Archive) sweepHistory(from int64) error {
	return a.eachChange(historyKey(), func(key []byte, ch Change) error {
		if ch.At >= from {
			return nil
		}
		return a.db.Delete(key, pebble.NoSync)
	})
}

func (a *Archive) eachChange(prefix []byte, visit func(key []byte, ch Change) error) error {
	iter, err := a.db.NewIter(bounds(prefix))
	if err != nil {
		return err
	}
	for ok := iter.First(); ok && err == nil; ok = iter.Next() {
		var ch Change
		value := snap.NewReader(iter.Value())
		if ch.Transfer(value); value.Err() != nil {
			err = value.Err()
		} else {
			err = visit(iter.Key(), ch)
		}
	}
	return errors.Join(err, iter.Close())
}
