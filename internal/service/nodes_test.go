package service_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/connect/connecttest"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
	"github.com/eddyq/eddyq/internal/service"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// joining returns what a node needs to join the cluster of the default name.
func joining(broker *natstest.Server, partitions int) service.ClusterConfig {
	join := service.ClusterConfig{Settings: cluster.Settings{Name: cluster.DefaultName, Partitions: partitions}, Lease: time.Second}
	join.NATS.URLs = []string{broker.URL}
	return join
}

// A node runs in this process, until it is stopped or the test ends.
type node struct {
	*connecttest.Client
	t    *testing.T
	id   string
	stop func()

	mu  sync.Mutex
	log strings.Builder
}

func startNode(t *testing.T, c service.Config, join service.ClusterConfig) *node {
	t.Helper()
	n := &node{t: t}
	c.Log, c.Backoff = slog.New(slog.NewTextHandler(n, &slog.HandlerOptions{Level: slog.LevelDebug})), connecttest.Backoff
	opened, err := service.OpenNode(t.Context(), c, join)
	check(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- opened.Run(ctx) }()
	n.Client, n.stop = connecttest.NewClient(t, opened.URL()), sync.OnceFunc(func() {
		http.DefaultClient.CloseIdleConnections() // a stop waits for one that has never had a request
		if cancel(); t.Failed() {
			t.Log(n.logged())
		}
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(n.stop)
	n.awaitLog("msg=Listening")
	_, rest, _ := strings.Cut(n.logged(), " node=")
	n.id, _, _ = strings.Cut(rest, " ")
	return n
}

func (n *node) Write(line []byte) (int, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.log.Write(line)
}

func (n *node) logged() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.log.String()
}

func (n *node) awaitLog(text string) {
	n.t.Helper()
	connecttest.Eventually(n.t, text, func() bool { return strings.Contains(n.logged(), text) })
}

// owners returns the node that serves each partition, once they all have one.
func (n *node) owners() (ids []string) {
	n.t.Helper()
	connecttest.Eventually(n.t, "an owner for each partition", func() bool {
		var status struct {
			Partitions []struct{ Owner, State string }
		}
		n.GetJSON("/v1/cluster", &status)
		ids = nil
		for _, p := range status.Partitions {
			if ids = append(ids, p.Owner); p.State != cluster.Serving {
				return false
			}
		}
		return true
	})
	return ids
}

// open takes "METHOD PATH", and headers as "Name: value".
func (n *node) open(call, body string, headers ...string) *http.Response {
	n.t.Helper()
	method, path, _ := strings.Cut(call, " ")
	request, err := http.NewRequestWithContext(n.t.Context(), method, n.URL+path, strings.NewReader(body))
	check(n.t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	check(n.t, err)
	return response
}

// An answer is a response that has been read to its end.
type answer struct {
	status   int
	replayed string // its Idempotent-Replayed
	text     string
}

// send is open, and reads the answer.
func (n *node) send(call, body string, headers ...string) answer {
	n.t.Helper()
	response := n.open(call, body, headers...)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	check(n.t, err)
	return answer{response.StatusCode, response.Header.Get("Idempotent-Replayed"), string(text)}
}

// want sends a request, whose answer must have a status and hold some text.
func (n *node) want(status int, text, call, body string, headers ...string) {
	n.t.Helper()
	if got := n.send(call, body, headers...); got.status != status || !strings.Contains(got.text, text) {
		n.t.Errorf("%s %v: got %d %s, want %d with %q", call, headers, got.status, got.text, status, text)
	}
}

// wantResults compares a query's results in any order.
func (n *node) wantResults(query string, want ...string) {
	n.t.Helper()
	if got := slices.Sorted(slices.Values(n.Results(query))); !slices.Equal(got, want) {
		n.t.Errorf("%s gave %v, want %v", query, got, want)
	}
}
