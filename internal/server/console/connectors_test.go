package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/eddyq/eddyq/internal/connect/connecttest"
)

func TestConnectorsShowTheirStateAndErrorsAsText(t *testing.T) {
	refuser := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnprocessableEntity)
	}))
	t.Cleanup(refuser.Close)
	input := connecttest.WriteFile(t, t.TempDir(), "<img src=x>.ndjson", `{"text":"`+markup+`"}`+"\n")
	r := newRig(t, fmt.Sprintf(`
streams: {notes: {columns: {text: string}, source: {file: {path: %q}}}}
queries: [{name: q, sql: SELECT text FROM notes, to: [hook, stuck]}]
sinks: {hook: {webhook: {url: %q}}, stuck: {file: {path: %q}}}`, input, refuser.URL, input+"/out"))
	r.Open("#/connectors")
	r.See(`table[aria-label="Sources"]`, "notes…file…running…1…0 bytes")
	r.See(`table[aria-label="Sinks"]`, "hook…webhook…422…stuck…file…retrying…1…<img src=x>.ndjson: not a directory")
	r.expectNoMarkup()
	r.expectToFitAPhone()
	r.Click("td a", "1")
	r.See(`table[aria-label="Refused results"]`, "422…"+markup)
	r.expectNoMarkup()
}
