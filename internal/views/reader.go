package views

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/eddyq/eddyq/internal/literal"
)

// One step of a reader.
const (
	stepBytes   = 64 << 10
	stepResults = 16 << 10 // those outside its times included
)

// A Selection says which of a view's results to read, and in what form.
type Selection struct {
	// After is the seq to resume after. If it is nil, a follower with no times starts now, and any other reader
	// with the oldest result.
	After    *uint64
	From, To *int64 // timestamps are at least From, and less than To
	Follow   bool   // whether to go on past the results that there are now
	Events   bool   // whether to write server-sent events, rather than lines
	Now      func() int64
}

// The errors of [Archive.Open].
var (
	ErrNoView = errors.New("there is no such view")
	ErrAhead  = errors.New("cannot resume")
)

var errRewritten = errors.New("the view was rewritten or dropped while it was read: read it again")

// A Reader is a place in a view's stored results. It is for one goroutine.
type Reader struct {
	Selection
	archive *Archive
	shelf   *shelf
	wake    chan struct{}

	tape  uint64 // that place is on; 0 for an earlier one
	place uint64 // the seq of the last result passed
	until uint64 // the last to pass
	fresh bool   // it starts with the oldest result, so it has missed none
	ended bool
	err   error
}

// Open returns a reader of a view, which must be closed.
func (a *Archive) Open(name string, want Selection) (*Reader, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s := a.shelves[fold(name)]
	if s == nil {
		return nil, ErrNoView
	}
	r := &Reader{Selection: want, archive: a, shelf: s, tape: s.ID, place: s.Seq(), until: s.Seq()}
	switch {
	case want.After == nil && want.Follow && want.From == nil && want.To == nil:
	case want.After == nil, *want.After == 0:
		r.place, r.fresh = s.Base, true
	case *want.After > s.Seq():
		return nil, fmt.Errorf("%w after %d, as the latest seq of %q is %d", ErrAhead, *want.After, s.Name, s.Seq())
	case *want.After <= s.Base:
		r.tape = 0
	default:
		r.place = *want.After
	}
	if want.Follow {
		r.until, r.wake = math.MaxUint64, make(chan struct{}, 1)
		s.followers = append(s.followers, r)
	}
	return r, nil
}

// Close ends the reader.
func (r *Reader) Close() {
	r.archive.mu.Lock()
	defer r.archive.mu.Unlock()
	r.shelf.followers = slices.DeleteFunc(r.shelf.followers, func(other *Reader) bool { return other == r })
}

// Read appends some whole lines or events to dst, and reports whether there is more to read at once. It never waits.
//
// Results that retention dropped before it reached them give the line {"gap":{"from":SEQ,"to":SEQ}}. The line
// {"rewritten":{"from":SEQ}} says that the results from there on take the place of all before.
func (r *Reader) Read(dst []byte) (text []byte, more bool) {
	c, err := r.archive.open(r.shelf)
	if err == nil {
		text, more = r.read(c, dst)
		err = c.close()
	}
	if err != nil {
		r.ended, r.err = true, fmt.Errorf("cannot read the stored results: %w", err)
		return dst, false
	}
	return text, more && !r.ended
}

func (r *Reader) read(c *cursor, dst []byte) (text []byte, more bool) {
	if replaced := r.tape != 0 && r.tape != c.ID; c.removed || replaced && !r.Follow {
		if r.ended = true; !r.Follow {
			r.err = errRewritten
		}
		return dst, false
	}
	if r.tape != c.ID {
		r.tape, r.place = c.ID, c.Base
		dst = r.end(fmt.Appendf(r.begin(dst), `{"rewritten":{"from":%d}}`+"\n", c.Base+1))
	}
	last := min(c.Seq(), r.until)
	dst = r.skip(c, dst, last)
	head := append(literal.AppendQuoted([]byte(`{"query":`), []byte(c.Name)), `,"seq":`...)
	stop, full := min(last, r.place+stepResults), len(dst)+stepBytes
	for ok := c.seek(r.place - c.Base); r.place < stop && len(dst) < full; ok = c.next() {
		if !ok || c.number() != r.place-c.Base {
			c.err = errors.Join(c.err, fmt.Errorf("the result with the seq %d is missing: rebuild the view", r.place+1))
			break
		}
		if latest := c.field(latestAt); r.To != nil && latest >= *r.To && uint64(latest-*r.To) >= uint64(c.Slack) {
			r.ended = true
			break
		}
		r.place++
		if at := c.field(instantAt); (r.From == nil || at >= *r.From) && (r.To == nil || at < *r.To) {
			dst = r.end(append(strconv.AppendUint(append(r.begin(dst), head...), r.place, 10), c.line()...))
		}
	}
	r.ended = r.ended || r.place == r.until || r.place == last && c.Final
	return dst, r.place < last
}

// skip passes the results that are no longer kept, and then those that must be too early.
func (r *Reader) skip(c *cursor, dst []byte, last uint64) []byte {
	if from, gone := r.place+1, min(c.Base+c.kept(r.Now()), last); r.place < gone {
		if r.place = gone; !r.fresh {
			dst = r.end(fmt.Appendf(r.begin(dst), `{"gap":{"from":%d,"to":%d}}`+"\n", from, gone))
		}
	}
	if r.fresh = false; r.From != nil {
		r.place = min(last, c.Base+c.search(r.place-c.Base, func() bool { return c.field(latestAt) >= *r.From }))
	}
	return dst
}

// begin and end make an event of a line.
func (r *Reader) begin(dst []byte) []byte {
	if r.Events {
		dst = append(strconv.AppendUint(append(dst, "id: "...), r.place, 10), "\ndata: "...)
	}
	return dst
}

func (r *Reader) end(dst []byte) []byte {
	if r.Events {
		dst = append(dst, '\n')
	}
	return dst
}

// Place returns the seq that the reader has got to, counting the results that it left out.
func (r *Reader) Place() uint64 { return r.place }

// Fresh reports whether the reader starts with the oldest result, and has read nothing yet.
func (r *Reader) Fresh() bool { return r.fresh }

// Ended reports whether the last Read gave the last that there will be.
func (r *Reader) Ended() bool { return r.ended }

// Err returns why the reader ended before it had given all that was asked for, or nil.
func (r *Reader) Err() error { return r.err }

// Woken returns a channel that receives when a follower may have more to read than when it last received.
func (r *Reader) Woken() <-chan struct{} { return r.wake }
