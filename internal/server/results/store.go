// Package results keeps the latest results of all queries, numbered, for readers that go at their own pace.
//
// The engine appends, and the oldest results make room. Nothing waits for a reader: one that falls behind
// what is kept is told of the gap.
//
// Results lie in one ring of entries, and their text on one tape, neither of which holds a pointer. Each entry
// links to the next of its query, so a reader visits its own query's results and no others:
//
//	position   7    8    9    10   11
//	query      a    b    b    a    b
//	next       +3   +1   +2   0    0
//
// A reader of many queries goes along the ring itself, and its cursor is a position. A line's query and seq are not
// stored as text, and neighbours that came from one row share its text.
package results

import (
	"cmp"
	"strings"
	"sync"

	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/output"
)

// Limits bound what a store keeps. Zero means the default.
type Limits struct {
	Results int // 1,000,000
	Bytes   int // of their text; 256 MiB
	Private int // the readers with a ring of their own; 32
}

// maxBytes keeps the distances on a tape within 32 bits.
const maxBytes = 1<<31 - 1

// A Store holds the latest results. It is safe for concurrent use, but only one call of Append may run at a time.
type Store struct {
	limits Limits

	mu       sync.RWMutex // readers hold it for a bounded step, and never while they write to a client
	shared   *ring
	topics   []*topic // by number; nil where one is free
	free     []uint32
	byName   map[string]*topic // by folded name, less those removed
	byID     []*topic          // by the engine's number for a query
	made     uint64            // how many topics there have been
	private  int               // how many have their own ring now
	scanners followers         // the followers of many queries

	encoder *output.Encoder
	label   []byte
	stirred []*topic // those with followers to wake
}

// NewStore returns an empty store.
func NewStore(limits Limits) *Store {
	limits = Limits{cmp.Or(limits.Results, 1_000_000), cmp.Or(limits.Bytes, 256<<20), cmp.Or(limits.Private, 32)}
	return &Store{limits: limits, shared: newRing(limits), byName: map[string]*topic{}, encoder: output.NewEncoder()}
}

// Append numbers and keeps a batch of results, and wakes the followers of their queries.
func (s *Store) Append(results *engine.Results) {
	s.keep(results)

	// Under the lock for writing, each follower would wake only to wait again.
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, t := range s.stirred {
		t.stirred = false
		t.followers.wake()
	}
	clear(s.stirred)
	s.stirred = s.stirred[:0]
	s.scanners.wake()
}

func (s *Store) keep(results *engine.Results) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.encoder.Reset(results)
	var e entry
	var previous *ring
	for i := range results.List {
		t := s.topicOf(results.Query(results.List[i].Query))
		g := t.ring
		if g.isFull() {
			s.evict(g)
		}
		if tail, repeated := s.encoder.Tail(i); !repeated || g != previous || g.isEmpty() {
			e.tail, e.tailSize, previous = g.text.end, uint32(len(tail)), g
			g.text.write(tail)
		}
		s.label = s.encoder.AppendInstance(s.label[:0], i)
		e.label, e.labelSize = uint32(g.text.end-e.tail), uint32(len(s.label))
		g.text.write(s.label)
		g.link(t, e)
		for g.hasTooMuchText() {
			s.evict(g)
		}
		if len(t.followers) > 0 && !t.stirred {
			t.stirred, s.stirred = true, append(s.stirred, t)
		}
	}
}

// evict drops a ring's oldest result.
func (s *Store) evict(g *ring) {
	t := s.topics[g.at(g.oldest).topic]
	if g.unlink(t); t.removed && t.dropped == t.seq {
		s.release(t)
	}
}

// Seq returns the seq of a query's latest result, or 0 if it has had none.
func (s *Store) Seq(query string) uint64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if t := s.byName[fold(query)]; t != nil {
		return t.seq
	}
	return 0
}

// Remove is for a query that has been deleted. Its followers end once they have read what it gave,
// and the next query of that name numbers its results from 1.
func (s *Store) Remove(query string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.byName[fold(query)]; t != nil {
		s.remove(t)
	}
}

func (s *Store) remove(t *topic) {
	t.removed = true
	t.followers.wake()
	delete(s.byName, fold(t.name))
	if int(t.id) < len(s.byID) && s.byID[t.id] == t {
		s.byID[t.id] = nil
		s.encoder.Forget(t.id)
	}
	if t.dropped == t.seq || t.ring != s.shared {
		s.release(t)
	}
}

// release frees the number of a removed topic, once no entry that can be reached has it.
func (s *Store) release(t *topic) {
	s.topics[t.number], s.free = nil, append(s.free, t.number)
}

func (s *Store) topicOf(q *engine.Query) *topic {
	if missing := int(q.ID) + 1 - len(s.byID); missing > 0 {
		s.byID = append(s.byID, make([]*topic, missing)...)
	}
	t := s.byID[q.ID]
	if t == nil || t.name != q.Name || t.id != q.ID || t.removed {
		if t = s.topic(q.Name); t.name != q.Name { // replaced, in another letter case
			t.name, t.head = q.Name, head(q.Name)
		}
		s.byID[q.ID], t.id = t, q.ID
	}
	return t
}

// topic returns the topic of a query name, which begins with its first result or reader.
func (s *Store) topic(name string) *topic {
	if t := s.byName[fold(name)]; t != nil {
		return t
	}
	t := &topic{name: name, head: head(name), ring: s.shared}
	s.number(t)
	s.byName[fold(name)] = t
	return t
}

// number gives a topic a free number.
func (s *Store) number(t *topic) {
	if len(s.free) == 0 {
		s.free, s.topics = append(s.free, uint32(len(s.topics))), append(s.topics, nil)
	}
	s.made++
	t.number, t.serial = s.free[len(s.free)-1], s.made
	s.topics[t.number], s.free = t, s.free[:len(s.free)-1]
}

func fold(name string) string { return strings.ToLower(name) }
