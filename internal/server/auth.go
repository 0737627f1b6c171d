package server

import (
	"context"
	"net/http"
	"strings"

	"github.com/eddyq/eddyq/internal/server/access"
)

// A role is what a token must allow for a route.
type role = access.Roles

const (
	roleAnyone role = 0
	roleRead        = access.Read
	roleWrite       = access.Write
	roleParams      = access.Params
	roleAdmin       = access.Admin
)

const challenge = `Bearer realm="eddyq"`

// protect returns a handler that needs a role, if the server has tokens. A request ends when its token is revoked,
// or a follower would outlive its right to read.
func (s *Server) protect(need role, handle handler) handler {
	if s.options.Tokens == nil || need == roleAnyone {
		return handle
	}
	return func(w http.ResponseWriter, r *http.Request) error {
		token, err := s.authorize(w, r, need)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer token.OnRevoke(cancel)()
		return handle(w, r.WithContext(ctx))
	}
}

// authorize returns the request's token, if that has the role. No refusal quotes what the client sent.
func (s *Server) authorize(w http.ResponseWriter, r *http.Request, need role) (*access.Token, error) {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		w.Header().Set("WWW-Authenticate", challenge)
		return nil, refusalf(http.StatusUnauthorized, "a token with the role %s is needed: send the header Authorization: Bearer TOKEN", need)
	}
	token := s.options.Tokens.Find(strings.TrimSpace(secret))
	if token == nil {
		w.Header().Set("WWW-Authenticate", challenge+`, error="invalid_token"`)
		return nil, refusalf(http.StatusUnauthorized, "the token is not in the tokens file: send the token itself, and not its hash")
	}
	if !token.Roles.Has(need) {
		w.Header().Set("WWW-Authenticate", challenge+`, error="insufficient_scope", scope="`+need.String()+`"`)
		return nil, refusalf(http.StatusForbidden, "this needs the role %s, but the token of %q has only %s", need, token.Name, token.Roles)
	}
	return token, nil
}
