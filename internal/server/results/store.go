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
// A line's query and seq follow from the chain, and are not stored. Neighbours that came from one row share its text.
package results

import (
	"cmp"
	"sync"

	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/output"
)

// Limits bound what a store keeps. Zero means the default.
type Limits struct {
	Results int // 1,000,000
	Bytes   int // of their text; 256 MiB
}

// A Store holds the latest results. It is safe for concurrent use.
type Store struct {
	maxBytes uint64

	mu          sync.RWMutex // readers hold it for a bounded step, and never while they write to a client
	entries     []entry      // a ring: the result at a position is in entries[position%len(entries)]
	oldest, end uint64       // the positions that are kept
	text        tape
	topics      []*topic
	byName      map[string]*topic
	byID        []*topic // by the engine's number for a query

	encoder *output.Encoder
	label   []byte
	stirred []*topic // those with followers to wake
}

// An entry is one result. On the tape, its tail (the line after the seq) comes before its label (the id and tags).
type entry struct {
	tail, label         uint64
	tailSize, labelSize uint32
	topic               uint32
	next                uint32 // how many positions later the topic's next result is
}

// NewStore returns an empty store.
func NewStore(limits Limits) *Store {
	return &Store{
		maxBytes: uint64(cmp.Or(limits.Bytes, 256<<20)),
		entries:  make([]entry, cmp.Or(limits.Results, 1_000_000)),
		byName:   map[string]*topic{},
		encoder:  output.NewEncoder(),
	}
}

func (s *Store) at(position uint64) *entry { return &s.entries[position%uint64(len(s.entries))] }

// Append numbers and keeps a batch of results, and wakes the followers of their queries.
func (s *Store) Append(results *engine.Results) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.encoder.Reset(results)
	var e entry
	for i := range results.List {
		if s.end-s.oldest == uint64(len(s.entries)) {
			s.evict()
		}
		if tail, repeated := s.encoder.Tail(i); !repeated || s.oldest == s.end {
			e.tail, e.tailSize = s.text.end, uint32(len(tail))
			s.text.write(tail)
		}
		s.label = s.encoder.AppendInstance(s.label[:0], i)
		e.label, e.labelSize = s.text.end, uint32(len(s.label))
		s.text.write(s.label)
		s.link(s.topicOf(results.Query(results.List[i].Query)), e)
		for s.oldest < s.end && s.text.end-s.at(s.oldest).tail > s.maxBytes {
			s.evict()
		}
	}
	for _, t := range s.stirred {
		t.wake()
	}
	s.stirred = s.stirred[:0]
}

// link puts an entry at the end of the ring, and of its topic's chain.
func (s *Store) link(t *topic, e entry) {
	if t.seq == t.dropped {
		t.first = s.end
	} else {
		s.at(t.last).next = uint32(s.end - t.last)
	}
	e.topic = t.number
	*s.at(s.end) = e
	t.add(s.end)
	s.end++
	if len(t.followers) > 0 && !t.stirred {
		t.stirred, s.stirred = true, append(s.stirred, t)
	}
}

// evict drops the oldest result.
func (s *Store) evict() {
	e := s.at(s.oldest)
	s.topics[e.topic].drop(s.oldest + uint64(e.next))
	if s.oldest++; s.oldest < s.end {
		s.text.release(s.at(s.oldest).tail)
	} else {
		s.text.release(s.text.end)
	}
}

func (s *Store) topicOf(q *engine.Query) *topic {
	if missing := int(q.ID) + 1 - len(s.byID); missing > 0 {
		s.byID = append(s.byID, make([]*topic, missing)...)
	}
	t := s.byID[q.ID]
	if t == nil || t.name != q.Name {
		t = s.topic(q.Name)
		s.byID[q.ID] = t
	}
	return t
}

// topic returns the topic of a query name, which begins with its first result or reader.
func (s *Store) topic(name string) *topic {
	t := s.byName[name]
	if t == nil {
		t = &topic{name: name, number: uint32(len(s.topics))}
		s.byName[name], s.topics = t, append(s.topics, t)
	}
	return t
}
