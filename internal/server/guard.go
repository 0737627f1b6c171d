package server

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// guard refuses what a web page on another site could make a browser send. Such a page either calls the server by its
// address, and then its Origin gives it away, or points a name of its own at that address, and then the Host does.
// Tokens make both checks needless, as a browser never adds one by itself.
func (s *Server) guard(r *http.Request) error {
	if s.options.Tokens != nil {
		return nil
	}
	if !s.answersTo((&url.URL{Host: r.Host}).Hostname()) {
		return refusalf(http.StatusForbidden,
			"the Host %q is foreign: call eddyq as localhost or by a loopback address, or start it with --auth.tokens-file or --web.insecure", r.Host)
	}
	for _, origin := range r.Header["Origin"] {
		if !strings.EqualFold(origin, "http://"+r.Host) && !strings.EqualFold(origin, "https://"+r.Host) {
			return refusalf(http.StatusForbidden, "the Origin %q is foreign: pages of other sites may not call eddyq", origin)
		}
	}
	return nil
}

func (s *Server) answersTo(host string) bool {
	// A browser always sends a Host, while a health check in HTTP/1.0 may not.
	if s.options.AnyHost || host == "" || strings.EqualFold(host, "localhost") || strings.EqualFold(host, s.options.Host) {
		return true
	}
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback()
}
