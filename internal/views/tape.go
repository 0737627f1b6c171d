package views

import (
	"encoding/binary"
	"errors"
	"math"
	"sort"

	"github.com/cockroachdb/pebble/v2"

	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/internal/store"
)

// A Tape is the results of one run of a view's query.
type Tape struct {
	ID     uint64 // never used again
	Count  uint64
	Latest int64 // the greatest timestamp of a result, if there is one
	Slack  int64 // the furthest that a result has been behind Latest; only a plain filter's can be
	Stored int64 // the wall clock at the last result
}

// Transfer codes the tape.
func (t *Tape) Transfer(c *snap.Coder) {
	snap.Ints(c, &t.ID, &t.Count)
	snap.Ints(c, &t.Latest, &t.Slack, &t.Stored)
}

// Pass counts a result with a timestamp, and does not store it.
func (t *Tape) Pass(instant, now int64) {
	if t.Count == 0 || instant > t.Latest {
		t.Latest = instant
	}
	t.Slack = max(t.Slack, int64(min(uint64(t.Latest-instant), math.MaxInt64)))
	t.Stored = max(t.Stored, now)
	t.Count++
}

// Shown is what the readers of a view see.
type Shown struct {
	Name   string
	Tape          // as far as it is shown
	Base   uint64 // the seq before the tape's first
	Retain int64  // how long a result is kept; 0 for ever
	Final  bool   // whether no more will come
	// Expired is the time up to which results had passed an earlier retention. A longer one does not bring them back.
	Expired int64

	// Results that were withheld age from when they were shown: those from the number Held on, at Released.
	Held     uint64
	Released int64
}

// Transfer codes what is shown.
func (s *Shown) Transfer(c *snap.Coder) {
	c.String(&s.Name)
	s.Tape.Transfer(c)
	snap.Ints(c, &s.Base, &s.Held)
	snap.Ints(c, &s.Retain, &s.Released, &s.Expired)
	c.Bool(&s.Final)
}

// SetRetain changes the retention from now on.
func (s *Shown) SetRetain(retain, now int64) {
	if retain != s.Retain {
		s.Expired, s.Retain = s.ExpiredAt(now), retain
	}
}

// ExpiredAt returns the time up to which results are past their retention, or 0.
func (s *Shown) ExpiredAt(now int64) int64 {
	if s.Retain == 0 {
		return s.Expired
	}
	return max(s.Expired, now-s.Retain)
}

// Seq returns the seq of the last result that is shown.
func (s *Shown) Seq() uint64 { return s.Base + s.Count }

// A result's value is three numbers and then its text. The first two never fall along a tape, so both can be searched.
const (
	storedAt  = 0 // the wall clock
	latestAt  = 8 // the greatest timestamp so far
	instantAt = 16
	textAt    = 24

	keySize = 18
)

func tapeKey(dst []byte, tape uint64) []byte {
	return binary.BigEndian.AppendUint64(append(dst, byte(store.Views), 'r'), tape)
}

func resultKey(dst []byte, tape, number uint64) []byte {
	return binary.BigEndian.AppendUint64(tapeKey(dst, tape), number)
}

// Append stores a result, given its line from after the seq, and any cells.
func (a *Archive) Append(t *Tape, instant, now int64, text []byte) {
	op := a.batch.SetDeferred(keySize, textAt+len(text))
	resultKey(op.Key[:0], t.ID, t.Count)
	t.Pass(instant, now)
	binary.BigEndian.PutUint64(op.Value[storedAt:], uint64(t.Stored))
	binary.BigEndian.PutUint64(op.Value[latestAt:], uint64(t.Latest))
	binary.BigEndian.PutUint64(op.Value[instantAt:], uint64(instant))
	copy(op.Value[textAt:], text)
	a.fail(op.Finish())
}

// Erase deletes a tape's results so far. It comes after the Show or Remove that takes readers off them.
func (a *Archive) Erase(t Tape) {
	if t.Count > 0 {
		a.fail(a.batch.DeleteRange(tapeKey(nil, t.ID), resultKey(nil, t.ID, t.Count), nil))
	}
}

// Each gives visit the seq and text of each stored result of s, from a number on. The text is valid during the call.
func (a *Archive) Each(s Shown, from uint64, visit func(seq uint64, text []byte)) {
	iter, err := a.db.NewIter(bounds(tapeKey(nil, s.ID)))
	if err != nil {
		a.fail(err)
		return
	}
	c := cursor{Shown: s, iter: iter}
	for ok := c.seek(from); ok && c.number() < s.Count; ok = c.next() {
		visit(s.Base+c.number()+1, c.line())
	}
	a.fail(c.close())
}

// A cursor reads a tape as it was shown at one moment.
type cursor struct {
	Shown
	removed bool
	iter    *pebble.Iterator
	value   []byte
	err     error
}

var errShortValue = errors.New("a stored result is cut short")

// open holds the lock until it has an iterator, which no later Erase can then affect.
func (a *Archive) open(s *shelf) (*cursor, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.err != nil {
		return nil, a.err
	}
	iter, err := a.db.NewIter(bounds(tapeKey(nil, s.ID)))
	return &cursor{Shown: s.Shown, removed: s.removed, iter: iter}, err
}

func (c *cursor) close() error { return errors.Join(c.err, c.iter.Close()) }

func (c *cursor) seek(number uint64) bool {
	var key [keySize]byte
	return c.load(c.iter.SeekGE(resultKey(key[:0], c.ID, number)))
}

func (c *cursor) next() bool { return c.load(c.iter.Next()) }

func (c *cursor) load(valid bool) bool {
	err := c.iter.Error() // the next seek would forget it
	if valid {
		if c.value, err = c.iter.ValueAndErr(); err == nil && len(c.value) < textAt {
			err = errShortValue
		}
	}
	if err != nil {
		c.err = err
	}
	return valid && err == nil
}

func (c *cursor) number() uint64 { return binary.BigEndian.Uint64(c.iter.Key()[keySize-8:]) }

func (c *cursor) field(at int) int64 { return int64(binary.BigEndian.Uint64(c.value[at:])) }

// first returns the number of the first result that has not been swept.
func (c *cursor) first() uint64 {
	if !c.seek(0) {
		return c.Count
	}
	return min(c.number(), c.Count)
}

// search returns the first number from one on whose result passes a test, which all after it must pass too.
func (c *cursor) search(from uint64, passes func() bool) uint64 {
	at := func(i int) bool { return !c.seek(from+uint64(i)) || passes() }
	if from >= c.Count || at(0) {
		return from
	}
	return from + uint64(sort.Search(int(c.Count-from), at))
}

// kept returns the number of the first result that is within the view's retention.
func (c *cursor) kept(now int64) uint64 {
	expired := c.ExpiredAt(now)
	if expired == 0 {
		return c.first()
	}
	return c.search(c.first(), func() bool {
		return c.field(storedAt) > expired || c.number() >= c.Held && c.Released > expired
	})
}
