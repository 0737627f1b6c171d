package server

import (
	"cmp"
	"context"
	"net/http"
	"time"
)

const (
	defaultKeepAlive = 15 * time.Second // proxies commonly close a connection after a minute of silence
	defaultPatience  = 30 * time.Second

	// lastCall is how long a reader has to take the rest of its answer, once the server has drained.
	lastCall = 2 * time.Second

	writeSize = 64 << 10 // about how much a client must take within the patience
)

// An outlet writes a long answer, and fails once its client has stopped taking it. The time is allowed afresh
// for each write, so a client may be slow and may stay for ever.
type outlet struct {
	w        http.ResponseWriter
	request  context.Context // it ends when the client leaves, or loses its token
	conn     *http.ResponseController
	patience time.Duration
	renewed  time.Time

	drained context.Context
	hurried chan struct{} // closed once the last call is the deadline
	unwatch func() bool
}

// newOutlet begins an answer. Close the outlet before the handler returns.
//
// Setting a deadline fails only if the connection is closed already, which the next write reports.
func (s *Server) newOutlet(w http.ResponseWriter, r *http.Request, contentType string) *outlet {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds results back
	o := &outlet{
		w: w, request: r.Context(), conn: http.NewResponseController(w), patience: cmp.Or(s.options.Patience, defaultPatience),
		drained: s.drained, hurried: make(chan struct{}),
	}
	_ = o.conn.SetReadDeadline(time.Time{}) // its passing would end the request
	o.unwatch = context.AfterFunc(s.drained, func() {
		defer close(o.hurried)
		_ = o.conn.SetWriteDeadline(time.Now().Add(lastCall))
	})
	return o
}

func (o *outlet) write(text []byte) error {
	if err := o.request.Err(); err != nil {
		return err
	}
	if now := time.Now(); now.Sub(o.renewed) > o.patience/16 && o.drained.Err() == nil {
		o.renewed = now
		if _ = o.conn.SetWriteDeadline(now.Add(o.patience)); o.drained.Err() != nil {
			_ = o.conn.SetWriteDeadline(now.Add(lastCall)) // the last call may just have been overwritten
		}
	}
	_, err := o.w.Write(text)
	return err
}

// spill writes text once there is enough of it, and returns what is left.
func (o *outlet) spill(text []byte) ([]byte, error) {
	if len(text) < writeSize {
		return text, nil
	}
	return text[:0], o.write(text)
}

func (o *outlet) close() {
	if !o.unwatch() {
		<-o.hurried
	}
}
