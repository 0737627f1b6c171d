package wire

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"sync"

	"github.com/eddyq/eddyq/internal/cluster"
)

// A call is a request to another node, until all of its answer has come.
type call struct {
	head, body []byte // what is yet to be sent
	lastFrame  uint64 // the number of the request's last frame, once that is sent
	answer     *answer
}

// A visit is a call at the node that serves it.
type visit struct {
	request  net.Buffers
	response *response
}

func (w *Wire) callPeer(node string, r cluster.Request, a *answer) error {
	c := &call{head: encodeHead(r.Header, r.Method, r.Target), body: r.Body, answer: a}
	w.mu.Lock()
	defer w.mu.Unlock()
	l := w.dialed[node]
	switch {
	case w.open.Err() != nil:
		return errClosed
	case l == nil && !validNode.MatchString(node):
		return errors.New("no node can have that id")
	case l == nil:
		l = w.newLink(rand.Uint64(), node)
		w.dialed[node] = l
	}
	l.lastCall++
	id := l.lastCall
	l.calls[id] = c
	a.grant = func() { l.tell(id, credit) }
	a.release = func() { l.tell(id, cancel) }
	l.queue(frame{kind: requestPiece, call: id})
	return nil
}

// tell sends a credit or a cancel, unless the call is over. It takes the wire's lock.
func (l *link) tell(id uint64, what kind) {
	l.wire.mu.Lock()
	defer l.wire.mu.Unlock()
	if l.calls[id] == nil {
		return
	}
	if l.send(frame{kind: what, call: id}); what == cancel {
		delete(l.calls, id)
	}
}

// sendRequest sends one frame of a request. The rest goes to the back, so that a large request holds up no other.
func (l *link) sendRequest(id uint64) {
	c := l.calls[id]
	if c == nil {
		return
	}
	cut := func(from *[]byte, limit int) (part []byte) {
		n := min(len(*from), limit)
		part, *from = (*from)[:n], (*from)[n:]
		return part
	}
	f := frame{kind: requestPiece, call: id, piece: cut(&c.head, l.wire.maxPiece)}
	f.more = cut(&c.body, l.wire.maxPiece-len(f.piece))
	if len(c.head)+len(c.body) > 0 {
		l.backlog = append(l.backlog, frame{kind: requestPiece, call: id})
	} else {
		f.kind, c.lastFrame, c.head, c.body = requestEnd, l.sent+1, nil, nil
	}
	l.send(f)
}

func (l *link) takeAnswer(f frame, end error) {
	if c := l.calls[f.call]; c != nil {
		if c.answer.put(f.piece, end); end != nil {
			delete(l.calls, f.call)
		}
	}
}

func (l *link) takeRequest(f frame) {
	id := f.call
	v := l.visits[id]
	if v == nil {
		v = &visit{response: newResponse(func(piece []byte, end error) { l.reply(id, piece, end) })}
		l.visits[id] = v
	}
	if v.request = append(v.request, f.piece); f.kind == requestEnd {
		go l.wire.serveVisit(l.peer, v.request, v.response)
		v.request = nil
	}
}

// reply sends a piece of an answer, unless the call is over. It takes the wire's lock.
func (l *link) reply(id uint64, piece []byte, end error) {
	l.wire.mu.Lock()
	defer l.wire.mu.Unlock()
	if l.visits[id] == nil {
		return
	}
	f := frame{kind: answerPiece, call: id, piece: piece}
	if end != nil {
		delete(l.visits, id)
		if f.kind = answerBroken; errors.Is(end, io.EOF) {
			f.kind = answerEnd
		}
	}
	l.queue(f)
}

func (w *Wire) serveVisit(from string, body net.Buffers, out *response) {
	r := &http.Request{RemoteAddr: from, Body: io.NopCloser(&body)}
	var err error
	if r.Header, err = readHead(&body, &r.Method, &r.RequestURI); err != nil {
		http.Error(out, err.Error(), http.StatusBadRequest)
		out.finish(true)
		return
	}
	for _, piece := range body {
		r.ContentLength += int64(len(piece))
	}
	w.serve(out, r)
}

// callSelf joins an answer straight to a response.
func (w *Wire) callSelf(r cluster.Request, a *answer) error {
	if w.open.Err() != nil {
		return errClosed
	}
	out, body := newResponse(a.put), &lentBody{rest: bytes.NewReader(r.Body)}
	unwatch := context.AfterFunc(w.open, func() {
		a.put(nil, errClosed) // first, or a handler that then returns would end it cleanly
		out.cancel(errClosed)
	})
	a.grant = out.grant
	a.release = func() {
		unwatch()
		out.cancel(errLeft)
		_ = body.Close()
	}
	header := make(http.Header, len(r.Header))
	for name, values := range r.Header {
		for _, value := range values {
			header.Add(name, value)
		}
	}
	go w.serve(out, &http.Request{
		RemoteAddr: w.node, Method: r.Method, RequestURI: r.Target, Header: header, Body: body, ContentLength: int64(len(r.Body)),
	})
	return nil
}

// A lentBody reads the caller's own bytes, which it may use for something else once it has left.
type lentBody struct {
	mu   sync.Mutex
	rest *bytes.Reader
}

func (b *lentBody) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.rest == nil {
		return 0, http.ErrBodyReadAfterClose
	}
	return b.rest.Read(p)
}

func (b *lentBody) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.rest = nil
	return nil
}
