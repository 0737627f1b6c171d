package server

import (
	"errors"
	"io"
	"net/http"
	"os"
	"time"
)

// A timedBody is a request's body that may not stall. Its deadlines apply only to reading it, so an answer,
// such as a follower's, may go on for ever. They are on the system's clock, as the connection's are.
type timedBody struct {
	io.ReadCloser
	conn   *http.ResponseController
	limits *Limits
	end    time.Time
	err    error // final

	multiplexed bool // HTTP/2
}

// timeBody returns r with a timed body, if it has one.
func (s *Server) timeBody(w http.ResponseWriter, r *http.Request) *http.Request {
	if r.ContentLength == 0 {
		return r
	}
	limits := &s.options.Limits
	body := &timedBody{ReadCloser: r.Body, conn: http.NewResponseController(w), limits: limits, end: time.Now().Add(limits.BodyTime)}
	// Over HTTP/1, net/http reads what a handler has left of a body before it answers, and clears the deadline at its
	// end. Over HTTP/2, a deadline that passes between two reads would end the body for good.
	if body.multiplexed = r.ProtoMajor > 1; body.multiplexed {
		body.setDeadline(time.Time{})
	} else {
		body.setDeadline(time.Now().Add(limits.Stall))
	}
	timed := *r // net/http looks at the type of the original's body
	timed.Body = body
	return &timed
}

func (b *timedBody) setDeadline(t time.Time) {
	_ = b.conn.SetReadDeadline(t) // if the connection is closed, so that this fails, the next read says so
}

func (b *timedBody) Read(p []byte) (n int, err error) {
	if b.err != nil {
		return 0, b.err
	}
	b.setDeadline(time.Now().Add(min(b.limits.Stall, time.Until(b.end))))
	if n, b.err = b.ReadCloser.Read(p); b.err == nil && b.multiplexed {
		b.setDeadline(time.Time{})
	}
	return n, b.err
}

// blameStall replaces a handler's error if the body timed out, which the handler may have taken for bad input.
func blameStall(r *http.Request, err error) error {
	b, timed := r.Body.(*timedBody)
	switch {
	case !timed || !errors.Is(b.err, os.ErrDeadlineExceeded):
		return err
	case time.Now().Before(b.end):
		return refusalf(http.StatusRequestTimeout, "the body stalled for %v, and nothing was applied: send it again, or raise --web.stall-timeout", b.limits.Stall)
	}
	return refusalf(http.StatusRequestTimeout, "the body took over %v, and nothing was applied: send less at once, or raise --web.body-timeout", b.limits.BodyTime)
}

// untimed returns a request's body for a reader that sets a deadline of its own.
func untimed(r *http.Request) io.Reader {
	if b, timed := r.Body.(*timedBody); timed {
		return b.ReadCloser
	}
	return r.Body
}
