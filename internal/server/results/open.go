package results

import (
	"errors"
	"fmt"
	"math"
)

// A Selection says which results to read, and in what form.
type Selection struct {
	Query string // as it was declared
	// Match, unless nil, picks many queries by name in place of Query, those made later too.
	// Places are then cursors, which number the results of all queries together.
	Match func(query string) bool
	// After is the seq or cursor to resume after. If it is nil, a follower starts now, and any other reader
	// with the oldest kept.
	After  *uint64
	Follow bool // whether to go on past the results that there are now
	Instances
	Events bool // whether to write server-sent events, rather than lines
}

// Open returns a reader, which must be closed. It refuses to resume after a result that has not been given,
// since the reader would then miss results without knowing.
func (s *Store) Open(want Selection) (*Reader, error) {
	r := s.newReader(want)
	s.mu.Lock()
	defer s.mu.Unlock()
	if want.Match == nil {
		r.topic = s.topic(want.Query)
		r.topic.readers++
	}
	dropped, latest := r.bounds()
	switch r.until = latest; {
	case want.After != nil && *want.After > latest && r.topic == nil:
		return nil, fmt.Errorf("cannot resume after %d, as the latest cursor is %d", *want.After, latest)
	case want.After != nil && *want.After > latest:
		r.close()
		return nil, fmt.Errorf("cannot resume after %d, as the latest seq of %q is %d", *want.After, want.Query, latest)
	case want.After != nil:
		r.seek(*want.After)
	case want.Follow:
		r.seek(latest)
	default:
		r.seek(dropped)
	}
	if want.Follow {
		r.follow()
	}
	return r, nil
}

func (s *Store) newReader(want Selection) *Reader {
	return &Reader{store: s, match: want.Match, filter: newFilter(want.Instances), events: want.Events}
}

// What a private reader may fall behind by.
const (
	privateResults = 100_000
	privateBytes   = 16 << 20
)

// ErrTooMany is wrapped by the error for one private reader too many.
var ErrTooMany = errors.New("too many at once")

// OpenPrivate returns a follower of a query that is yet to start, and the name to give that query, which no
// definition can have. Its results call it shown. They have their own ring, so they push out no others, no other
// reader sees them, and they go when this one is closed. Close it only after the query has stopped.
func (s *Store) OpenPrivate(shown string, events bool) (r *Reader, name string, err error) {
	r = s.newReader(Selection{Events: events})
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.private == s.limits.Private {
		return nil, "", fmt.Errorf("%w: the limit is %d", ErrTooMany, s.limits.Private)
	}
	s.private++
	name = fmt.Sprintf(" select %d", s.made) // a declared name has no space at an end
	r.topic = s.topic(name)
	r.topic.head, r.topic.readers = head(shown), 1
	r.topic.ring = newRing(Limits{Results: min(s.limits.Results, privateResults), Bytes: min(s.limits.Bytes, privateBytes)})
	r.follow()
	return r, name, nil
}

func (r *Reader) follow() {
	r.until, r.wake = math.MaxUint64, make(chan struct{}, 1)
	if r.topic == nil {
		r.store.scanners = append(r.store.scanners, r)
	} else {
		r.topic.followers = append(r.topic.followers, r)
	}
}

func (r *Reader) seek(place uint64) {
	t := r.topic
	if r.place = place; t != nil && place > t.dropped {
		for r.place, r.position = t.before(place); r.place < place; r.place++ {
			r.position += uint64(t.ring.at(r.position).next)
		}
	}
}

// Close ends the reader. Call it once.
func (r *Reader) Close() {
	r.store.mu.Lock()
	defer r.store.mu.Unlock()
	r.close()
}

func (r *Reader) close() {
	s, t := r.store, r.topic
	if t == nil {
		s.scanners.remove(r)
		return
	}
	t.followers.remove(r)
	isPrivate := t.ring != s.shared
	if isPrivate {
		s.private--
	}
	if t.readers--; t.readers == 0 && !t.removed && (t.seq == 0 || isPrivate) {
		s.remove(t)
	}
}
