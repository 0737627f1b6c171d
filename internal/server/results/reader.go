package results

import (
	"fmt"
	"strconv"
)

// One step of a reader, which is the longest that the engine can wait for it.
const (
	stepBytes   = 64 << 10
	stepResults = 1024
)

// A Reader is a place in the results of one query, or of many. It is for one goroutine.
type Reader struct {
	store  *Store
	filter *filter // nil for all instances
	events bool
	wake   chan struct{}

	place uint64 // the seq or cursor of the last result passed
	until uint64 // the last to pass
	ended bool

	// For one query.
	topic    *topic
	position uint64 // of the last result passed, if it is kept

	// For many.
	match    func(query string) bool
	verdicts []uint64 // by topic number: twice the serial of the topic that was judged, plus 1 if it matched

	label []byte
}

// bounds returns the places after which, and up to which, results are kept.
func (r *Reader) bounds() (dropped, latest uint64) {
	if r.topic == nil {
		return r.store.shared.oldest, r.store.shared.end
	}
	return r.topic.dropped, r.topic.seq
}

// Read appends some whole lines or events to dst, and reports whether there is more to read at once. It never waits.
// Results that were dropped before it reached them give one line: {"gap":{"from":PLACE,"to":PLACE}}.
func (r *Reader) Read(dst []byte) (text []byte, more bool) {
	r.store.mu.RLock()
	defer r.store.mu.RUnlock()
	dropped, latest := r.bounds()
	if missed := min(dropped, r.until); r.place < missed {
		dst = r.appendGap(dst, missed)
	}
	last, full := min(latest, r.until), len(dst)+stepBytes
	for stop := min(last, r.place+stepResults); r.place < stop && len(dst) < full; {
		if r.topic == nil {
			dst = r.scan(dst)
		} else {
			dst = r.step(dst)
		}
	}
	r.ended = r.place == r.until || r.place == latest && r.topic != nil && r.topic.removed
	return dst, r.place < last
}

// step passes the next result of the reader's query.
func (r *Reader) step(dst []byte) []byte {
	t := r.topic
	if r.place == t.dropped {
		r.position = t.first
	} else {
		r.position += uint64(t.ring.at(r.position).next)
	}
	r.place++
	return r.appendResult(dst, t, t.ring.at(r.position))
}

// scan passes the next result of any query.
func (r *Reader) scan(dst []byte) []byte {
	e := r.store.shared.at(r.place)
	r.place++
	if t := r.store.topics[e.topic]; r.matches(t) {
		return r.appendResult(dst, t, e)
	}
	return dst
}

func (r *Reader) matches(t *topic) bool {
	if missing := int(t.number) + 1 - len(r.verdicts); missing > 0 {
		r.verdicts = append(r.verdicts, make([]uint64, missing)...)
	}
	verdict := &r.verdicts[t.number]
	if *verdict/2 != t.serial {
		if *verdict = 2 * t.serial; r.match(t.name) {
			*verdict++
		}
	}
	return *verdict%2 == 1
}

func (r *Reader) appendResult(dst []byte, t *topic, e *entry) []byte {
	text := &t.ring.text
	r.label = text.read(r.label[:0], e.tail+uint64(e.label), e.labelSize)
	if r.filter != nil && !r.filter.passes(r.label) {
		return dst
	}
	dst = append(append(r.begin(dst), t.head...), r.label...)
	dst = strconv.AppendUint(append(dst, `,"seq":`...), t.seq-uint64(uint32(t.seq)-e.seq), 10)
	if r.topic == nil {
		dst = append(strconv.AppendUint(append(dst, `,"cursor":"`...), r.place, 10), '"')
	}
	return r.end(text.read(dst, e.tail, e.tailSize))
}

func (r *Reader) appendGap(dst []byte, to uint64) []byte {
	from, form := r.place+1, `{"gap":{"from":%d,"to":%d}}`+"\n"
	if r.place = to; r.topic == nil {
		form = `{"gap":{"from":"%d","to":"%d"}}` + "\n"
	}
	return r.end(fmt.Appendf(r.begin(dst), form, from, to))
}

// begin and end make an event of a line. A line holds no break of its own, as JSON escapes them.
func (r *Reader) begin(dst []byte) []byte {
	if r.events {
		dst = append(strconv.AppendUint(append(dst, "id: "...), r.place, 10), "\ndata: "...)
	}
	return dst
}

func (r *Reader) end(dst []byte) []byte {
	if r.events {
		dst = append(dst, '\n')
	}
	return dst
}

// Place returns the seq or cursor that the reader has got to, counting the results that it left out.
func (r *Reader) Place() uint64 { return r.place }

// Ended reports whether the last Read gave the last that there will be, as the reader does not follow or its query is deleted.
func (r *Reader) Ended() bool { return r.ended }

// Err returns nil, as a reader of memory cannot fail.
func (r *Reader) Err() error { return nil }

// Woken returns a channel that receives when a follower may have more to read than when it last received.
func (r *Reader) Woken() <-chan struct{} { return r.wake }
