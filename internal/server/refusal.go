package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/queries"
)

// A refusal is an error as a client gets it.
type refusal struct {
	status  int
	retry   bool
	Message string `json:"error"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
}

func (e *refusal) Error() string { return e.Message }

func refusalf(status int, format string, args ...any) *refusal {
	return &refusal{status: status, Message: fmt.Sprintf(format, args...)}
}

const (
	smallBody = 256 << 10 // net/http reads this much of an unread body by itself
	linger    = 5 * time.Second
)

// refuse answers with an error. Many clients read nothing until they have sent everything, and would see only
// a broken connection, so the rest of a large body is then discarded for a while.
func (s *Server) refuse(w http.ResponseWriter, r *http.Request, err error) {
	answer, ok := errors.AsType[*refusal](err)
	switch isLost := errors.Is(err, machine.ErrLogLost); {
	case isLost && !ok: // 507 would promise that nothing was applied
		answer, ok = comeBack(http.StatusServiceUnavailable, "%v: send the request again shortly, and rows with the same Idempotency-Key", err), true
	case !isLost && errors.Is(err, machine.ErrNotLogged):
		answer, ok = s.notLogged(http.StatusInsufficientStorage, err), true
	case errors.Is(err, machine.ErrSinkFull):
		answer, ok = &refusal{status: http.StatusTooManyRequests, retry: true, Message: err.Error()}, true
	}
	if !ok {
		answer = refusalf(http.StatusInternalServerError, "%v", err)
		s.options.Log.Error("A request failed", "method", r.Method, "path", r.URL.Path, "err", err)
	} else {
		s.options.Log.Debug("Refused a request", "method", r.Method, "path", r.URL.Path, "status", answer.status, "err", err)
	}
	if answer.retry {
		w.Header().Set("Retry-After", "1")
	}
	if 0 <= r.ContentLength && r.ContentLength < smallBody {
		writeJSON(w, answer.status, answer)
		return
	}
	w.Header().Set("Connection", "close")
	writeJSON(w, answer.status, answer)
	if conn := http.NewResponseController(w); conn.Flush() == nil && conn.SetReadDeadline(time.Now().Add(linger)) == nil {
		_, _ = io.Copy(io.Discard, untimed(r))
	}
}

func writeJSON(w http.ResponseWriter, status int, answer any) {
	text := encodeJSON(answer)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(text)))
	w.WriteHeader(status)
	_, _ = w.Write(text) // it fails only if the client has left
}

func encodeJSON(answer any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(answer) // answers hold only strings and integers
	return text.Bytes()
}

// suggest asks whether word misspells one of the candidates, or else returns otherwise.
func suggest(word string, candidates []string, otherwise string) string {
	if meant := queries.Suggest(word, candidates); meant != "" {
		return fmt.Sprintf("did you mean %q?", meant)
	}
	return otherwise
}

// mostSuggested bounds the names that a misspelling is compared with, so that a 404 costs little among very many queries.
const mostSuggested = 1000

// unknown is the refusal of a name that no definition of a kind has.
func (s *Server) unknown(kind, name string) error {
	d, _ := s.options.Machine.Describe(name)
	switch d.Kind {
	case "stream", "table":
		return refusalf(http.StatusNotFound, "%q is a %s, not a %s: its rows go to POST /v1/%[2]ss/%[1]s", d.Name, d.Kind, kind)
	case "query", "view":
		return refusalf(http.StatusNotFound, "%q is a %s, not a %s: its results are at GET /v1/%s/%[1]s/results", d.Name, d.Kind, kind, plurals[d.Kind])
	case "window":
		return refusalf(http.StatusNotFound, "%q is a window, not a %s: its stream fills it, and a query such as SELECT * FROM %[1]s gives its rows", d.Name, kind)
	}
	names, all := s.options.Machine.Names(kind, mostSuggested)
	otherwise := "the rules declare " + some(names)
	if !all {
		otherwise = "GET /v1/" + plurals[kind] + " lists them"
	}
	return refusalf(http.StatusNotFound, "there is no %s named %q: %s", kind, name, suggest(name, names, otherwise))
}

// some lists the first few names.
func some(names []string) string {
	const most = 10
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
