package wire

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"runtime/debug"
	"strconv"
	"sync"
	"time"
)

var (
	errBroken = errors.New("its handler broke off the answer")
	errLeft   = errors.New("the caller has left")
)

// A response is what a handler writes to.
type response struct {
	deliver func(piece []byte, end error) // keeps the piece, and never waits
	ctx     context.Context
	cancel  context.CancelCauseFunc

	// These are the handler's own.
	header   http.Header
	begun    bool
	bodiless bool
	owed     int64 // what is left of a Content-Length, or negative
	unsent   []byte
	err      error // final

	mu       sync.Mutex
	credit   int
	deadline time.Time
	changed  chan struct{}
}

func newResponse(deliver func([]byte, error)) *response {
	r := &response{deliver: deliver, header: http.Header{}, credit: answerWindow, changed: make(chan struct{}, 1)}
	r.ctx, r.cancel = context.WithCancelCause(context.Background())
	return r
}

// serve completes a request, runs the handler and ends its answer.
func (w *Wire) serve(out *response, r *http.Request) {
	returned := false
	defer func() {
		if fault := recover(); fault != nil && fault != http.ErrAbortHandler { //nolint:errorlint // as net/http compares it
			w.cluster.Log.Error("A handler panicked", "method", r.Method, "target", r.RequestURI, "from", r.RemoteAddr,
				"panic", fault, "stack", string(debug.Stack()))
		}
		out.finish(returned)
	}()
	r.Method, r.Host = cmp.Or(r.Method, http.MethodGet), w.node
	r.Proto, r.ProtoMajor, r.ProtoMinor = "HTTP/1.1", 1, 1
	out.bodiless = r.Method == http.MethodHead
	var err error
	if r.URL, err = url.ParseRequestURI(r.RequestURI); err != nil {
		http.Error(out, err.Error(), http.StatusBadRequest)
	} else {
		w.handler.ServeHTTP(out, r.WithContext(out.ctx))
	}
	returned = true
}

// finish sends the last piece, which needs no credit.
func (r *response) finish(returned bool) {
	if r.WriteHeader(http.StatusOK); returned && r.err == nil && (r.owed <= 0 || r.bodiless) {
		r.deliver(r.unsent, io.EOF)
	} else {
		r.deliver(nil, errBroken)
	}
	r.unsent, r.err = nil, net.ErrClosed
	r.cancel(nil)
}

func (r *response) Header() http.Header { return r.header }

func (r *response) WriteHeader(status int) {
	if !r.begun && status >= http.StatusOK {
		r.begun, r.owed, r.unsent = true, contentLength(r.header), encodeHead(r.header, strconv.Itoa(status))
	}
}

func (r *response) Write(p []byte) (n int, err error) {
	if r.WriteHeader(http.StatusOK); r.bodiless {
		return len(p), nil
	} else if r.owed >= 0 && int64(len(p)) > r.owed {
		return 0, http.ErrContentLength
	}
	for r.err == nil && n < len(p) {
		if room := pieceSize - len(r.unsent); room > 0 {
			part := p[n:min(n+room, len(p))]
			r.unsent, n = append(r.unsent, part...), n+len(part)
		} else {
			r.Flush()
		}
	}
	r.owed -= int64(n)
	return n, r.err
}

func (r *response) Flush() { _ = r.FlushError() } // the next write tells

// FlushError is what [http.ResponseController] flushes with.
func (r *response) FlushError() error {
	if r.WriteHeader(http.StatusOK); r.err != nil || len(r.unsent) == 0 {
		return r.err
	}
	if r.err = r.spend(len(r.unsent)); r.err != nil {
		r.cancel(r.err)
		return r.err
	}
	r.deliver(r.unsent, nil)
	r.unsent = nil
	return nil
}

// spend waits until the reader is near enough for n more bytes to be sent.
func (r *response) spend(n int) error {
	for r.ctx.Err() == nil {
		r.mu.Lock()
		deadline, allowed := r.deadline, r.credit > 0
		if allowed {
			r.credit -= n
		}
		r.mu.Unlock()
		var expired <-chan time.Time
		switch {
		case !deadline.IsZero() && time.Until(deadline) <= 0:
			return os.ErrDeadlineExceeded
		case allowed:
			return nil
		case !deadline.IsZero():
			expired = time.After(time.Until(deadline))
		}
		select {
		case <-r.changed:
		case <-expired:
		case <-r.ctx.Done():
		}
	}
	return context.Cause(r.ctx)
}

func (r *response) grant() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.credit += grantSize
	signal(r.changed)
}

// SetWriteDeadline may be called by any goroutine, and applies to a write that is waiting.
func (r *response) SetWriteDeadline(t time.Time) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.deadline = t
	signal(r.changed)
	return nil
}

// SetReadDeadline has nothing to do, as the whole request is there before its handler starts.
func (*response) SetReadDeadline(time.Time) error { return nil }
