package server

import "net/http"

// adHoc runs one SELECT for as long as its client stays, and streams its results.
func (s *Server) adHoc(_ http.ResponseWriter, _ *http.Request, _ string) error {
	return refusalf(http.StatusNotImplemented, "a SELECT needs INTO NAME")
}
