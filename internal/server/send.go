package server

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"runtime"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/eddyq/eddyq/internal/server/results"
)

// A resultReader is a place in the results that are kept in memory, or in those that a view has stored.
type resultReader interface {
	Read(dst []byte) (text []byte, more bool)
	Place() uint64
	Ended() bool
	Err() error
	Woken() <-chan struct{}
}

// send writes a reader's results until they end, ctx ends or the server stops.
func (s *Server) send(ctx context.Context, w http.ResponseWriter, r *http.Request, reader resultReader, want results.Selection) {
	format := lineFormat
	if want.Events {
		format = eventFormat
	}
	w.Header().Add("Vary", "Accept")
	out := s.newOutlet(w, r, format.contentType)
	defer out.close()
	if r.Method == http.MethodHead {
		return
	}
	// A browser that loses the connection before its first result needs a place to resume from.
	if want.Events && want.Follow && want.After == nil && out.write(format.keepAlive(reader.Place())) != nil {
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
func (s *Server) pump(ctx context.Context, out *outlet, reader resultReader, format *resultFormat) bool {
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
			if out.write(format.keepAlive(reader.Place())) != nil || out.conn.Flush() != nil {
				return false
			}
		}
	}
}

// resultBuffers are shared, so that a follower holds none while it waits.
var resultBuffers = sync.Pool{New: func() any { return new([]byte) }}

func copyResults(out *outlet, reader resultReader) (wrote bool, err error) {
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
	keepAlive   func(place uint64) []byte
	farewell    func(failure error) []byte // for when there will never be more
}

var (
	// JSON may begin with a space, while a blank line would trip a client that parses every line.
	lineFormat = &resultFormat{
		contentType: linesType,
		keepAlive:   func(uint64) []byte { return []byte(" ") },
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
		keepAlive:   func(place uint64) []byte { return fmt.Appendf(nil, ": keep-alive\nid: %d\n\n", place) },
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
