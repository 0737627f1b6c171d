// Package hub runs a machine's sources and sinks, and keeps them level with its definitions.
package hub

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/eddyq/eddyq/internal/connect"
	"github.com/eddyq/eddyq/internal/machine"
	"github.com/eddyq/eddyq/internal/outbox"
	"github.com/eddyq/eddyq/internal/partition"
)

const tellDropsEvery = 10 * time.Second

// Options configure a Hub.
type Options struct {
	Machine *machine.Machine
	Log     *slog.Logger
	Backoff connect.Backoff

	// These are for a partition of a cluster.
	Share   partition.Share
	Cluster string // its name
	// Held is false while this node cannot be sure that it still owns the partition. It must be quick. Nil is always.
	Held func() bool
}

// A Hub has a goroutine for each connector. It is safe for concurrent use.
type Hub struct {
	options Options
	seat    connect.Seat
	settled chan struct{} // gets a token when a sink has delivered

	changing sync.Mutex // held while connectors start and stop, which can take seconds
	closed   bool

	mu      sync.Mutex
	sources map[string]*source // by folded name. Each map is replaced, and never changed.
	sinks   map[string]*sink
}

// A worker is a connector's goroutine.
type worker struct {
	monitor *connect.Monitor
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func (w *worker) start(jobs ...func(context.Context)) {
	var ctx context.Context
	ctx, w.cancel = context.WithCancel(context.Background())
	for _, job := range jobs {
		w.running.Go(func() { job(ctx) })
	}
}

func stop(workers []*worker) {
	for _, w := range workers {
		w.cancel()
	}
	for _, w := range workers {
		w.running.Wait()
	}
}

type sink struct {
	worker
	machine.Sink
}

// New returns a hub that runs nothing until [Hub.Sync].
func New(o Options) *Hub {
	// The log may learn of another owner before the lease does.
	held := func() bool {
		return (o.Held == nil || o.Held()) && !errors.Is(o.Machine.LogFault(), machine.ErrLogLost)
	}
	return &Hub{options: o, seat: connect.Seat{Share: o.Share, Cluster: o.Cluster, Held: held}, settled: make(chan struct{}, 1)}
}

// Sync starts the connectors that the machine defines, and stops the others. One that has changed is started again,
// and keeps its position or its queue.
func (h *Hub) Sync() {
	h.changing.Lock()
	defer h.changing.Unlock()
	if !h.closed {
		h.syncSources(h.options.Machine.Sources())
		h.syncSinks(h.options.Machine.Sinks())
	}
}

// StopSources stops the sources until the next [Hub.Sync], so that the sinks can finish.
func (h *Hub) StopSources() {
	h.changing.Lock()
	defer h.changing.Unlock()
	h.syncSources(nil)
}

// Close stops the sources, and then the sinks. What those have not delivered stays in their queues.
// It needs the machine's log, for the last marks and the batches in flight.
func (h *Hub) Close() {
	h.changing.Lock()
	defer h.changing.Unlock()
	if h.closed = true; h.seat.InCluster() { // a hand-over waits, so all wind down at once
		for _, s := range h.sinks {
			s.cancel()
		}
	}
	h.syncSources(nil)
	h.syncSinks(nil)
}

func (h *Hub) syncSinks(defined []machine.Sink) {
	next := map[string]*sink{}
	for _, d := range defined {
		name := strings.ToLower(d.Name)
		if next[name] = h.sinks[name]; next[name] == nil || !reflect.DeepEqual(next[name].Sink.Sink, d.Sink) || next[name].Queue != d.Queue {
			next[name] = &sink{Sink: d}
		}
	}
	var gone []*worker
	for name, s := range h.sinks {
		if next[name] != s {
			gone = append(gone, &s.worker)
		}
	}
	stop(gone)
	for name, s := range next {
		if h.sinks[name] != s {
			h.startSink(s)
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.sinks = next
}

func (h *Hub) startSink(s *sink) {
	s.monitor = connect.NewMonitor(h.options.Log.With("sink", s.Name), h.options.Backoff)
	if s.Queue == nil {
		s.monitor.Succeed()
		s.start()
		return
	}
	c := &courier{machine: h.options.Machine, queue: s.Queue, sink: h.newSink(s.Sink.Sink), seat: h.seat, monitor: s.monitor, settled: h.noteSettled}
	before := s.Queue.Stats().Dropped
	s.start(c.run, func(ctx context.Context) { s.tellDrops(ctx, before) })
}

// tellDrops has a goroutine of its own, as a queue overflows just when its courier is stuck.
func (s *sink) tellDrops(ctx context.Context, told uint64) {
	for live := true; live; {
		live = connect.Wait(ctx, tellDropsEvery)
		if now := s.Queue.Stats(); now.Dropped > told {
			s.monitor.Log.Error("A sink's queue is full, and has dropped its oldest results: raise queue_size, or set when_full: block",
				"dropped", now.Dropped-told, "queue_size", now.Capacity)
			told = now.Dropped
		}
	}
}

func (h *Hub) noteSettled() {
	select {
	case h.settled <- struct{}{}:
	default:
	}
}

// Await returns once no sink has more than so many bytes waiting, or with ctx's error. One goroutine at a time may call it.
func (h *Hub) Await(ctx context.Context, bytes int64) error {
	for slices.ContainsFunc(h.Sinks(), func(s SinkStatus) bool { return s.Bytes > bytes }) {
		select {
		case <-h.settled:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// A SinkStatus tells how a sink is faring.
type SinkStatus struct {
	Name, Kind string
	connect.Health
	outbox.Stats
}

// Sinks returns the status of every sink, by name.
func (h *Hub) Sinks() (all []SinkStatus) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(h.sinks)) {
		s := h.sinks[name]
		status := SinkStatus{Name: s.Name, Kind: s.Kind(), Health: s.monitor.Health()}
		if s.Queue != nil {
			status.Stats = s.Queue.Stats()
		}
		all = append(all, status)
	}
	return all
}

// Refused returns the latest results that a sink has set aside, and whether there is such a sink.
func (h *Hub) Refused(name string) ([]outbox.Refusal, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.sinks[strings.ToLower(name)]
	if s == nil || s.Queue == nil {
		return nil, s != nil
	}
	return s.Queue.Refused(), true
}
