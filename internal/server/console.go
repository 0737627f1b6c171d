package server

import (
	"net/http"

	"github.com/eddyq/eddyq/internal/server/console"
)

// The console's files need no token, since a browser must load them before it can ask for one. They hold no data.
func (s *Server) consoleRoutes() []route {
	return []route{
		{http.MethodGet, "/", roleAnyone, s.getConsole, "The console, for a browser."},
		{http.MethodGet, "/console/{file...}", roleAnyone, s.getConsoleFile, "The console's scripts and styles."},
	}
}

func (s *Server) getConsole(w http.ResponseWriter, r *http.Request) error {
	if s.options.Gateway != nil {
		console.ServeNodeHome(w, r)
	} else {
		console.Serve(w, r, console.Home)
	}
	return nil
}

func (s *Server) getConsoleFile(w http.ResponseWriter, r *http.Request) error {
	// The page's links are relative, so it works only at the root.
	if name := r.PathValue("file"); name == console.Home || !console.Serve(w, r, name) {
		return refusalf(http.StatusNotFound, "there is nothing at %q: the console is at /", r.URL.Path)
	}
	return nil
}
