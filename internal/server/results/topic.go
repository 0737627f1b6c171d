package results

import (
	"slices"

	"github.com/eddyq/eddyq/internal/literal"
)

// markEvery is the most links that a reader follows to find where it resumes.
const markEvery = 1024

// A topic is the results of one query name. Those with a seq in (dropped, seq] are kept.
type topic struct {
	name    string
	head    []byte // how each of its lines begins
	ring    *ring
	number  uint32 // used again once it is removed and has no result left
	serial  uint64 // never used again
	id      uint32 // the engine's number for its query, as of its latest result
	removed bool

	dropped, seq uint64
	first, last  uint64   // the positions of the oldest and the newest that are kept, if any is
	marks        []uint64 // the positions of those kept whose seq is a multiple of markEvery

	readers   int
	followers followers
	stirred   bool // it has results that its followers have not been woken for
}

func head(query string) []byte { return literal.AppendQuoted([]byte(`{"query":`), []byte(query)) }

func (t *topic) add(position uint64) {
	t.last = position
	if t.seq++; t.seq%markEvery == 0 {
		t.marks = append(t.marks, position)
	}
}

// drop forgets the oldest result, given the position of the one after it.
func (t *topic) drop(next uint64) {
	t.first = next
	if t.dropped++; t.dropped%markEvery == 0 {
		if t.marks = t.marks[1:]; len(t.marks) == 0 {
			t.marks = nil
		}
	}
}

// before returns the seq and position of a kept result at most markEvery before seq, which is kept.
func (t *topic) before(seq uint64) (at, position uint64) {
	if marks := seq/markEvery - t.dropped/markEvery; marks > 0 {
		return seq - seq%markEvery, t.marks[marks-1]
	}
	return t.dropped + 1, t.first
}

// followers are the readers that wait for results.
type followers []*Reader

func (f followers) wake() {
	for _, r := range f {
		select {
		case r.wake <- struct{}{}:
		default: // it has yet to act on the last call
		}
	}
}

func (f *followers) remove(r *Reader) {
	*f = slices.DeleteFunc(*f, func(other *Reader) bool { return other == r })
}
