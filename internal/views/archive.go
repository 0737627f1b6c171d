package views

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2"

	"github.com/eddyq/eddyq/internal/store"
)

// An Archive holds the results and the history of all views. One caller at a time may write to it, with Append, Note,
// Erase, Commit, Show and Remove. Any number may read and sweep meanwhile.
type Archive struct {
	db    *pebble.DB
	batch *pebble.Batch

	mu      sync.Mutex
	shelves map[string]*shelf // by folded name
	pins    map[uint64]uint64 // by tape, the position of the latest [Recital]
	err     error
}

// A shelf is where a view's readers find it.
type shelf struct {
	Shown
	removed   bool
	followers []*Reader
}

// NewArchive returns the archive in a database. No view can be read until it is shown.
func NewArchive(db *pebble.DB) *Archive {
	return &Archive{db: db, batch: db.NewBatch(), shelves: map[string]*shelf{}, pins: map[uint64]uint64{}}
}

// Commit makes what has been written readable. It comes before the Show that tells of it.
func (a *Archive) Commit() {
	if !a.batch.Empty() {
		a.fail(a.batch.Commit(pebble.NoSync))
		a.batch.Reset()
	}
}

func (a *Archive) fail(err error) {
	if err != nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.err == nil {
			a.err = err
		}
	}
}

// Err returns the first failure to write. After one, only replaying the log makes the archive whole again.
func (a *Archive) Err() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.err
}

// Show sets what the readers of a view see, and wakes them.
func (a *Archive) Show(shown Shown) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s := a.shelves[fold(shown.Name)]
	if s == nil {
		s = new(shelf)
		a.shelves[fold(shown.Name)] = s
	}
	s.Shown = shown
	s.wake()
}

// Remove ends the readers of a view.
func (a *Archive) Remove(name string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s := a.shelves[fold(name)]; s != nil {
		delete(a.shelves, fold(name))
		s.removed = true
		s.wake()
	}
}

func (s *shelf) wake() {
	for _, r := range s.followers {
		select {
		case r.wake <- struct{}{}:
		default: // it has yet to act on the last call
		}
	}
}

// Sweep frees the results that have outlived their view's retention, and the changes of state from before a time.
// Readers leave both out whether or not they have been swept.
func (a *Archive) Sweep(now, historyFrom int64) error {
	a.mu.Lock()
	shelves := slices.Collect(maps.Values(a.shelves))
	a.mu.Unlock()
	err := a.sweepHistory(historyFrom)
	for _, s := range shelves {
		err = errors.Join(err, a.sweepShelf(s, now))
	}
	return err
}

func (a *Archive) sweepShelf(s *shelf, now int64) error {
	c, err := a.open(s)
	if err != nil {
		return err
	}
	if first, kept := c.first(), c.kept(now); kept > first && !a.isPinned(c.ID) {
		err = a.db.DeleteRange(resultKey(nil, c.ID, first), resultKey(nil, c.ID, kept), pebble.NoSync)
	}
	return errors.Join(err, c.close())
}

// bounds are those of the keys with a prefix.
func bounds(prefix []byte) *pebble.IterOptions {
	return &pebble.IterOptions{LowerBound: prefix, UpperBound: store.After(prefix)}
}

func fold(name string) string { return strings.ToLower(name) }
