package feed

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/durable/faulty"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/literal"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/store"
	"github.com/eddyq/eddyq/queries/connectors"
)

type script func(ctx context.Context, from map[string]connect.Mark, to connect.Inlet) error

func (s script) Read(ctx context.Context, from map[string]connect.Mark, to connect.Inlet) error {
	return s(ctx, from, to)
}

// A rig is a machine on a disk that can crash, with a feed for s.
type rig struct {
	*machine.Machine
	t        testing.TB
	disk     *faulty.FS
	store    *store.Store
	settings connectors.Source
	seat     connect.Seat
	feed     *Feed
	monitor  *connect.Monitor
	stop     func()

	mu      sync.Mutex
	results []string
}

var quiet = slog.New(slog.DiscardHandler)

func newRig(t testing.TB, rules string) *rig {
	r := &rig{t: t, disk: faulty.New(1), stop: func() {}}
	r.open()
	t.Cleanup(func() { r.stop(); _ = r.store.Close() })
	r.load(rules)
	return r
}

func (r *rig) must(err error) {
	if r.t.Helper(); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) load(rules string) {
	r.t.Helper()
	_, err := r.Edit(catalog.ReloadText("rules.yaml", rules))
	r.must(err)
}

func (r *rig) open() {
	var err error
	r.store, err = store.Open(store.Options{FS: r.disk, Path: "data", Logger: quiet})
	r.must(err)
	r.results = nil
	r.Machine, err = machine.Open(r.store, machine.Options{Deliver: func(results *engine.Results) {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, result := range results.List {
			var values []string
			for i := range results.Rows.Columns {
				values = append(values, string(literal.AppendJSON(nil, &results.Rows.Columns[i], int(result.Row))))
			}
			r.results = append(r.results, strings.Join(values, " "))
		}
	}})
	r.must(err)
}

func (r *rig) crash() {
	after := r.disk.Reboot()
	r.stop()
	_ = r.store.Close()
	r.disk = after
	r.open()
}

func (r *rig) start(source connect.Source) {
	r.monitor = connect.NewMonitor(quiet, connect.Backoff{First: time.Microsecond, Longest: time.Millisecond})
	r.feed = New(Options{Machine: r.Machine, Name: "s", Settings: &r.settings, Source: source, Monitor: r.monitor, Seat: r.seat})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { r.feed.Run(ctx) })
	r.stop = func() { cancel(); running.Wait() }
}

func (r *rig) await(what string, holds func() bool) {
	r.t.Helper()
	tick := time.NewTicker(200 * time.Microsecond)
	defer tick.Stop()
	for end := time.Now().Add(20 * time.Second); !holds(); <-tick.C {
		if time.Now().After(end) {
			r.t.Fatalf("gave up waiting for %s: %+v, %+v", what, r.monitor.Health(), r.feed.Stats())
		}
	}
}

func (r *rig) awaitMark(partition string, next int) {
	r.t.Helper()
	r.await("the mark of "+partition, func() bool { return marksOf(r.Marks("s"))[partition].Next == int64(next) })
}

func (r *rig) rows() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append([]string(nil), r.results...)
}

func (r *rig) expect(want ...string) {
	r.t.Helper()
	if got := strings.Join(r.rows(), "\n"); got != strings.Join(want, "\n") {
		r.t.Errorf("the rows are\n%s\nand not\n%s", got, strings.Join(want, "\n"))
	}
}

// batchOf returns messages [from, to) of a partition, which it numbers.
func batchOf(partition string, all []connect.Message, from, to int) *connect.Batch {
	b := &connect.Batch{Mark: connect.Mark{Partition: partition, Epoch: "e", Next: int64(to)}, Behind: int64(len(all) - to)}
	for i, m := range all[from:to] {
		m.Offset, m.Topic = int64(from+i), "t"
		b.Messages = append(b.Messages, m)
	}
	return b
}

// topic is a source with one partition, p, which it gives in one batch.
func topic(all ...connect.Message) script {
	return func(ctx context.Context, from map[string]connect.Mark, to connect.Inlet) error {
		to.Open("p")
		if err := to.Put(ctx, batchOf("p", all, int(from["p"].Next), len(all))); err != nil {
			return err
		}
		<-ctx.Done()
		return ctx.Err()
	}
}

func texts(all ...string) (messages []connect.Message) {
	for _, text := range all {
		messages = append(messages, connect.Message{Data: []byte(text)})
	}
	return messages
}

// ask sends a row to the stream of that name.
func (r *rig) ask() {
	rows := column.NewBatch(column.Int)
	rows.AppendValues(column.IntValue(0))
	_, err := r.Offer(machine.Input{Source: r.Source("ask"), Rows: rows}, machine.BadRows{})
	r.must(err)
}
