package gateway

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"time"
)

// A braid gives the results of all strands as one answer. It implements [server.CursorReader].
//
// Its cursor moves only as a line is given, however far the strands have fetched. A follower takes lines as they come.
// Any other reader waits until it has the next line of every partition, and takes the earliest. That choice depends on
// nothing but those lines, so a reader that resumes gets the rest in the same order too.
type braid struct {
	inputs   []input
	cursor   cursor
	text     []byte // of the cursor
	follow   bool
	events   bool
	stopping context.Context

	turn   int  // the input that a follower tries next
	closed int  // how many inputs have given their last
	whole  bool // none of those was cut short by the stop
	woken  chan struct{}

	cancel  context.CancelFunc // ends the strands
	running sync.WaitGroup
	mu      sync.Mutex
	failure error // the first
}

// An input is the braid's end of a strand.
type input struct {
	texts   <-chan []byte // nil once it is closed
	outcome error         // set before it is closed

	rest      []byte
	next      line
	hasNext   bool
	rewritten uint64 // the first seq of the last rewrite that was told of
}

const (
	// stepBytes is about the most that one Read gives.
	stepBytes = 64 << 10
	// lastFetch is how long strands go on once the node stops. It leaves the client a part of its 2 seconds.
	lastFetch = 1500 * time.Millisecond
	// lastWords is how long results may take that are on their way when an answer ends, if they cannot be asked for.
	lastWords = 250 * time.Millisecond
)

var (
	errStopped    = errors.New("the node is stopping")
	errStoppedMid = errors.New("the answer is incomplete, as the node is stopping: ask another with the last cursor as after")
)

// start runs a strand that is open. Its requests end with asking, and all else with ctx.
func (b *braid) start(ctx, asking context.Context, s *strand) {
	in := &b.inputs[s.partition]
	s.texts, s.wake = make(chan []byte, 1), b.wake
	in.texts, b.cursor.places[s.partition] = s.texts, s.place
	b.running.Go(func() {
		defer b.wake()
		defer close(s.texts)
		switch err := s.run(ctx, asking); {
		case err == nil:
		case b.stopping.Err() == nil:
			b.fail(err)
			in.outcome = err
		case !b.follow:
			b.fail(errStoppedMid)
			in.outcome = errStoppedMid
		default:
			// Every row that this node accepted has given its results, so one request that does not follow gets them all.
			if in.outcome, s.follow = errStopped, false; s.scope != oneSelect {
				_ = s.run(ctx, ctx) // what it does not get, the client gets when it resumes
			}
		}
	})
}

func (b *braid) wake() {
	select {
	case b.woken <- struct{}{}:
	default:
	}
}

// fail notes why the answer is incomplete. A follower first gets what the other partitions have sent.
func (b *braid) fail(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failure == nil {
		if b.failure = err; b.follow {
			time.AfterFunc(lastWords, b.cancel)
		}
	}
}

// load reports whether a partition has a next line.
func (b *braid) load(partition int, wait bool) bool {
	in := &b.inputs[partition]
	for !in.hasNext && (len(in.rest) > 0 || b.receive(in, wait)) {
		var e event
		if e, in.rest = cutFirstEvent(in.rest); e.line == nil {
			b.cursor.places[partition] = e.place
			continue
		}
		// A partition tells of a rewrite again if it is reopened before the first new result.
		if in.next, in.hasNext = cutLine(e), true; in.next.isRewrite() {
			in.hasNext, in.rewritten = in.rewritten != e.place+1, e.place+1
		}
	}
	return in.hasNext
}

func (b *braid) receive(in *input, wait bool) (got bool) {
	if in.texts == nil {
		return false
	}
	select {
	case in.rest, got = <-in.texts:
	default:
		if !wait {
			return false
		}
		in.rest, got = <-in.texts
	}
	if !got {
		in.texts, b.closed, b.whole = nil, b.closed+1, b.whole && in.outcome == nil
	}
	return got
}

// give appends a partition's next line.
func (b *braid) give(dst []byte, partition int) []byte {
	in := &b.inputs[partition]
	in.hasNext, b.cursor.places[partition] = false, in.next.place
	b.text = b.cursor.appendTo(b.text[:0])
	return in.next.appendTo(dst, partition, b.text, b.events)
}

// Read appends some whole lines or events, and reports whether to call it again at once.
// It waits for the partitions, except for a follower while the node runs.
func (b *braid) Read(dst []byte) (text []byte, more bool) {
	if !b.follow {
		return b.readInOrder(dst)
	}
	isLast := b.stopping.Err() != nil
	if text, more = b.readReady(dst); more || !isLast || b.closed == len(b.inputs) {
		return text, more
	}
	if len(text) == len(dst) {
		<-b.woken // each strand ends soon, and then wakes it
	}
	return text, true
}

// readReady takes the lines that have come, one from each partition in turn.
func (b *braid) readReady(dst []byte) (text []byte, more bool) {
	for idle, full := 0, len(dst)+stepBytes; idle < len(b.inputs); b.turn = (b.turn + 1) % len(b.inputs) {
		if len(dst) >= full {
			return dst, true
		}
		if idle++; b.load(b.turn, false) {
			dst, idle = b.give(dst, b.turn), 0
		}
	}
	return dst, false
}

func (b *braid) readInOrder(dst []byte) (text []byte, more bool) {
	for full := len(dst) + stepBytes; len(dst) < full; {
		first := -1
		for p := range b.inputs {
			if b.load(p, true) && (first < 0 || bytes.Compare(b.inputs[p].next.instant, b.inputs[first].next.instant) < 0) {
				first = p
			} else if !b.whole {
				return dst, false // the next in order may be one that was lost
			}
		}
		if first < 0 {
			return dst, false
		}
		dst = b.give(dst, first)
	}
	return dst, true
}

// Cursor returns the place after the last line given, counting the results that partitions have said they left out.
func (b *braid) Cursor() string { return b.cursor.String() }

// Ended reports whether there will be no more. For a follower, the node's stop is no such end.
func (b *braid) Ended() bool {
	if !b.follow {
		return b.closed == len(b.inputs) || !b.whole
	}
	return b.closed == len(b.inputs) && (b.whole || b.Err() != nil)
}

// Err returns why the answer is incomplete, or nil.
func (b *braid) Err() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.failure
}

// Woken returns a channel that receives when there may be more to read.
func (b *braid) Woken() <-chan struct{} { return b.woken }
