// Package console holds the web console: static files that call the HTTP API like any other client.
//
// The files are served as they are written, with no build step. `npm ci && npm run check` in this folder lints them and
// checks their types.
package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"time"
)

//go:embed static
var static embed.FS

// Home is the name of the console's one HTML page. It finds the other files under console/, and the API under v1/.
const Home = "index.html"

// policy lets the page load only its own files and call only its own service. With no trusted types, the browser
// refuses to parse any string as HTML, so a row's text cannot become markup even by a slip.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// The system's own table of types is not used, as on Windows it may call a module text/plain.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".txt":  "text/plain; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Serve answers with one of the console's files, and reports whether there is one of that name.
func Serve(w http.ResponseWriter, r *http.Request, name string) bool {
	content, err := static.ReadFile("static/" + name)
	contentType, served := contentTypes[path.Ext(name)]
	if err != nil || !served {
		return false
	}
	serve(w, r, contentType, content)
	return true
}

// ServeNodeHome answers with the page of a cluster's node, which has a mark that the scripts look for.
func ServeNodeHome(w http.ResponseWriter, r *http.Request) {
	content, _ := static.ReadFile("static/" + Home) // it is embedded
	serve(w, r, contentTypes[".html"], bytes.Replace(content, []byte("<html"), []byte("<html data-cluster"), 1))
}

func serve(w http.ResponseWriter, r *http.Request, contentType string, content []byte) {
	h := w.Header()
	h.Set("Content-Type", contentType)
	h.Set("Content-Security-Policy", policy)
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Cache-Control", "no-cache") // the browser asks each time, so an upgrade never mixes old modules with new
	h.Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}
