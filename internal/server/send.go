package server

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"runtime"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/eddyq/eddyq/internal/server/results"
	"github.com/eddyq/eddyq/internal/views"
)

// PlaceHeader is the header of an answer of results that says where it begins, as a value for after.
const PlaceHeader = "Eddyq-Place"

// A resultSource gives results as text. Its methods mean what those of [results.Reader] do.
type resultSource interface {
	Read(dst []byte) (text []byte, more bool)
	Ended() bool
	Err() error
	Woken() <-chan struct{}
}

// A resultReader is a place in the results that are kept in memory, or in those that a view has stored.
type resultReader interface {
	resultSource
	Place() uint64
}

// A CursorReader is a place in some results that need not be a number.
type CursorReader interface {
	resultSource
	Cursor() string
}

type numbered struct{ resultReader }

func (n numbered) Cursor() string { return strconv.FormatUint(n.Place(), 10) }

// send writes a reader's results until they end, ctx ends or the server stops.
func (s *Server) send(ctx context.Context, w http.ResponseWriter, r *http.Request, reader resultReader, want results.Selection) {
	start := reader.Place()
	if want.After != nil {
		start = *want.After
	} else if stored, ok := reader.(*views.Reader); ok && stored.Fresh() {
		start = 0 // after the number before its first result, a reader would be told of the last rewrite
	}
	w.Header().Set(PlaceHeader, strconv.FormatUint(start, 10))
	s.stream(ctx, w, r, numbered{reader}, want.Events, want.Follow && want.After == nil)
}

// stream is [Server.send] for any reader. One is unplaced if it follows, and its client did not say from where.
func (s *Server) stream(ctx context.Context, w http.ResponseWriter, r *http.Request, reader CursorReader, events, unplaced bool) {
	format := lineFormat
	if events {
		format = eventFormat
	}
	w.Header().Add("Vary", "Accept")
	out := s.newOutlet(w, r, format.contentType)
	defer out.close()
	if r.Method == http.MethodHead {
		return
	}
	// A browser that loses the connection before its first result needs a place to resume from.
	if events && unplaced && out.write(format.keepAlive(reader.Cursor())) != nil {
		return
	}
	if !s.pump(ctx, out, reader, format) {
		return
	}
	if reader.Ended() || ctx.Err() != nil {
		_ = out.write(format.farewell(cmp.Or(reader.Err(), context.Cause(ctx)))) // it fails only if the client has left
	}
}

// flushesPerCore is how often in a second all followers together may send, for each core. A send takes 10 to 15 µs.
const flushesPerCore = 10_000

// newFlushLimiter returns what keeps followers from taking the cores that rows need. A send costs a system call however
// little it holds, so past the limit they take turns, and each sends all that came while it waited. A follower waits
// after it sends and not before, so a result that follows a quiet spell is never delayed.
func newFlushLimiter(perSecond int) *rate.Limiter {
	perSecond = cmp.Or(perSecond, flushesPerCore*runtime.GOMAXPROCS(0))
	return rate.NewLimiter(rate.Limit(perSecond), max(perSecond/50, 1))
}

// pump copies results to the client as they come. It reports whether the client took them all.
func (s *Server) pump(ctx context.Context, out *outlet, reader CursorReader, format *resultFormat) bool {
	// The server's stop comes through the follower's own channel, as one that all waited on would be a lock that all took.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.drained, cancel)()
	pulse := time.NewTicker(cmp.Or(s.options.KeepAlive, defaultKeepAlive))
	defer pulse.Stop()
	for unflushed := true; ; unflushed = false {
		// Known before reading, so that the last round has every result from before the stop.
		last := ctx.Err() != nil
		wrote, err := copyResults(out, reader)
		if err != nil || last || reader.Ended() {
			return err == nil
		}
		if (wrote || unflushed) && out.conn.Flush() != nil {
			return false
		}
		if wrote {
			_ = s.flushes.Wait(ctx) // it fails only if ctx ends, which the next round sees to
		}
		select {
		case <-reader.Woken():
		case <-ctx.Done():
		case <-pulse.C:
			if out.write(format.keepAlive(reader.Cursor())) != nil || out.conn.Flush() != nil {
				return false
			}
		}
	}
}

// resultBuffers are shared, so that a follower holds none while it waits.
var resultBuffers = sync.Pool{New: func() any { return new([]byte) }}

func copyResults(out *outlet, reader CursorReader) (wrote bool, err error) {
	text := resultBuffers.Get().(*[]byte)
	defer resultBuffers.Put(text)
	for more := true; more && err == nil; {
		if *text, more = reader.Read((*text)[:0]); len(*text) > 0 {
			wrote, err = true, out.write(*text)
		}
	}
	return wrote, err
}

// A resultFormat is what a stream of results holds besides them.
type resultFormat struct {
	contentType string
	keepAlive   func(place string) []byte
	farewell    func(failure error) []byte // for when there will never be more
}

var (
	// JSON may begin with a space, while a blank line would trip a client that parses every line.
	lineFormat = &resultFormat{
		contentType: linesType,
		keepAlive:   func(string) []byte { return []byte(" ") },
		farewell: func(failure error) []byte {
			if failure == nil {
				return nil
			}
			return append(appendFailure(nil, failure), '\n')
		},
	}
	// An id with no data raises no event, but is where a browser resumes. It would do so for ever if not told of the end.
	eventFormat = &resultFormat{
		contentType: eventsType,
		keepAlive:   func(place string) []byte { return fmt.Appendf(nil, ": keep-alive\nid: %s\n\n", place) },
		farewell: func(failure error) []byte {
			return append(appendFailure([]byte("event: end\ndata: "), failure), "\n\n"...)
		},
	}
)

func appendFailure(dst []byte, failure error) []byte {
	if failure == nil {
		return append(dst, "{}"...)
	}
	return append(appendJSONString(append(dst, `{"error":`...), failure.Error()), '}')
}
