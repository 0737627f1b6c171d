package gateway_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/cluster/clustertest"
	"github.com/eddyq/eddyq/internal/cluster/gateway"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/server/results"
	"github.com/eddyq/eddyq/internal/store"
)

const readRules = `
CREATE INPUT STREAM s (ts timestamp, n int, note string) TIME ts;
SELECT n, note INTO numbers FROM s;
SELECT n INTO over FROM s WHERE n > :level;
SELECT n, note INTO held FROM s [ROWS 3];
CREATE VIEW stored AS SELECT n FROM s;
`

// A readRig is some partitions, and the front of a node that reads them through peers that fail when told to.
type readRig struct {
	t          testing.TB
	partitions clustertest.Peers
	peers      *fickle
	front      *server.Server
	url        string
}

func newReadRig(t testing.TB, partitions int, kept results.Limits, keepAlive time.Duration) *readRig {
	r := &readRig{t: t}
	options := server.Options{Log: slog.New(slog.DiscardHandler), Now: time.Now, KeepAlive: keepAlive}
	var handlers []http.Handler
	for range partitions {
		disk, err := store.Open(store.Options{FS: vfs.NewMem(), Path: "data"})
		r.must(err)
		t.Cleanup(func() { r.must(disk.Close()) })
		o := options
		o.Results = results.NewStore(kept)
		o.Machine, err = machine.Open(disk, machine.Options{
			Now: time.Now, Deliver: o.Results.Append, Release: o.Results.Release, Removed: o.Results.Remove, Results: o.Results.Transfer,
		})
		r.must(err)
		handlers = append(handlers, server.New(o))
	}
	r.partitions = clustertest.Serve(t, handlers...)
	r.peers = &fickle{Peers: r.partitions, bodies: map[*fickleBody]int{}, gates: map[int]chan error{}}
	options.Gateway = gateway.New(gateway.Options{Peers: r.peers, Log: options.Log})
	r.front = server.New(options)
	front := httptest.NewServer(r.front)
	t.Cleanup(front.Close)
	r.url = front.URL
	r.tellAll("POST /v1/sql", readRules)
	r.tellAll("POST /v1/queries/over/params", `{"id":"low","level":0,"a":",\"seq\":9","seq":"1"}`+"\n"+`{"id":"high","level":1000000}`)
	return r
}

func (r *readRig) must(err error) {
	if r.t.Helper(); err != nil {
		r.t.Fatal(err)
	}
}

// start sends "METHOD PATH", with headers such as "Accept: x", and returns once the answer has begun.
func (r *readRig) start(base, call, body string, headers ...string) *http.Response {
	r.t.Helper()
	method, path, _ := strings.Cut(call, " ")
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute)
	r.t.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, method, base+path, strings.NewReader(body))
	r.must(err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	r.must(err)
	return response
}

func (r *readRig) whole(response *http.Response) string {
	r.t.Helper()
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	r.must(err)
	return string(text)
}

// tell sends a request to one partition, which must take it.
func (r *readRig) tell(partition int, call, body string) string {
	r.t.Helper()
	response := r.start(r.partitions[partition].URL, call, body)
	text := r.whole(response)
	if response.StatusCode != http.StatusOK {
		r.t.Fatalf("%s: %s %s", call, response.Status, text)
	}
	return text
}

func (r *readRig) tellAll(call, body string) {
	r.t.Helper()
	for p := range r.partitions {
		r.tell(p, call, body)
	}
}

// push gives a partition each number at that many tenths of a second, and closes the last instant.
func (r *readRig) push(partition int, numbers ...int) {
	r.t.Helper()
	var rows strings.Builder
	var at string
	for _, n := range numbers {
		at = time.UnixMilli(int64(100 * n)).UTC().Format(time.RFC3339Nano)
		fmt.Fprintf(&rows, `{"ts":%q,"n":%d,"note":"]}\"\n\n,\\"}`+"\n", at, n)
	}
	r.tell(partition, "POST /v1/streams/s", rows.String())
	r.tell(partition, "POST /v1/streams/s/advance", fmt.Sprintf(`{"to":%q}`, at))
}

// expect checks the status of the front's answer, and that its body has some text.
func (r *readRig) expect(call, body string, status int, want string, headers ...string) {
	r.t.Helper()
	response := r.start(r.url, call, body, headers...)
	if got := r.whole(response); response.StatusCode != status || !strings.Contains(got, want) {
		r.t.Errorf("%s\n got %d %s\nwant %d %s", call, response.StatusCode, got, status, want)
	}
}

// A heard is a line of an answer.
type heard struct {
	text           string
	Query, Cursor  string
	Error          string
	Seq, Partition int
	TS             time.Time
	Gap, Rewritten *struct{ From, To json.Number }
	Row            struct{ N int }
}

// String gives a result as PARTITION:N.
func (h heard) String() string {
	switch {
	case h.Error != "":
		return "error: " + h.Error
	case h.Gap != nil:
		return fmt.Sprintf("%d:gap(%s-%s)", h.Partition, h.Gap.From, h.Gap.To)
	case h.Rewritten != nil:
		return fmt.Sprintf("%d:rewritten(%s)", h.Partition, h.Rewritten.From)
	}
	return fmt.Sprintf("%d:%d", h.Partition, h.Row.N)
}

// A listener reads an answer of the front.
type listener struct {
	*readRig
	lines *bufio.Reader
	place string // where it began
}

func (r *readRig) listen(call, body string, headers ...string) *listener {
	r.t.Helper()
	response := r.start(r.url, call, body, headers...)
	if response.StatusCode != http.StatusOK {
		r.t.Fatalf("%s: %s %s", call, response.Status, r.whole(response))
	}
	r.t.Cleanup(func() { response.Body.Close() })
	return &listener{r, bufio.NewReader(response.Body), response.Header.Get(server.PlaceHeader)}
}

// take returns so many lines, or with -1 all until the answer ends.
func (l *listener) take(count int) (all []heard) {
	l.t.Helper()
	for len(all) != count {
		text, err := l.lines.ReadString('\n')
		if text = strings.TrimSpace(text); errors.Is(err, io.EOF) && text == "" && count < 0 {
			break
		}
		l.must(err)
		h := heard{text: text}
		l.must(json.Unmarshal([]byte(text), &h))
		all = append(all, h)
	}
	return all
}

// event returns the next server-sent event.
func (l *listener) event() (text string) {
	l.t.Helper()
	for !strings.HasSuffix(text, "\n\n") {
		line, err := l.lines.ReadString('\n')
		l.must(err)
		text += line
	}
	return text
}

func (r *readRig) get(path string) []heard {
	r.t.Helper()
	return r.listen("GET "+path, "").take(-1)
}

func (r *readRig) same(got any, want string) {
	if r.t.Helper(); fmt.Sprint(got) != want {
		r.t.Fatalf("\n got %v\nwant %s", got, want)
	}
}

// fickle are peers whose partitions move.
type fickle struct {
	cluster.Peers
	cuts atomic.Int64 // at random

	mu     sync.Mutex
	random *rand.Rand // unless nil, each body is cut at a byte that it picks
	bodies map[*fickleBody]int
	gates  map[int]chan error
}

func (f *fickle) cutAtRandom(random *rand.Rand) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.random = random
}

// unseat cuts a partition's answers. Its requests then wait until seat is called, and the first few fail with the errors given, except nil.
func (f *fickle) unseat(partition int) (seat func(...error)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	gate := make(chan error, 2)
	f.gates[partition] = gate
	for body, of := range f.bodies {
		if of == partition {
			body.cancel()
		}
	}
	return func(outcomes ...error) {
		for _, err := range outcomes {
			gate <- err
		}
		close(gate)
	}
}

func (f *fickle) Do(ctx context.Context, partition int, r cluster.Request) (*http.Response, error) {
	f.mu.Lock()
	gate := f.gates[partition]
	f.mu.Unlock()
	if gate != nil {
		select {
		case err := <-gate:
			if err != nil {
				return nil, fmt.Errorf("partition %d: %w", partition, err)
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	answer, err := f.Peers.Do(ctx, partition, r)
	if err != nil {
		cancel()
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	body := &fickleBody{ReadCloser: answer.Body, peers: f, cancel: cancel, left: 1 << 40}
	if f.random != nil {
		// A server that stops ends its answers in good order, though they are not complete.
		body.left, body.end = f.random.Int64N(1500), []error{io.EOF, io.ErrUnexpectedEOF}[f.random.IntN(2)]
	}
	answer.Body, f.bodies[body] = body, partition
	return answer, nil
}

type fickleBody struct {
	io.ReadCloser
	peers  *fickle
	cancel func()
	left   int64
	end    error
}

func (b *fickleBody) Read(p []byte) (int, error) {
	if b.left == 0 {
		b.peers.cuts.Add(1)
		return 0, b.end
	}
	n, err := b.ReadCloser.Read(p[:min(int64(len(p)), b.left)])
	b.left -= int64(n)
	return n, err
}

func (b *fickleBody) Close() error {
	defer b.cancel()
	b.peers.mu.Lock()
	defer b.peers.mu.Unlock()
	delete(b.peers.bodies, b)
	return b.ReadCloser.Close()
}
