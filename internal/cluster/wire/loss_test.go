package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
)

// filter makes a wire lose the messages that pass does not let through.
func filter(t *testing.T, w *Wire, pass func(*nats.Msg) bool) {
	t.Helper()
	if err := w.subscription.Unsubscribe(); err != nil {
		t.Fatal(err)
	}
	subscribe(t, w.cluster.Conn, w.subscription.Subject, func(m *nats.Msg) {
		if pass(m) {
			w.receive(m)
		}
	})
}

func countLinks(w *Wire) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.links)
}

// sound gives both wires a beat, and waits until each has heard from the other, or has dropped the link.
func sound(t *testing.T, caller, callee *Wire) {
	t.Helper()
	callee.beat()
	caller.beat()
	eventually(t, "a pong", func() bool {
		caller.mu.Lock()
		defer caller.mu.Unlock()
		l := caller.dialed[callee.node]
		return l == nil || l.silence == 0
	})
}

func TestUnreached(t *testing.T) {
	server := natstest.Start(t)
	a, _ := start(t, server, "a", echo), start(t, server, "b", echo)
	call := func(to string, size int) error {
		_, err := fetch(t.Context(), a, to, make([]byte, size))
		return err
	}
	wantUnreached(t, call("absent", 1), "node absent: the request was not delivered: it is not connected to NATS")
	wantUnreached(t, call("absent", 3*linkWindow), "not connected")
	wantUnreached(t, call("b.>", 1), "no node can have that id")
	server.Kill()
	eventually(t, "the connection's loss", a.cluster.Conn.IsReconnecting)
	wantUnreached(t, call("b", 1), "node a is not connected to NATS")
	if err := call("a", 1); err != nil {
		t.Errorf("a call to itself needs NATS: %v", err)
	}
	a.Close()
	wantUnreached(t, call("a", 1), "stopping")
	wantUnreached(t, call("b", 1), "stopping")
	if _, err := Listen(a.cluster, "a b", nil); err == nil {
		t.Error("an id with a space was taken")
	}
}

func TestAnotherFormatIsRefused(t *testing.T) {
	server := natstest.Start(t)
	a := start(t, server, "a", func(http.ResponseWriter, *http.Request) { t.Error("the handler ran") })
	later, format := connect(t, server), order.AppendUint16(nil, cluster.Format+1)
	subscribe(t, later.Conn, a.prefix+"later.>", func(m *nats.Msg) { _ = m.Respond(format) })
	_, err := fetch(t.Context(), a, "later", nil)
	wantUnreached(t, err, fmt.Sprintf("it has format %d, and this eddyq knows only %d", cluster.Format+1, cluster.Format))

	request := frame{kind: requestEnd, call: 1, piece: encodeHead(nil, "GET", "/")}.encode()
	copy(request, format)
	refusals, from := make(chan []byte, 1), address{"other", 1, 1}.subject(a.prefix)
	subscribe(t, later.Conn, from, func(m *nats.Msg) { refusals <- m.Data })
	if err := later.Conn.PublishRequest(a.prefix+"a.in", from, request); err != nil {
		t.Fatal(err)
	}
	if refusal := <-refusals; order.Uint16(refusal) != cluster.Format {
		t.Errorf("the refusal is %q", refusal)
	}
}

func TestClosingFailsCallsInBothDirections(t *testing.T) {
	server, ended := natstest.Start(t), make(chan error, 3)
	a, b := start(t, server, "a", follow(ended)), start(t, server, "b", follow(ended))
	bodies := []io.Reader{open(t.Context(), t, a, "a"), open(t.Context(), t, a, "b"), open(t.Context(), t, b, "a")}
	a.Close()
	for _, body := range bodies {
		_, err := io.ReadAll(body)
		wantError(t, err, "stopping")
		wantError(t, <-ended, "stopping")
	}
}

func TestIdleFollowersShareOnePing(t *testing.T) {
	const followers, beats = 1000, 3 * silentBeats
	server, ended := natstest.Start(t), make(chan error, followers)
	a, b := start(t, server, "a", nil), start(t, server, "b", follow(ended))
	ctx, leave := context.WithCancel(t.Context())
	for range followers {
		open(ctx, t, a, "b")
	}
	for range beats {
		sound(t, a, b)
	}
	if sent := a.cluster.Conn.Stats().OutMsgs + b.cluster.Conn.Stats().OutMsgs; len(ended) > 0 || sent != 2*(followers+beats) {
		t.Errorf("%d followers ended, and %d messages were sent", len(ended), sent)
	}
	leave()
	for range followers {
		<-ended
	}
	for range silentBeats + 1 {
		sound(t, a, b)
	}
	if left := countLinks(a) + countLinks(b); left > 0 {
		t.Errorf("%d idle links are left", left)
	}
}

func TestFrozenPeerIsGivenUp(t *testing.T) {
	for _, frozen := range []string{"caller", "callee"} {
		t.Run(frozen, func(t *testing.T) {
			server, ended, thaw := natstest.Start(t), make(chan error, 1), make(chan struct{})
			awake, asleep := start(t, server, "awake", follow(ended)), start(t, server, "asleep", follow(ended))
			var freeze atomic.Bool
			filter(t, asleep, func(*nats.Msg) bool {
				if freeze.Load() {
					<-thaw
				}
				return true
			})
			caller, callee := awake, asleep
			if frozen == "caller" {
				caller, callee = callee, caller
			}
			body := open(t.Context(), t, caller, callee.node)
			freeze.Store(true)
			for range silentBeats {
				awake.beat()
			}
			if countLinks(awake) != 1 {
				t.Error("it was given up too soon")
			}
			if awake.beat(); countLinks(awake) != 0 {
				t.Error("it was not given up")
			}
			close(thaw)
			_, err := io.ReadAll(body)
			wantError(t, err, "no sign of life for 3s")
			wantError(t, <-ended, "no sign of life for 3s")
		})
	}
}

func TestFrozenPeerIsSentOnlyAWindow(t *testing.T) {
	server := natstest.Start(t)
	a, b := start(t, server, "a", nil), start(t, server, "b", echo)
	filter(t, b, func(*nats.Msg) bool { return false })
	const calls = 20
	failed := make(chan error)
	for range calls {
		go func() {
			_, err := fetch(t.Context(), a, "b", make([]byte, 2*linkWindow))
			failed <- err
		}()
	}
	eventually(t, "all the calls", func() bool {
		a.mu.Lock()
		defer a.mu.Unlock()
		return a.dialed["b"] != nil && len(a.dialed["b"].calls) == calls
	})
	for range silentBeats + 1 {
		a.beat()
	}
	for range calls {
		wantUnreached(t, <-failed, "no sign of life")
	}
	if a.Close(); a.cluster.Conn.Stats().OutBytes > linkWindow+pieceSize {
		t.Errorf("%d bytes were sent", a.cluster.Conn.Stats().OutBytes)
	}
}

// With real beats, as only they show that a peer has died between two frames.
func TestDeadPeerIsNoticed(t *testing.T) {
	server, ended := natstest.Start(t), make(chan error, 1)
	a, err := Listen(connect(t, server), "a", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	b := start(t, server, "b", follow(ended))
	body := open(t.Context(), t, a, "b")
	b.cluster.Conn.Close()
	_, err = io.ReadAll(body)
	wantError(t, err, "node b: it is not connected to NATS")
}

func TestAnyLossIsAnError(t *testing.T) {
	var ran sync.Map
	handler := func(w http.ResponseWriter, r *http.Request) {
		if _, again := ran.LoadOrStore(r.URL.Path, true); again {
			t.Errorf("%s ran twice", r.URL.Path)
		}
		echo(w, r)
	}
	server := natstest.Start(t, "max_payload: 512")
	a, b := start(t, server, "a", nil), start(t, server, "b", handler)
	for i, w := range []*Wire{a, b} {
		random := rand.New(rand.NewPCG(1, uint64(i)))
		filter(t, w, func(*nats.Msg) bool { return random.IntN(40) > 0 })
	}
	var mu sync.Mutex
	var whole, cut int
	var unreached []string
	var callers sync.WaitGroup
	var left atomic.Int32
	for caller := range 3 {
		left.Add(1)
		callers.Go(func() {
			defer left.Add(-1)
			for i := range 200 {
				path, body := fmt.Sprintf("/%d/%d", caller, i), noise(uint64(i), i%5*400)
				var text []byte
				got, err := a.Do(t.Context(), "b", cluster.Request{Target: path, Body: body})
				if err == nil {
					text, err = io.ReadAll(got.Body)
					_ = got.Body.Close()
				}
				if !bytes.HasPrefix(body, text) || err == nil && len(text) < len(body) {
					t.Errorf("%s gave other bytes than were sent: %d of %d, %v", path, len(text), len(body), err)
				}
				mu.Lock()
				switch {
				case err == nil:
					whole++
				case errors.Is(err, ErrUnreached):
					unreached = append(unreached, path)
				default:
					cut++
				}
				mu.Unlock()
			}
		})
	}
	eventually(t, "the end of every call", func() bool { a.beat(); b.beat(); return left.Load() == 0 })
	callers.Wait()
	eventually(t, "the end of every link", func() bool { a.beat(); b.beat(); return countLinks(a)+countLinks(b) == 0 })
	for _, path := range unreached {
		if _, did := ran.Load(path); did {
			t.Errorf("%s was unreached, and yet ran", path)
		}
	}
	if whole == 0 || cut == 0 || len(unreached) == 0 {
		t.Errorf("%d calls were whole, %d cut and %d unreached: want some of each", whole, cut, len(unreached))
	}
}

func TestLossOfTheLastFrameShowsAtTheNextPing(t *testing.T) {
	server := natstest.Start(t)
	a, b := start(t, server, "a", nil), start(t, server, "b", func(w http.ResponseWriter, _ *http.Request) { w.(http.Flusher).Flush() })
	lost := make(chan struct{})
	filter(t, a, func(m *nats.Msg) bool {
		f, _ := decodeFrame(m.Data)
		if f.kind == answerEnd {
			close(lost)
		}
		return f.kind != answerEnd
	})
	go func() {
		<-lost
		a.beat()
	}()
	_, err := fetch(t.Context(), a, b.node, nil)
	wantError(t, err, "a message was lost")
}

func TestServerRestartsDuringAnAnswer(t *testing.T) {
	server, ended := natstest.Start(t), make(chan error, 1)
	line := func(i int) string { return fmt.Sprintf("%099d\n", i) }
	a, b := start(t, server, "a", nil), start(t, server, "b", func(w http.ResponseWriter, r *http.Request) {
		for i := 0; r.ContentLength == 0; i++ {
			if _, err := io.WriteString(w, line(i)); err != nil {
				ended <- err
				return
			}
		}
	})
	got, err := a.Do(t.Context(), "b", cluster.Request{Target: "/"})
	if err != nil {
		t.Fatal(err)
	}
	defer got.Body.Close()
	server.Kill()
	eventually(t, "the connection's loss", a.cluster.Conn.IsReconnecting)
	a.beat()
	server.Restart()
	text, err := io.ReadAll(got.Body)
	wantError(t, err, "not connected")
	for i := 0; len(text) > 0; i++ {
		if n := min(len(text), 100); !strings.HasPrefix(line(i), string(text[:n])) {
			t.Fatalf("line %d is %q", i, text[:n])
		} else {
			text = text[n:]
		}
	}
	eventually(t, "the handler's end", func() bool { b.beat(); return len(ended) > 0 })
	eventually(t, "a call that succeeds", func() bool {
		_, err := fetch(t.Context(), a, "b", []byte("x"))
		return err == nil
	})
}
