package hub_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/connect/connecttest"
	"github.com/eddyq/eddyq/internal/connect/hub"
	"github.com/eddyq/eddyq/internal/connect/nats/natstest"
	"github.com/eddyq/eddyq/internal/durable/faulty"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/internal/store"
)

const partitions = 3

func TestMain(m *testing.M) {
	natstest.Main()
	m.Run()
}

func check(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func expect[T comparable](t *testing.T, what string, got []T, want ...T) {
	if t.Helper(); !slices.Equal(got, want) {
		t.Fatalf("%s:\ngot  %v\nwant %v", what, got, want)
	}
}

// A part is one partition, whose disk stands for what its owners share.
type part struct {
	*machine.Machine
	t     *testing.T
	index int
	disk  *faulty.FS
	store *store.Store
	hub   *hub.Hub
	log   strings.Builder // the hub's, to be read once that has closed

	unsure  atomic.Bool  // of its lease
	asked   atomic.Int64 // about that, by the hub
	refused atomic.Int64 // how often it has been told no

	mu   sync.Mutex
	keys []string // the first column of each result, since the log began
}

type parts []*part

func newParts(t *testing.T, rules string) (all parts) {
	for i := range partitions {
		p := &part{t: t, index: i, disk: faulty.New(1)}
		p.open()
		t.Cleanup(p.close)
		all = append(all, p)
	}
	all.load(rules)
	return all
}

func (all parts) load(rules string) {
	for _, p := range all {
		_, err := p.Edit(catalog.ReloadText("rules.yaml", rules))
		check(p.t, err)
		p.hub.Sync()
	}
}

func (p *part) open() {
	var err error
	quiet, share := slog.New(slog.DiscardHandler), partition.Share{Index: p.index, Count: partitions}
	p.store, err = store.Open(store.Options{FS: p.disk, Path: "data", Logger: quiet})
	check(p.t, err)
	p.keys = nil
	p.Machine, err = machine.Open(p.store, machine.Options{Share: share, Deliver: func(results *engine.Results) {
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, r := range results.List {
			p.keys = append(p.keys, string(results.Rows.Columns[0].Text(int(r.Row))))
		}
	}})
	check(p.t, err)
	log := slog.New(slog.NewTextHandler(&p.log, nil))
	p.hub = hub.New(hub.Options{Machine: p.Machine, Log: log, Backoff: connecttest.Backoff, Share: share, Cluster: "east", Held: func() bool {
		if p.asked.Add(1); p.unsure.Load() {
			p.refused.Add(1)
			return false
		}
		return true
	}})
	p.hub.Sync()
}

func (p *part) close() {
	p.hub.Close()
	_ = p.store.Close()
}

// handOver closes the partition, and opens it from what a disk holds.
func (p *part) handOver(to *faulty.FS, meanwhile func()) {
	p.close()
	meanwhile()
	p.disk = to
	p.open()
}

// awaitRefusals returns once the hub has had several chances to do what it must not.
func (p *part) awaitRefusals() {
	from := p.refused.Load()
	connecttest.Eventually(p.t, "the hub to ask whether it holds the partition", func() bool { return p.refused.Load() >= from+5 })
}

func (p *part) results() []string {
	p.Tick()
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.keys)
}

// push sends a row to s, whose columns are a key and a number.
func (p *part) push(key string, n int64) {
	rows := column.NewBatch(column.String, column.Int)
	rows.AppendValues(column.StringValue(key), column.IntValue(n))
	_, err := p.Offer(machine.Input{Source: p.Source("s"), Rows: rows}, machine.BadRows{})
	check(p.t, err)
	p.Tick()
}

func (p *part) awaitDelivered(n uint64) {
	connecttest.Eventually(p.t, "a delivery", func() bool { return p.hub.Sinks()[0].Delivered == n })
}

// own returns the partition's nth key.
func (p *part) own(n int) string {
	for i := 0; ; i++ {
		if key := fmt.Sprint("k", i); partition.OfText(key, partitions) == p.index {
			if n--; n < 0 {
				return key
			}
		}
	}
}

// expectEach checks that each partition has had its own of some keys, once and in order.
func (all parts) expectEach(keys []string) {
	for _, p := range all {
		p.t.Helper()
		p.expect(slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return partition.OfText(key, partitions) != p.index })...)
	}
}

func (p *part) expect(keys ...string) {
	p.t.Helper()
	connecttest.Eventually(p.t, "the rows", func() bool { return len(p.results()) >= len(keys) })
	expect(p.t, fmt.Sprint("the rows of partition ", p.index), p.results(), keys...)
}

func rowsOf(keys ...string) string {
	var text strings.Builder
	for _, key := range keys {
		fmt.Fprintf(&text, "{\"k\":%q}\n", key)
	}
	return text.String()
}
