package vault

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/cluster"
	"github.com/eddyq/eddyq/internal/cluster/clustertest"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/internal/store"
)

func TestMain(m *testing.M) {
	natstest.Main()
	m.Run()
}

// The view gives each row, and the query gives it again when time has pushed it out of a window.
// Nothing runs the sink, so its queue keeps them all.
const rules = `
streams: {s: {columns: {text: string}, retain: 1h}}
views: [{name: echo, sql: SELECT text FROM s, to: out}]
queries: [{name: later, sql: "SELECT DSTREAM(text) FROM s [RANGE 10 MINUTES]", to: out}]
sinks: {out: {webhook: {url: "http://localhost/never-called"}}}`

// A site is a NATS server with one partition, and a clock that moves only when told to.
type site struct {
	*cluster.Cluster
	t       testing.TB
	server  *natstest.Server
	elapsed atomic.Int64
}

func newSite(t testing.TB, config ...string) *site {
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	server := natstest.Start(t, config...)
	return &site{Cluster: clustertest.Open(t, server.URL, 1), t: t, server: server}
}

func (s *site) must(err error) {
	if s.t.Helper(); err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) expectError(err error, wraps ...error) {
	s.t.Helper()
	for _, want := range wraps {
		if !errors.Is(err, want) {
			s.t.Fatalf("the error is %q, which does not wrap %q", fmt.Sprint(err), want)
		}
	}
}

func (s *site) stream(name string) jetstream.Stream {
	s.t.Helper()
	stream, err := s.JS.Stream(s.t.Context(), name)
	s.must(err)
	return stream
}

func (s *site) log() jetstream.Stream { return s.stream("eddyq_log_0") }

// limit sets how many bytes a stream may hold, or -1 for any.
func (s *site) limit(stream jetstream.Stream, bytes int64) {
	config := stream.CachedInfo().Config
	config.MaxBytes = bytes
	_, err := s.JS.UpdateStream(s.t.Context(), config)
	s.must(err)
}

// stored returns the names of the objects that have chunks, whole or not.
func (s *site) stored() (names []string) {
	const chunks = "$O.eddyq_objects.C."
	info, err := s.stream("OBJ_eddyq_objects").Info(s.t.Context(), jetstream.WithSubjectFilter(chunks+">"))
	s.must(err)
	for subject := range info.State.Subjects {
		names = append(names, subject[len(chunks):])
	}
	slices.Sort(names)
	return names
}

// An owner is a vault with its machine, on a connection whose writes a test can interfere with.
type owner struct {
	*site
	*Vault
	machine *machine.Machine
	expired atomic.Bool
	// around, unless nil, is given each write to JetStream, and makes it by calling write.
	around atomic.Pointer[func(subject string, write func() error) error]

	mu      sync.Mutex
	results []string // as "QUERY TEXT"
}

func (s *site) tryOpen() (o *owner, err error) {
	o = &owner{site: s}
	c := *s.Cluster
	c.JS, c.State = watchedJS{c.JS, o}, watchedState{c.State, o}
	ctx, cancel := context.WithTimeout(s.t.Context(), cluster.Patience)
	defer cancel()
	o.Vault, err = Open(ctx, Options{Cluster: &c, Store: store.Options{FS: vfs.NewMem(), Path: "scratch"}, Held: func() bool { return !o.expired.Load() }})
	if err != nil {
		return nil, err
	}
	s.t.Cleanup(func() { s.must(o.Close()) })
	o.machine, err = o.Machine(machine.Options{
		Share: partition.Share{Count: 1}, Now: func() time.Time { return time.Unix(1000, s.elapsed.Load()) },
		Results: func(c *snap.Coder) { snap.List(c, &o.results, c.String) },
		Deliver: func(results *engine.Results) {
			o.mu.Lock()
			defer o.mu.Unlock()
			for _, r := range results.List {
				o.results = append(o.results, results.Query(r.Query).Name+" "+string(results.Rows.Columns[0].Text(int(r.Row))))
			}
		},
	})
	return o, err
}

// open takes the partition over, and gives it the rules if it has none.
func (s *site) open() *owner {
	s.t.Helper()
	o, err := s.tryOpen()
	if s.must(err); !o.machine.HasRuleFile() {
		_, err = o.machine.Edit(catalog.ReloadText("rules.yaml", rules))
		s.must(err)
	}
	return o
}

func (o *owner) offer(text string) error {
	rows := column.NewBatch(column.String)
	rows.AppendValues(column.StringValue(text))
	_, err := o.machine.Offer(machine.Input{Source: o.machine.Source("s"), Rows: rows}, machine.BadRows{})
	return err
}

func (o *owner) send(texts ...string) {
	o.t.Helper()
	for _, text := range texts {
		o.must(o.offer(text))
	}
}

func (o *owner) pass(d time.Duration) {
	o.elapsed.Add(int64(d))
	o.machine.Tick()
}

// given returns a query's results so far.
func (o *owner) given(query string) (texts []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, r := range o.results {
		if len(r) > len(query) && r[:len(query)+1] == query+" " {
			texts = append(texts, r[len(query)+1:])
		}
	}
	return texts
}

func (o *owner) expect(query string, want ...string) {
	if o.t.Helper(); !slices.Equal(o.given(query), want) {
		o.t.Fatalf("%s gave %d results, %.20q, and not %d, %.20q", query, len(o.given(query)), o.given(query), len(want), want)
	}
}

// startFromHistory defines the query again, which gives every row that the stream retains.
func (o *owner) startFromHistory() error {
	_, err := o.machine.Edit(catalog.Edit{Verb: catalog.Put, Kind: "query", Name: "again", Text: []byte("{sql: SELECT text FROM s, from: earliest}")})
	return errors.Join(err, o.machine.CatchUp(o.t.Context(), "again"))
}

func (o *owner) interfere(around func(subject string, write func() error) error) {
	o.around.Store(&around)
}

func (o *owner) write(subject string, write func() error) error {
	if around := o.around.Load(); around != nil {
		return (*around)(subject, write)
	}
	return write()
}

type watchedJS struct {
	jetstream.JetStream
	owner *owner
}

func (js watchedJS) PublishMsg(ctx context.Context, m *nats.Msg, options ...jetstream.PublishOpt) (ack *jetstream.PubAck, err error) {
	err = js.owner.write(m.Subject, func() (err error) {
		ack, err = js.JetStream.PublishMsg(ctx, m, options...)
		return err
	})
	return ack, err
}

type watchedState struct {
	jetstream.KeyValue
	owner *owner
}

func (kv watchedState) Update(ctx context.Context, key string, value []byte, last uint64) (revision uint64, err error) {
	err = kv.owner.write(key, func() (err error) {
		revision, err = kv.KeyValue.Update(ctx, key, value, last)
		return err
	})
	return revision, err
}
