//go:build unix

package webhook_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/connect/connecttest"
)

func TestMain(m *testing.M) { connecttest.Main(m) }

func verify(key []byte, header http.Header, body []byte) bool {
	stamp := header.Get("Eddyq-Timestamp")
	seconds, err := strconv.ParseInt(stamp, 10, 64)
	if err != nil || time.Since(time.Unix(seconds, 0)).Abs() > 5*time.Minute {
		return false
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(stamp + "."))
	mac.Write(body)
	return hmac.Equal([]byte(header.Get("Eddyq-Signature")), []byte("sha256="+hex.EncodeToString(mac.Sum(nil))))
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheExampleIsSignedAsTheManualSays(t *testing.T) {
	_, code, _ := strings.Cut(read(t, "../../../docs/connect-webhook.md"), "```go\n")
	if code, _, _ = strings.Cut(code, "```"); code == "" || !strings.Contains(read(t, "service_test.go"), code) {
		t.Error("the manual's verify is not the one that is tested")
	}
	const example = "../../../examples/connect-webhook/"
	r, dir, key := listen(t, nil), t.TempDir(), read(t, example+"signing-key.txt")
	connecttest.WriteFile(t, dir, "signing-key.txt", key)
	s := connecttest.StartIn(t, dir, strings.ReplaceAll(read(t, example+"rules.yaml"), "http://localhost:8080", r.URL))
	s.Post("/v1/streams/orders", read(t, example+"orders.csv"))
	connecttest.Eventually(t, "two requests", func() bool { return len(r.requests()) == 2 })
	for i, shop := range []string{"north", "south"} {
		got, key := r.requests()[i], []byte(strings.TrimSpace(key))
		if !verify(key, got.header, []byte(got.body)) || verify(key, got.header, []byte(got.body+" ")) ||
			got.header.Get("X-Shop") != shop || !strings.Contains(got.body, shop) {
			t.Errorf("for %s it sent %v", shop, got)
		}
	}
}

const numbers = "streams: {s: {columns: {n: int}}}\nqueries: [{name: q, sql: SELECT n FROM s, to: [%s]}]\nsinks: {%s}\n"

func oneSink(url string) string {
	return fmt.Sprintf(numbers, "hook", `hook: {webhook: {url: "`+url+`", timeout: 1h}}`)
}

func push(s *connecttest.Service, from, to int) {
	rows := []string{"n"}
	for n := from; n <= to; n++ {
		rows = append(rows, strconv.Itoa(n))
	}
	s.Post("/v1/streams/s", strings.Join(rows, "\n")+"\n")
}

// seqs returns those of the requests, in order, and checks that each result has the seq of its row.
func seqs(t *testing.T, requests []request) (all []int) {
	for _, r := range requests {
		for line := range strings.Lines(r.body) {
			var result struct {
				Seq int
				Row struct{ N int }
			}
			if err := json.Unmarshal([]byte(line), &result); err != nil || result.Seq != result.Row.N {
				t.Fatalf("got %s (%v)", line, err)
			}
			all = append(all, result.Seq)
		}
	}
	return all
}

func TestAWebhookThatNeverAnswersDelaysNoOther(t *testing.T) {
	mute, quick := listen(t, neverAnswer), listen(t, nil)
	s := connecttest.Start(t, fmt.Sprintf(numbers, "mute, quick",
		fmt.Sprintf(`mute: {webhook: {url: %q, timeout: 1h}}, quick: {webhook: {url: %q}}`, mute.URL, quick.URL)))
	push(s, 1, 1)
	connecttest.Eventually(t, "the request that hangs", func() bool { return len(mute.requests()) == 1 })
	push(s, 2, 3000)
	connecttest.Eventually(t, "the other's delivery", func() bool { return s.Sink("quick").Delivered == 3000 })
	if got := s.Sink("mute"); got.Backlog != 3000 || len(mute.requests()) != 1 || len(seqs(t, quick.requests())) != 3000 {
		t.Errorf("the sink that hangs is %+v", got)
	}
}

func TestNothingIsLostWhenEitherSideDies(t *testing.T) {
	var calls atomic.Int32
	r := listen(t, func(w http.ResponseWriter, req *http.Request) {
		if n := calls.Add(1); n == 2 || n == 4 {
			neverAnswer(w, req)
		}
	})
	s := connecttest.Start(t, oneSink(r.URL))
	push(s, 1, 5000)
	connecttest.Eventually(t, "a request in flight", func() bool { return calls.Load() == 2 })
	s.Restart()
	connecttest.Eventually(t, "another", func() bool { return calls.Load() == 4 })
	r.Config.Close()
	connecttest.Eventually(t, "retries", func() bool { return s.Sink("hook").Failures > 1 })
	next := unstarted(t, nil)
	next.Listener.Close()
	var err error
	if next.Listener, err = net.Listen("tcp", r.Listener.Addr().String()); err != nil {
		t.Fatal(err)
	}
	next.Start()
	connecttest.Eventually(t, "the delivery", func() bool { return s.Sink("hook").Backlog == 0 })
	first := r.requests()
	answered := seqs(t, append([]request{first[0], first[2]}, next.requests()...))
	if len(answered) != 5000 || !slices.IsSorted(answered) || len(slices.Compact(answered)) != 5000 {
		t.Errorf("the requests that were answered have %d results, want each of 5000 once and in order", len(answered))
	}
}

func TestOnlyTheResultThatIsRefusedIsSetAside(t *testing.T) {
	var taken atomic.Int32
	r := listen(t, func(w http.ResponseWriter, req *http.Request) {
		if body, _ := io.ReadAll(req.Body); strings.Contains(string(body), `{"n":37}`) {
			http.Error(w, req.RequestURI, http.StatusUnprocessableEntity)
		} else {
			taken.Add(int32(strings.Count(string(body), "\n")))
		}
	})
	s := connecttest.Start(t, fmt.Sprintf(numbers, "hook", "hook: {webhook: {url_file: "+save(t, r.URL+"/s3cret")+"}}"))
	push(s, 1, 100)
	connecttest.Eventually(t, "the delivery", func() bool { return s.Sink("hook").Delivered == 99 })
	if got := s.Refused("hook"); len(got) != 1 || !strings.Contains(got[0].Result, `{"n":37}`) || taken.Load() != 99 {
		t.Errorf("it set aside %v, and %d were taken", got, taken.Load())
	}
	if shown := s.Log() + s.Get("/v1/sinks") + s.Get("/v1/sinks/hook/refused"); strings.Contains(shown, "s3cret") || !strings.Contains(shown, "answered 422") {
		t.Errorf("want the status and no secret in\n%s", shown)
	}
}
