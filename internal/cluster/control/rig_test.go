package control_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/cluster/clustertest"
	"github.com/eddyq/eddyq/internal/cluster/control"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/internal/server"
	"github.com/eddyq/eddyq/internal/server/results"
	"github.com/eddyq/eddyq/internal/store"
)

func TestMain(m *testing.M) {
	natstest.Main()
	os.Exit(m.Run())
}

const partitions = 3

const rules = `
limits: {request_size: 4MiB}
streams:
  trades: {columns: {ts: timestamp, sym: string, price: double}, time: ts, lateness: 2s, partition_by: [sym]}
  loose: {columns: {k: string, n: int}, on_error: skip, partition_by: [k]}
  plain: {columns: {n: int}}
  rates: {columns: {ts: timestamp, rate: double}, time: ts, on_error: skip, broadcast: true}
tables:
  listings: {columns: {sym: string, sector: string}}
queries:
  - {name: numbers, sql: SELECT n FROM loose}
  - {name: sectors, sql: "SELECT l.sector FROM trades t JOIN listings l ON t.sym = l.sym"}
  - {name: fixed, sql: "SELECT price FROM trades WHERE price > :level", params: [{id: u1, level: 1000}]}
`

var quiet = slog.New(slog.DiscardHandler)

// A member is a machine on a disk in memory, with its server.
type member struct {
	*machine.Machine
	api     *server.Server
	control *control.Partition
	close   func()
}

// A rig is a cluster whose partitions can be stopped and opened again. It is their [cluster.Peers].
type rig struct {
	clustertest.Peers
	t       *testing.T
	nats    *natstest.Server
	cluster *cluster.Cluster
	client  *control.Client
	disks   [partitions]vfs.FS
	members [partitions]atomic.Pointer[member]
	ahead   atomic.Int64 // of the clocks, past noon
	changes atomic.Int64 // the calls of Changed

	// meddle, if set, stands between the client and a partition.
	meddle atomic.Pointer[func(p int, route string, do func() (*http.Response, error)) (*http.Response, error)]
}

func newRig(t *testing.T, text string) *rig {
	t.Parallel()
	r := &rig{t: t, nats: natstest.Start(t)}
	r.cluster = clustertest.Open(t, r.nats.URL, partitions)
	var handlers []http.Handler
	for p := range partitions {
		handlers = append(handlers, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { r.members[p].Load().control.ServeHTTP(w, req) }))
	}
	r.Peers = clustertest.Serve(t, handlers...)
	r.client = must(control.NewClient(t.Context(), r.cluster, r))
	for p := range partitions {
		r.disks[p] = vfs.NewMem()
		r.open(p)
	}
	if text != "" {
		must(r.client.Edit(t.Context(), catalog.ReloadText("rules.yaml", text)))
	}
	return r
}

func must[T any](got T, err error) T {
	if err != nil {
		panic(err)
	}
	return got
}

func (r *rig) Do(ctx context.Context, p int, request cluster.Request) (*http.Response, error) {
	do := func() (*http.Response, error) { return r.Peers.Do(ctx, p, request) }
	if meddle := r.meddle.Load(); meddle != nil {
		return (*meddle)(p, strings.TrimPrefix(request.Target, "/internal/"), do)
	}
	return do()
}

func (r *rig) intercept(meddle func(p int, route string, do func() (*http.Response, error)) (*http.Response, error)) {
	if r.meddle.Store(nil); meddle != nil {
		r.meddle.Store(&meddle)
	}
}

// disown leaves a partition with no owner for some routes, or for all if none is given.
func (r *rig) disown(partition int, routes ...string) {
	r.intercept(func(p int, route string, do func() (*http.Response, error)) (*http.Response, error) {
		if p == partition && (routes == nil || slices.Contains(routes, route)) {
			return nil, cluster.ErrNoOwner
		}
		return do()
	})
}

func (r *rig) now() time.Time {
	return time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC).Add(time.Duration(r.ahead.Load()))
}

// openMember gives writer the machine before the server is made.
func (r *rig) openMember(disk vfs.FS, share partition.Share, writer func(*member) server.Writer) *member {
	folder, kept := must(store.Open(store.Options{FS: disk, Path: "data", Logger: quiet})), results.NewStore(results.Limits{})
	m := &member{close: sync.OnceFunc(func() { _ = folder.Close() })}
	m.Machine = must(machine.Open(folder, machine.Options{
		Share: share, Now: r.now, Keys: 50, Deliver: kept.Append, Removed: kept.Remove, Results: kept.Transfer,
	}))
	m.api = server.New(server.Options{
		Machine: m.Machine, Results: kept, Writer: writer(m), Metrics: http.NotFoundHandler(), Log: quiet, Now: r.now, Workers: 2, AnyHost: true,
	})
	r.t.Cleanup(func() { m.close() })
	return m
}

// single returns a machine that is in no cluster.
func (r *rig) single(text string) *member {
	m := r.openMember(vfs.NewMem(), partition.Share{}, func(*member) server.Writer { return nil })
	must(m.Edit(catalog.ReloadText("rules.yaml", text)))
	return m
}

// open starts a partition from its disk, after it has stopped the one that was running.
func (r *rig) open(p int) {
	if old := r.members[p].Load(); old != nil {
		old.close()
	}
	m := r.openMember(r.disks[p], partition.Share{Index: p, Count: partitions}, func(m *member) server.Writer {
		m.control = control.NewPartition(r.client, control.Options{Index: p, Machine: m.Machine, Changed: func() { r.changes.Add(1) }, Log: quiet})
		return m.control.Writer()
	})
	ctx, cancel := context.WithCancel(r.t.Context())
	ended, closeStore := make(chan error), m.close
	go func() { ended <- m.control.Run(ctx) }()
	m.close = sync.OnceFunc(func() {
		if cancel(); <-ended != nil {
			r.t.Errorf("partition %d failed", p)
		}
		closeStore()
	})
	r.members[p].Store(m)
}

func (r *rig) at(p int) *member { return r.members[p].Load() }

// send gives "METHOD PATH", and perhaps an Idempotency-Key, to the member's server. It returns "STATUS BODY",
// with the headers that tell a client what to do after the status.
func (m *member) send(call, body string) string { return m.sendIn(context.Background(), call, body) }

func (m *member) sendIn(ctx context.Context, call, body string) string {
	words := strings.Fields(call)
	request, w := httptest.NewRequestWithContext(ctx, words[0], words[1], strings.NewReader(body)), httptest.NewRecorder()
	if len(words) > 2 {
		request.Header.Set("Idempotency-Key", words[2])
	}
	m.api.ServeHTTP(w, request)
	got := fmt.Sprint(w.Code, " ")
	for _, header := range []string{"Idempotent-Replayed", "Retry-After"} {
		if w.Header().Get(header) != "" {
			got += header + " "
		}
	}
	return strings.TrimSpace(got + w.Body.String())
}

// expect sends a request to a partition and checks the answer, in which … stands for any text.
func (r *rig) expect(p int, call, body, want string) {
	r.t.Helper()
	r.match(call, r.at(p).send(call, body), want)
}

func (r *rig) match(call, got, want string) {
	r.t.Helper()
	if !regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*") + "$").MatchString(got) {
		r.t.Errorf("%s\n got %.1000s\nwant %s", call, got, want)
	}
}

var resultHead = regexp.MustCompile(`"seq":\d+,|"ts":"[^"]*",`)

// resultsOf returns the results of a query on some members, in an order of their own and without their numbers and times.
func resultsOf(query string, members ...*member) (lines []string) {
	for _, m := range members {
		text := strings.TrimPrefix(m.send("GET /v1/queries/"+query+"/results?after=0&follow=false", ""), "200")
		lines = append(lines, strings.Fields(resultHead.ReplaceAllString(text, ""))...)
	}
	slices.Sort(lines)
	return lines
}

func (r *rig) all() (members []*member) {
	for p := range partitions {
		members = append(members, r.at(p))
	}
	return members
}

// accepted returns how many rows each partition has taken for a stream or a table.
func (r *rig) accepted(source string) (counts [partitions]int) {
	for p := range counts {
		d, _ := r.at(p).Describe(source)
		counts[p] = int(d.Source.Accepted)
	}
	return counts
}

func (r *rig) expectAccepted(source string, want ...int) {
	r.t.Helper()
	if got := r.accepted(source); !slices.Equal(got[:], want) {
		r.t.Errorf("the partitions have %v rows of %s, want %v", got, source, want)
	}
}

func (r *rig) until(what string, holds func() bool) {
	r.t.Helper()
	ticker := time.NewTicker(5 * time.Millisecond)
	defer ticker.Stop()
	for start := time.Now(); !holds(); <-ticker.C {
		if time.Since(start) > cluster.Patience {
			r.t.Fatal("it never happened that " + what)
		}
	}
}

// keyOf returns a text that hashes to a partition.
func keyOf(p int, prefix string) string {
	for n := 0; ; n++ {
		if key := fmt.Sprint(prefix, n); partition.OfText(key, partitions) == p {
			return key
		}
	}
}

// oneEach is a body for the stream loose, with a row for each partition.
var oneEach = fmt.Sprintf("k,n\n%s,0\n%s,1\n%s,2\n", keyOf(0, "k"), keyOf(1, "k"), keyOf(2, "k"))
