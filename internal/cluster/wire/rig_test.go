package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
)

// TestMain also fails if any goroutine outlives its wire.
func TestMain(m *testing.M) {
	natstest.Main()
	if m.Run() != 0 {
		os.Exit(1)
	}
	var stacks string
	if !holds(func() bool {
		text := make([]byte, 1<<20)
		_, stacks, _ = strings.Cut(string(text[:runtime.Stack(text, true)]), "\n\n") // the first is this one
		return !strings.Contains(stacks, "cluster/wire.")
	}) {
		fmt.Println("goroutines are left:\n" + stacks)
		os.Exit(1)
	}
}

func holds(condition func() bool) bool {
	for deadline, pace := time.Now().Add(20*time.Second), time.Tick(time.Millisecond); !condition(); <-pace {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func eventually(t *testing.T, what string, condition func() bool) {
	if t.Helper(); !holds(condition) {
		t.Fatal("waited in vain for " + what)
	}
}

func connect(t testing.TB, server *natstest.Server) *cluster.Cluster {
	t.Helper()
	conn, err := nats.Connect(server.URL, append(cluster.Reconnecting(), nats.ReconnectWait(10*time.Millisecond), nats.ReconnectJitter(0, 0))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return &cluster.Cluster{Settings: cluster.Settings{Name: "test"}, Conn: conn, Log: slog.New(slog.DiscardHandler)}
}

// start returns a wire that has only the beats that the test gives it.
func start(t testing.TB, server *natstest.Server, id string, h http.HandlerFunc) *Wire {
	t.Helper()
	w, err := listen(connect(t, server), id, h, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.Close)
	return w
}

// nearAndFar runs a test from a node to itself, and to another.
func nearAndFar(t *testing.T, h http.HandlerFunc, test func(t *testing.T, a *Wire, to string)) {
	server := natstest.Start(t)
	a, _ := start(t, server, "near", h), start(t, server, "far", h)
	for _, to := range []string{"near", "far"} {
		t.Run(to, func(t *testing.T) { test(t, a, to) })
	}
}

func echo(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Seen", fmt.Sprint(r.Method, " ", r.URL.RequestURI(), " ", r.ContentLength, " ", r.Header["X-Long"]))
	w.WriteHeader(http.StatusAccepted)
	_, _ = io.Copy(w, r.Body)
}

// follow greets its caller, and tells why its context ended.
func follow(ended chan<- error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "hello")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
		ended <- context.Cause(r.Context())
	}
}

// open calls [follow], and reads its greeting.
func open(ctx context.Context, t *testing.T, from *Wire, to string) io.ReadCloser {
	t.Helper()
	got, err := from.Do(ctx, to, cluster.Request{Target: "/"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = got.Body.Close() })
	text := make([]byte, 5)
	if _, err := io.ReadFull(got.Body, text); err != nil || string(text) != "hello" {
		t.Fatalf("read %q, %v", text, err)
	}
	return got.Body
}

func fetch(ctx context.Context, from *Wire, to string, body []byte) ([]byte, error) {
	got, err := from.Do(ctx, to, cluster.Request{Method: http.MethodPost, Target: "/", Body: body})
	if err != nil {
		return nil, err
	}
	defer got.Body.Close()
	return io.ReadAll(got.Body)
}

// wantError wants an error after which the request may have run.
func wantError(t *testing.T, err error, text string) {
	if t.Helper(); err == nil || !strings.Contains(err.Error(), text) || errors.Is(err, ErrUnreached) {
		t.Errorf("got %v, want an error with %q that is not ErrUnreached", err, text)
	}
}

func wantUnreached(t *testing.T, err error, text string) {
	if t.Helper(); !errors.Is(err, ErrUnreached) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want ErrUnreached with %q", err, text)
	}
}

func subscribe(t testing.TB, conn *nats.Conn, subject string, take nats.MsgHandler) {
	t.Helper()
	if _, err := conn.Subscribe(subject, take); err != nil {
		t.Fatal(err)
	} else if err := conn.Flush(); err != nil {
		t.Fatal(err)
	}
}

type transcript struct {
	mu   sync.Mutex
	text []byte
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	return len(p), nil
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}
