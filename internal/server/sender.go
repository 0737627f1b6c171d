package server

import (
	"context"
	"net/http"
	"slices"
)

// A Sender writes a gateway's long answer as a single machine writes its own: with the same keep-alives, patience and
// limit on flushes, and for a while after the server has begun to stop.
type Sender struct {
	server *Server
	w      http.ResponseWriter
	r      *http.Request // with the client's context, which the stop does not end
}

type senderKey struct{}

// SenderOf returns the sender for a request that reads, which a front has given to its gateway.
func SenderOf(r *http.Request) Sender { return r.Context().Value(senderKey{}).(Sender) }

// Client returns a context that ends when the client leaves or loses its token.
func (s Sender) Client() context.Context { return s.r.Context() }

// Stopping returns a context that ends when the server stops. A reader then has one more round to give what it can.
func (s Sender) Stopping() context.Context { return s.server.drained }

// Events reports whether the client wants server-sent events, rather than lines.
func (s Sender) Events() bool { return wantsEvents(s.r) }

// Results answers with what a reader gives. It is unplaced if it follows, and the client did not say from where.
func (s Sender) Results(reader CursorReader, unplaced bool) {
	s.w.Header().Set(PlaceHeader, reader.Cursor())
	s.server.stream(s.Client(), s.w, s.r, reader, s.Events(), unplaced)
}

// JSON answers with a text that is given in parts.
func (s Sender) JSON(parts ...[]byte) {
	out := s.server.newOutlet(s.w, s.r, "application/json")
	defer out.close()
	for _, part := range parts {
		for text := range slices.Chunk(part, writeSize) {
			if out.write(text) != nil {
				return
			}
		}
	}
}
