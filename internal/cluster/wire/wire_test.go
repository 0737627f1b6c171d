package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
)

func noise(seed uint64, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(data)
	return data
}

func TestRequestsAndAnswersOfAnySize(t *testing.T) {
	for _, payload := range []int{512, 1 << 20} {
		t.Run(fmt.Sprint("max_payload ", payload), func(t *testing.T) {
			server := natstest.Start(t, fmt.Sprint("max_payload: ", payload))
			a, _ := start(t, server, "a", echo), start(t, server, "b", echo)
			sizes := []int{0, 1, pieceSize - 1, pieceSize, answerWindow + 1, 3 * linkWindow}
			for size := 400; size < 520; size++ {
				sizes = append(sizes, size)
			}
			var calls sync.WaitGroup
			for _, to := range []string{"a", "b"} {
				for i, size := range sizes {
					calls.Go(func() {
						body, long := noise(uint64(i), size), strings.Repeat("é\n", i%2*700)
						target := "/a%2Fb?n=" + strconv.Itoa(i)
						got, err := a.Do(t.Context(), to, cluster.Request{Method: "PUT", Target: target, Header: http.Header{"x-long": {long, "2"}}, Body: body})
						if err != nil {
							t.Error(err)
							return
						}
						defer got.Body.Close()
						text, err := io.ReadAll(got.Body)
						seen, want := got.Header.Get("Seen"), fmt.Sprint("PUT ", target, " ", size, " ", []string{long, "2"})
						if err != nil || !bytes.Equal(text, body) || got.StatusCode != http.StatusAccepted || seen != want {
							t.Errorf("%d bytes to %s gave %s, %q, %d bytes, %v", size, to, got.Status, seen, len(text), err)
						}
					})
				}
			}
			calls.Wait()
		})
	}
}

func TestSmallCallIsOneMessageEachWay(t *testing.T) {
	server := natstest.Start(t)
	a, b := start(t, server, "a", echo), start(t, server, "b", echo)
	const calls = 100 // enough to pass the link's window several times
	for _, to := range []string{"b", "a"} {
		for range calls {
			if _, err := fetch(t.Context(), a, to, make([]byte, 50_000)); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, n := range []*Wire{a, b} {
		if sent, subscriptions := n.cluster.Conn.Stats().OutMsgs, n.cluster.Conn.NumSubscriptions(); sent != calls || subscriptions != 1 {
			t.Errorf("%s sent %d messages for %d calls, and has %d subscriptions", n.node, sent, calls, subscriptions)
		}
	}
}

func TestAnswersStreamAndCallersMayLeave(t *testing.T) {
	ended := make(chan error)
	nearAndFar(t, follow(ended), func(t *testing.T, a *Wire, to string) {
		body := open(t.Context(), t, a, to)
		_ = body.Close()
		wantError(t, <-ended, errLeft.Error())

		ctx, cancel := context.WithCancel(t.Context())
		body = open(ctx, t, a, to)
		cancel()
		wantError(t, <-ended, errLeft.Error())
		if _, err := io.ReadAll(body); !errors.Is(err, context.Canceled) {
			t.Errorf("reading gave %v", err)
		}
	})
}

func TestLeavingBeforeTheAnswerTakesBackTheBody(t *testing.T) {
	leave, read := make(chan context.CancelFunc, 1), make(chan string)
	reused := make(chan struct{})
	nearAndFar(t, func(_ http.ResponseWriter, r *http.Request) {
		(<-leave)()
		<-r.Context().Done()
		<-reused
		text, _ := io.ReadAll(r.Body)
		read <- string(text)
	}, func(t *testing.T, a *Wire, to string) {
		ctx, cancel := context.WithCancel(t.Context())
		leave <- cancel
		body := []byte("first")
		if _, err := fetch(ctx, a, to, body); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		copy(body, "other")
		reused <- struct{}{}
		if text := <-read; text != "first" && text != "" {
			t.Errorf("the handler read %q", text)
		}
	})
}

func TestSlowReaderHoldsBackOnlyItsHandler(t *testing.T) {
	var written atomic.Int64
	controls, failed := make(chan *http.ResponseController, 1), make(chan error)
	nearAndFar(t, func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength > 0 {
			echo(w, r)
			return
		}
		controls <- http.NewResponseController(w)
		for block := make([]byte, 1024); ; written.Add(1024) {
			if _, err := w.Write(block); err != nil {
				failed <- err
				return
			}
		}
	}, func(t *testing.T, a *Wire, to string) {
		written.Store(0)
		slow, err := a.Do(t.Context(), to, cluster.Request{Target: "/"})
		if err != nil {
			t.Fatal(err)
		}
		defer slow.Body.Close()
		eventually(t, "a full window", func() bool { return written.Load() >= answerWindow })
		if text, err := fetch(t.Context(), a, to, make([]byte, 4*linkWindow)); err != nil || len(text) != 4*linkWindow {
			t.Fatalf("another call gave %d bytes, %v", len(text), err)
		}
		if err := (<-controls).SetWriteDeadline(time.Now().Add(time.Millisecond)); err != nil {
			t.Fatal(err)
		}
		if err := <-failed; !errors.Is(err, os.ErrDeadlineExceeded) || written.Load() > answerWindow+pieceSize {
			t.Errorf("the handler wrote %d bytes, and then got %v", written.Load(), err)
		}
		_, err = io.ReadAll(slow.Body)
		wantError(t, err, "broke off")
	})
}

func TestAnswerThatIsNotWholeFails(t *testing.T) {
	server := natstest.Start(t)
	flushed := func(w http.ResponseWriter) {
		_, _ = io.WriteString(w, "some")
		w.(http.Flusher).Flush()
	}
	for name, c := range map[string]struct {
		handler      http.HandlerFunc
		text, logged string
	}{
		"panic":       {func(http.ResponseWriter, *http.Request) { panic("oh dear") }, "", "oh dear"},
		"late-panic":  {func(w http.ResponseWriter, _ *http.Request) { flushed(w); panic("oh dear") }, "some", "oh dear"},
		"abort":       {func(w http.ResponseWriter, _ *http.Request) { flushed(w); panic(http.ErrAbortHandler) }, "some", ""},
		"short-write": {func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "5"); flushed(w) }, "some", ""},
	} {
		t.Run(name, func(t *testing.T) {
			a, b := start(t, server, name+"-a", c.handler), start(t, server, name+"-b", c.handler)
			for _, to := range []*Wire{a, b} {
				var log transcript
				to.cluster.Log = slog.New(slog.NewTextHandler(&log, nil))
				text, err := fetch(t.Context(), a, to.node, nil)
				wantError(t, err, "node "+to.node+": its handler broke off")
				if got := log.String(); string(text) != c.text || !strings.Contains(got, c.logged) || c.logged == "" && got != "" {
					t.Errorf("read %q, and logged %q", text, got)
				}
			}
		})
	}
}

func TestHeadAndBadTarget(t *testing.T) {
	nearAndFar(t, echo, func(t *testing.T, a *Wire, to string) {
		for _, c := range []struct{ method, target, want string }{
			{"HEAD", "/", "202 Accepted "},
			{"GET", "/%zz", "400 Bad Request parse \"/%zz\": invalid URL escape \"%zz\"\n"},
		} {
			got, err := a.Do(t.Context(), to, cluster.Request{Method: c.method, Target: c.target, Body: []byte("text")})
			if err != nil {
				t.Fatal(err)
			}
			text, err := io.ReadAll(got.Body)
			if _ = got.Body.Close(); err != nil || got.Status+" "+string(text) != c.want {
				t.Errorf("%s %s gave %s %q, %v", c.method, c.target, got.Status, text, err)
			}
		}
	})
}

func BenchmarkRoundTrip(b *testing.B) {
	server := natstest.Start(b)
	count := func(w http.ResponseWriter, r *http.Request) {
		n, _ := io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, n)
	}
	caller, callee := start(b, server, "a", count), start(b, server, "b", count)
	subscribe(b, callee.cluster.Conn, "plain", func(m *nats.Msg) { _ = m.Respond([]byte("100")) })
	for _, size := range []int{100, 64 << 10, 1 << 20} {
		body := make([]byte, size)
		run := func(name string, trip func() error) {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				b.SetBytes(int64(size))
				b.ReportAllocs()
				for b.Loop() {
					if err := trip(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		run("bare NATS", func() error { _, err := caller.cluster.Conn.Request("plain", body, time.Minute); return err })
		run("peer", func() error { _, err := fetch(b.Context(), caller, "b", body); return err })
		run("self", func() error { _, err := fetch(b.Context(), caller, "a", body); return err })
	}
}
