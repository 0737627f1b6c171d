package gateway_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// Clients repeat by themselves what has a Retry-After, and rows with no key would then count twice.
func TestOnlyWhatIsSafeToRepeatIsInvitedBack(t *testing.T) {
	for _, begins := range []bool{false, true} {
		front, _ := frontOf(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if begins {
				_ = http.NewResponseController(w).Flush()
			}
			panic(http.ErrAbortHandler)
		}))
		for _, c := range []struct {
			method, key string
			status      int
			retry       string
		}{
			{http.MethodPost, "", http.StatusGatewayTimeout, ""},
			{http.MethodPost, "key", http.StatusServiceUnavailable, "1"},
			{http.MethodGet, "", http.StatusServiceUnavailable, "1"},
		} {
			request, got := httptest.NewRequest(c.method, "/v1/streams/s", strings.NewReader("n\n1\n")), httptest.NewRecorder()
			if c.key != "" {
				request.Header.Set("Idempotency-Key", c.key)
			}
			if front.ServeHTTP(got, request); got.Code != c.status || got.Header().Get("Retry-After") != c.retry {
				t.Errorf("%+v, cut after its head: %v: got %d %v %s", c, begins, got.Code, got.Header(), got.Body)
			}
		}
	}
}
