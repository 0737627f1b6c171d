package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
)

// A handler may be answerWindow bytes ahead of its reader, which lets it go on by grantSize at a time.
const (
	answerWindow = 4 * pieceSize
	grantSize    = 2 * pieceSize
)

// An answer is what a caller reads: the head, and then as the body of its [http.Response].
type answer struct {
	node    string
	grant   func() // these two are called without mu
	release func() // ends the call; it may be called again
	unwatch func() bool

	mu      sync.Mutex
	changed sync.Cond
	pieces  [][]byte
	end     error // follows the pieces
	read    int   // since the last grant
}

func newAnswer(node string) *answer {
	a := &answer{node: node}
	a.changed.L = &a.mu
	return a
}

// put adds a piece, which it keeps, and then ends the answer unless end is nil. Only the first end counts.
func (a *answer) put(piece []byte, end error) {
	if end != nil && !errors.Is(end, io.EOF) {
		end = fmt.Errorf("node %s: %w", a.node, end)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.end != nil {
		return
	}
	if a.end = end; len(piece) > 0 {
		a.pieces = append(a.pieces, piece)
	}
	a.changed.Broadcast()
}

// await returns once the head has come.
func (a *answer) await(ctx context.Context) (*http.Response, error) {
	a.unwatch = context.AfterFunc(ctx, func() { a.abandon(context.Cause(ctx)) })
	r := &http.Response{Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Body: a}
	var status string
	var err error
	if r.Header, err = readHead(a, &status); err == nil {
		r.StatusCode, err = strconv.Atoi(status)
	}
	if err != nil {
		_ = a.Close()
		return nil, err
	}
	r.Status, r.ContentLength = status+" "+http.StatusText(r.StatusCode), contentLength(r.Header)
	return r, nil
}

func contentLength(header http.Header) int64 {
	if text := header.Get("Content-Length"); text != "" {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n
		}
	}
	return -1
}

func (a *answer) Read(p []byte) (n int, err error) {
	a.mu.Lock()
	for len(a.pieces) == 0 && a.end == nil && len(p) > 0 {
		a.changed.Wait()
	}
	for len(a.pieces) > 0 && n < len(p) {
		copied := copy(p[n:], a.pieces[0])
		n += copied
		if a.pieces[0] = a.pieces[0][copied:]; len(a.pieces[0]) == 0 {
			a.pieces[0], a.pieces = nil, a.pieces[1:]
		}
	}
	if n == 0 && len(a.pieces) == 0 {
		err = a.end
	}
	grants := (a.read + n) / grantSize
	a.read = (a.read + n) % grantSize
	a.mu.Unlock()
	for range grants {
		a.grant()
	}
	return n, err
}

func (a *answer) Close() error {
	a.unwatch()
	a.abandon(http.ErrBodyReadAfterClose)
	return nil
}

// abandon drops what is unread, and only then ends the call, or a handler that returns at that could end the answer cleanly.
func (a *answer) abandon(why error) {
	a.mu.Lock()
	a.pieces, a.end = nil, why
	a.changed.Broadcast()
	a.mu.Unlock()
	a.release()
}
