package server

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/eddyq/eddyq/internal/catalog"
)

// A Handler answers a request, or returns the refusal to answer with.
type Handler = handler

// A Gateway answers for a cluster. The server that has one is a node's front: it keeps the guard, the tokens and the
// routes that are about the node itself, and its machine stays empty.
type Gateway interface {
	// Handler returns what answers a route, given as the table of routes has it. With nil, the front does.
	Handler(method, path string) Handler
	// Select runs one SELECT.
	Select(w http.ResponseWriter, r *http.Request, sql []byte) error
	// Script runs statements.
	Script(w http.ResponseWriter, r *http.Request, sql []byte) error
}

// Refusal returns the error that a client gets with some status.
func Refusal(status int, format string, args ...any) error { return refusalf(status, format, args...) }

// ComeBack is [Refusal] for a request that may succeed in a moment.
func ComeBack(status int, format string, args ...any) error { return comeBack(status, format, args...) }

// WriteJSON answers with a value that holds only strings and numbers.
func WriteJSON(w http.ResponseWriter, status int, answer any) { writeJSON(w, status, answer) }

// maxFrontSQL bounds a text of SQL until a partition, which knows request_size, has it.
const maxFrontSQL = 64 << 20

// front gives a route to the gateway, if that takes it.
func (s *Server) front(r route) handler {
	if r.path == "/v1/sql" {
		return s.frontSQL
	}
	handle := s.options.Gateway.Handler(r.method, r.path)
	switch {
	case handle == nil:
		return r.handle
	case r.role == roleRead:
		return s.untilDrained(handle)
	}
	return s.write(handle)
}

// untilDrained ends a request when the server stops, as it may be a follower.
func (s *Server) untilDrained(handle handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		ctx, cancel := context.WithCancelCause(context.WithValue(r.Context(), senderKey{}, Sender{s, w, r}))
		defer cancel(nil)
		defer context.AfterFunc(s.drained, func() { cancel(errStopping) })()
		return handle(w, r.WithContext(ctx))
	}
}

func (s *Server) frontSQL(w http.ResponseWriter, r *http.Request) error {
	sql, err := io.ReadAll(io.LimitReader(r.Body, maxFrontSQL+1))
	switch {
	case err != nil:
		return refusalf(http.StatusBadRequest, "cannot read the body: %v", err)
	case len(sql) > maxFrontSQL:
		return refusalf(http.StatusRequestEntityTooLarge, "the SQL is over %d bytes: send fewer statements at once", maxFrontSQL)
	case r.URL.Query().Has("only") || catalog.IsSelect(sql):
		return s.untilDrained(func(w http.ResponseWriter, r *http.Request) error { return s.options.Gateway.Select(w, r, sql) })(w, r)
	}
	return s.protect(roleAdmin, s.write(func(w http.ResponseWriter, r *http.Request) error {
		return s.options.Gateway.Script(w, r, sql)
	}))(w, r)
}

// Routes returns each route as "METHOD PATH".
func (s *Server) Routes() (routes []string) {
	for _, r := range s.routes {
		routes = append(routes, fmt.Sprint(r.method, " ", r.path))
	}
	return routes
}
