package console_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/eddyq/eddyq/internal/server/console"
)

const oneStream = `streams: {trades: {columns: {sym: string}}}`

func TestFilesComeWithAPolicyAndAreNotSentTwice(t *testing.T) {
	get := func(name, etag string) *httptest.ResponseRecorder {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil)
		if r.Header.Set("If-None-Match", etag); !console.Serve(w, r, name) {
			w.Code = http.StatusNotFound
		}
		return w
	}
	h := get("app.js", "").Header()
	if !strings.HasPrefix(h.Get("Content-Type"), "text/javascript") || !strings.HasPrefix(h.Get("Content-Security-Policy"), "default-src 'none'") {
		t.Errorf("the headers are %v", h)
	}
	for name, want := range map[string]int{"app.js": 304, "dom.js": 200, "vendor/uplot-licence.txt": 200, "vendor": 404, "../console.go": 404} {
		if got := get(name, h.Get("ETag")).Code; got != want {
			t.Errorf("%s gets %d, not %d", name, got, want)
		}
	}
}

func TestSigningInAndOut(t *testing.T) {
	r := newRig(t, oneStream, withTokens(t))
	r.ExpectStatus(401)
	r.Open("#/streams")
	r.See("dialog", "Sign in")
	r.Press("wrong" + kb.Enter)
	r.See("dialog", "does not know that token")
	r.Fill("#token", readToken)
	r.Press(kb.Enter)
	r.See("td", "trades")
	r.Gone("nav a", "Cluster")

	r.Open("#/streams")
	r.See("td", "trades")
	r.Reloading(func() { r.Click("button", "Sign out") })
	r.See("dialog", "Sign in")
	r.Gone("td", "trades")
}
