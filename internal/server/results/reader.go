package results

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/eddyq/eddyq/internal/literal"
)

// One step of a reader, which is the longest that the engine can wait for it.
const (
	stepBytes   = 64 << 10
	stepResults = 1024
)

// A Selection says which of a query's results to read.
type Selection struct {
	Query string // as it was declared
	// After is the seq to resume after. If it is nil, a follower starts now, and any other reader with the oldest kept.
	After  *uint64
	Follow bool     // whether to go on past the results that there are now
	IDs    []string // the instances wanted; none means all
}

// A Reader is a place in one query's results. It is for one goroutine.
type Reader struct {
	store *Store
	topic *topic
	head  []byte   // how each line begins
	ids   [][]byte // how the wanted labels begin
	wake  chan struct{}

	seq      uint64 // of the last result passed
	position uint64 // of that result, if it is kept
	until    uint64 // the last seq to pass
}

// Open returns a reader, which must be closed. It refuses to resume after a result that has not been given,
// since the reader would then miss results without knowing.
func (s *Store) Open(want Selection) (*Reader, error) {
	r := &Reader{store: s, head: literal.AppendQuoted([]byte(`{"query":`), []byte(want.Query))}
	for _, id := range want.IDs {
		r.ids = append(r.ids, literal.AppendQuoted([]byte(`,"id":`), []byte(id)))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.topic(want.Query)
	switch r.topic, r.until = t, t.seq; {
	case want.After != nil && *want.After > t.seq:
		return nil, fmt.Errorf("cannot resume after %d, as the latest seq of %q is %d", *want.After, t.name, t.seq)
	case want.After != nil:
		r.seek(*want.After)
	case want.Follow:
		r.seq, r.position = t.seq, t.last
	default:
		r.seq = t.dropped
	}
	if want.Follow {
		r.until, r.wake = math.MaxUint64, make(chan struct{}, 1)
		t.followers = append(t.followers, r)
	}
	return r, nil
}

func (r *Reader) seek(seq uint64) {
	if r.seq = seq; seq > r.topic.dropped {
		for r.seq, r.position = r.topic.before(seq); r.seq < seq; r.seq++ {
			r.position += uint64(r.store.at(r.position).next)
		}
	}
}

// Read appends some whole lines to dst, and reports whether there is more to read at once. It never waits.
// Results that were dropped before it reached them give one line: {"gap":{"from":SEQ,"to":SEQ}}.
func (r *Reader) Read(dst []byte) (lines []byte, more bool) {
	s, t := r.store, r.topic
	s.mu.RLock()
	defer s.mu.RUnlock()
	if missed := min(t.dropped, r.until); r.seq < missed {
		dst = fmt.Appendf(dst, `{"gap":{"from":%d,"to":%d}}`+"\n", r.seq+1, missed)
		r.seq = missed
	}
	last, full := min(t.seq, r.until), len(dst)+stepBytes
	for stop := min(last, r.seq+stepResults); r.seq < stop && len(dst) < full; {
		if r.seq == t.dropped {
			r.position = t.first
		} else {
			r.position += uint64(s.at(r.position).next)
		}
		r.seq++
		dst = r.appendLine(dst, s.at(r.position))
	}
	return dst, r.seq < last
}

func (r *Reader) appendLine(dst []byte, e *entry) []byte {
	line := r.store.text.read(append(dst, r.head...), e.label, e.labelSize)
	label := line[len(dst)+len(r.head):]
	if len(r.ids) > 0 && !slices.ContainsFunc(r.ids, func(id []byte) bool { return bytes.HasPrefix(label, id) }) {
		return line[:len(dst)]
	}
	line = strconv.AppendUint(append(line, `,"seq":`...), r.seq, 10)
	return r.store.text.read(line, e.tail, e.tailSize)
}

// Woken returns a channel that receives when a follower's query has had results since it last received.
func (r *Reader) Woken() <-chan struct{} { return r.wake }

// Close ends the reader.
func (r *Reader) Close() {
	r.store.mu.Lock()
	defer r.store.mu.Unlock()
	r.topic.followers = slices.DeleteFunc(r.topic.followers, func(other *Reader) bool { return other == r })
}
