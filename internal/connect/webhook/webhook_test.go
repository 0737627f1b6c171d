package webhook_test

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/connect/webhook"
	"github.com/eddyq/eddyq/queries/connectors"
)

type request struct {
	header http.Header
	body   string
}

// A receiver keeps the requests that it gets, and answers them with a handler, or with 200 for nil.
type receiver struct {
	*httptest.Server
	mu  sync.Mutex
	got []request
}

func unstarted(t *testing.T, answer http.HandlerFunc) *receiver {
	r := new(receiver)
	r.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		if err != nil {
			return
		}
		r.mu.Lock()
		r.got = append(r.got, request{req.Header, string(body)})
		if r.mu.Unlock(); answer != nil {
			req.Body = io.NopCloser(strings.NewReader(string(body)))
			answer(w, req)
		}
	}))
	r.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(r.Close)
	return r
}

func listen(t *testing.T, answer http.HandlerFunc) *receiver {
	r := unstarted(t, answer)
	r.Start()
	return r
}

func (r *receiver) requests() []request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.got)
}

func neverAnswer(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func results(values ...any) (all []connect.Result) {
	for _, v := range values {
		text, _ := json.Marshal(v)
		all = append(all, connect.Result{Line: fmt.Appendf(nil, `{"query":"q","op":"+","row":{"v":%s}}`+"\n", text)})
	}
	return all
}

func send(t *testing.T, settings connectors.WebhookSink, values ...any) (int, error) {
	sink := webhook.New(&settings, connect.Seat{})
	defer sink.Close()
	return sink.Send(t.Context(), results(values...))
}

func save(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWhatEachStatusMeans(t *testing.T) {
	for want, codes := range map[string][]int{
		"taken": {200, 202, 204}, "refused": {400, 409, 413, 422, 431},
		"retried": {301, 302, 307, 308, 401, 403, 404, 405, 408, 410, 415, 429, 500, 503},
	} {
		for _, code := range codes {
			r := listen(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(code)
			})
			taken, err := send(t, connectors.WebhookSink{URL: r.URL}, 1, 2)
			got := "wrong"
			switch refusal, refused := errors.AsType[*connect.Refusal](err); {
			case taken == 2 && err == nil:
				got = "taken"
			case taken == 0 && refused && refusal.Vague:
				got = "refused"
			case taken == 0 && !refused && err != nil:
				got = "retried"
			}
			if got != want || len(r.requests()) != 1 {
				t.Errorf("%d: %s in %d requests (%v), want %s in one", code, got, len(r.requests()), err, want)
			}
		}
	}
}

func TestRetryAfter(t *testing.T) {
	for header, want := range map[string]time.Duration{
		"120": 2 * time.Minute, "Wed, 04 Mar 2026 05:01:30 GMT": 90 * time.Second, "Wed, 04 Mar 2026 04:00:00 GMT": 0,
		"soon": 0, "-5": 0, "99999999999999999999999": (1<<31 - 1) * time.Second,
	} {
		r := listen(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Date", "Wed, 04 Mar 2026 05:00:00 GMT")
			w.Header().Set("Retry-After", header)
			w.WriteHeader(http.StatusTooManyRequests)
		})
		_, err := send(t, connectors.WebhookSink{URL: r.URL}, 1)
		delay := new(connect.Delay)
		if errors.As(err, &delay); err == nil || delay.Pause != want {
			t.Errorf("Retry-After: %s gave %v and %v, want %v", header, err, delay.Pause, want)
		}
	}
}

func TestHeadersCutBatchesAndStayOneLine(t *testing.T) {
	r := listen(t, nil)
	settings := connectors.WebhookSink{URL: r.URL, Headers: map[string]connectors.Pattern{"X-Value": "{query} <{v}>"}}
	taken, err := send(t, settings, "a", "a", "b\r\nX-Evil: 1", nil, "", "é%", "a", strings.Repeat("x", 9000), "a")
	if refusal, ok := errors.AsType[*connect.Refusal](err); taken != 7 || !ok || refusal.Vague {
		t.Errorf("took %d, with %v; want the long value refused", taken, err)
	}
	var got []string
	for _, req := range r.requests() {
		got = append(got, fmt.Sprint(strings.Count(req.body, "\n"), " ", req.header.Get("X-Value"), req.header.Get("X-Evil")))
	}
	if want := []string{"2 q <a>", "1 q <b%0D%0AX-Evil:%201>", "2 q <>", "1 q <%C3%A9%25>", "1 q <a>"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestErrorsKeepTheURLSecret(t *testing.T) {
	gone, secure := listen(t, nil), unstarted(t, nil)
	secure.StartTLS()
	echo := listen(t, func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.RequestURI, http.StatusNotFound) })
	garbled := listen(t, func(w http.ResponseWriter, r *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprintf(conn, "POST %s\r\n\r\n", r.RequestURI)
		conn.Close()
	})
	cases := map[string]string{
		"refused": gone.URL, "404": echo.URL, "not valid HTTP": garbled.URL, "within the timeout": listen(t, neverAnswer).URL,
		"tls.ca_file": secure.URL, "write https://": "http" + secure.URL[5:], "not speak TLS": "https" + echo.URL[4:], "not a URL": "127.0.0.1:%",
	}
	gone.Close()
	for want, base := range cases {
		url := base + "/s3cret?key=s3cret"
		for _, settings := range []connectors.WebhookSink{{URL: url}, {URLFile: save(t, url)}} {
			if want == "within the timeout" {
				settings.Timeout = 20 * time.Millisecond
			}
			_, err := send(t, settings, 1)
			text := fmt.Sprint(err)
			if !strings.Contains(text, want) || errors.As(err, new(*connect.Refusal)) ||
				strings.Contains(text, "s3cret") || settings.URL == "" && strings.Contains(text, "127.0.0.1") {
				t.Errorf("got %q, want a retry for %q with no secret", text, want)
			}
		}
	}
}

func TestTLSAndCredentials(t *testing.T) {
	r := unstarted(t, nil)
	r.EnableHTTP2 = true
	r.StartTLS()
	trust := &connectors.TLS{CAFile: save(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.Certificate().Raw})))}
	for want, settings := range map[string]connectors.HTTP{
		"Bearer t0ken": {TLS: trust, TokenFile: save(t, "t0ken\n")},
		"Basic dTpw":   {TLS: trust, Login: connectors.Login{Username: "u", PasswordFile: save(t, "p\n")}},
	} {
		if _, err := send(t, connectors.WebhookSink{URL: r.URL, HTTP: settings}, 1); err != nil {
			t.Fatal(err)
		}
		if got := r.requests(); got[len(got)-1].header.Get("Authorization") != want {
			t.Errorf("got %v, want %s", got[len(got)-1].header, want)
		}
	}
}
