// Package machine is eddyq as a state machine: a catalog and an engine, changed only by commands.
//
// Rows, rule changes and ticks of the clock are all commands, applied one at a time. The same commands in the
// same order give the same results, so a log of them is all that is needed to recover or to copy a machine.
// The run command, the service and the Go API all drive this one machine.
package machine

import (
	"cmp"
	"maps"
	"sync"
	"time"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/catalog"
	"github.com/eddyq/eddyq/internal/crew"
	"github.com/eddyq/eddyq/internal/engine"
	"github.com/eddyq/eddyq/internal/outbox"
	"github.com/eddyq/eddyq/internal/output"
	"github.com/eddyq/eddyq/internal/partition"
	"github.com/eddyq/eddyq/internal/snap"
	"github.com/eddyq/eddyq/internal/spill"
	"github.com/eddyq/eddyq/internal/stats"
	"github.com/eddyq/eddyq/internal/store"
	"github.com/eddyq/eddyq/internal/views"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/stem"
)

// Options configure a Machine. The functions are called with the machine locked, so they must not call it.
type Options struct {
	Policy eddy.Policy
	Batch  int    // the most tuples routed at once; 0 for the default
	Seed   uint64 // for the policies that draw lots
	// Workers is how many cores a large batch may be routed on; 0 for one.
	Workers int

	// Share is the machine's place in a cluster, if it is a partition of one.
	Share partition.Share

	// Replay is for input that has an end. Time then passes only at [Machine.Tick], the replay controls apply,
	// and tables' files are left to the caller. Otherwise the machine reads its clock before every change.
	Replay bool
	// Now is the wall clock; nil is time.Now.
	Now func() time.Time
	// Space is where DISK windows lie, which the caller closes. With none they lie in the store, or else in memory.
	Space stem.Space
	// Queues is where a machine with no log keeps its sinks' queues, which the caller closes. With nil it ignores sinks.
	Queues *store.Store
	// Runs picks the queries to run, by name; nil picks all.
	Runs func(query string) bool
	// Deliver takes each batch of results, which is valid only during the call; nil drops them.
	Deliver func(*engine.Results)
	// Retire, unless nil, is told of each query or instance that fires its once, expires or fails.
	Retire func(engine.Retirement)
	// Removed, unless nil, is told of each query that is deleted, though not of one that is replaced.
	Removed func(query string)
	// Release, unless nil, takes the place of Deliver for each result that a view had withheld: its seq, and its line
	// from after that. With no text, it tells that the view has got as far as that seq.
	Release func(view string, seq uint64, text []byte)
	// Seq returns the seq of a query's latest result that was delivered or released. With nil, sinks' results count from 1.
	Seq func(query string) uint64
	// Latency, unless nil, is told after each delivery that rows caused how long ago they arrived.
	Latency func(wait time.Duration, results int)

	// Keys is the most idempotency keys that are remembered for each source, and KeyAge for how long; 0 for the defaults.
	Keys   int
	KeyAge time.Duration
	// HistoryBytes, unless 0, is how far back in the log any stream's history reaches, whatever it asks to retain.
	HistoryBytes int64
	// Volatile says that the store will not be opened again, so a checkpoint saves nothing, and only shortens the log.
	Volatile bool
	// Results, unless nil, writes to a checkpoint what has been made of the results so far, or reads it back.
	Results func(*snap.Coder)
}

// A Machine runs queries over the rows pushed to it. It is safe for concurrent use, and keeps no goroutine between calls.
type Machine struct {
	options Options
	space   *spill.Space // in the store, unless the options give another
	marked  spill.Mark   // by the latest checkpoint; guarded by saves.one
	store   *store.Store // nil if there is none
	log     Log          // likewise, and then no stream has a history
	shared  SharedLog    // the same, if machines take turns at it
	journal *journal     // nil with no log, and while the log is being replayed

	// Whatever changes the catalog or checks SQL against it holds defining, and then mu. Either one is enough to read it.
	defining sync.Mutex
	loaded   map[*plan.Table]digest // the tables' files; guarded like the catalog
	rules    loadedRules            // likewise

	mu       sync.Mutex
	catalog  *catalog.Catalog
	engine   *engine.Engine
	queries  map[*catalog.Query]*Query // those that run
	selects  map[string]adHoc          // by name
	views    viewSet
	sinks    sinkSet
	cohorts  cohorts
	heirs    map[*catalog.Query]heir // during an edit, the queries that replace others
	rejected map[string]uint64
	ledgers  ledgers
	orders   orders
	now      int64     // the latest tick
	arrived  time.Time // of the rows being applied, if their latency is wanted

	place      place
	stamped    int64 // no earlier than the last row's arrival time
	unkept     bool  // whether a tick is being applied that is not in the log
	lost       error // unless nil, the state no longer follows from the shared log, and nothing may come of it
	recovering bool
	busy       time.Duration // spent on the records since the last checkpoint
	saves      saves
}

// New returns a machine with no log that runs the definitions in c, which it takes over; nil stands for none.
// A fault in a table's file is a [*codec.Error].
func New(c *catalog.Catalog, o Options) (*Machine, error) {
	if c == nil {
		c = catalog.New()
	}
	if err := c.Enter(o.Share); err != nil {
		return nil, err
	}
	m := newMachine(c, o)
	m.engine = engine.New(m.engineOptions())
	if o.Queues != nil {
		m.sinks.db = o.Queues.DB()
	}
	m.Tick()
	if err := m.install(&catalog.Addition{Sources: c.Sources, Windows: c.Windows, Queries: c.Queries}); err != nil {
		return nil, err
	}
	return m, nil
}

func newMachine(c *catalog.Catalog, o Options) *Machine {
	if o.Now == nil {
		o.Now = time.Now
	}
	return &Machine{
		options: o, catalog: c, queries: make(map[*catalog.Query]*Query, len(c.Queries)), rejected: map[string]uint64{},
		selects: map[string]adHoc{}, loaded: map[*plan.Table]digest{}, views: newViewSet(),
		sinks: sinkSet{byName: map[string]*outbox.Queue{}, routes: routes{encoder: output.NewEncoder()}},
	}
}

// maxCrew is about where the pieces of a batch get too small to pay for sharing.
const maxCrew = 16

func (m *Machine) engineOptions() engine.Options {
	o, start := &m.options, time.Now()
	return engine.Options{
		Policy: o.Policy, Batch: o.Batch, Seed: o.Seed, Replay: o.Replay, Publish: m.publish, Retire: m.retire,
		Limits: m.runTimeLimits(), CallerSheds: m.log != nil, Repeatable: m.log != nil && !o.Volatile, Busy: m.keepTick, Space: o.Space,
		CallerIdles: m.log != nil || o.Queues != nil,
		Crew:        crew.Of(min(o.Workers, maxCrew)),
		Nanos:       func() int64 { return int64(time.Since(start)) }, // costs steer routes, never results
	}
}

func (m *Machine) runTimeLimits() engine.Limits {
	c, share := m.catalog, max(m.options.Share.Count, 1) // the last node of a cluster may have to hold every partition
	return engine.Limits{
		InstantResults: c.Limits.InstantResults, AdvanceResults: c.Limits.AdvanceResults, WaitingRows: c.Limits.WaitingRows,
		Memory: cmp.Or(c.Limits.Memory, defaultMemory()/share),
	}
}

func (m *Machine) publish(results *engine.Results) {
	if m.recovering && len(m.selects) > 0 {
		results = m.withoutSelects(results)
	}
	if m.keepTick(); m.lost != nil {
		return
	}
	if results = m.storeResults(results); len(results.List) == 0 {
		return
	}
	if len(m.sinks.byName) > 0 {
		m.enqueue(results)
	}
	if m.options.Deliver != nil {
		m.options.Deliver(results)
	}
	if !m.arrived.IsZero() {
		m.options.Latency(m.options.Now().Sub(m.arrived), len(results.List))
	}
}

// Stats are a copy of a machine's counters.
type Stats struct {
	stats.Snapshot
	Rejected map[string]uint64 // bad rows, by the name of their stream or table; "" for those that named none
	Memory   int               // bytes of state
	Cohorts  int               // the engines besides the main one
	Apart    int               // the queries and templates in those
	Lagging  int               // those of them that are working through history
	Budget   int               // for them; 0 if there is none
	Views    [views.States]int // by state
}

// Stats returns the counters as they stand between two commands.
func (m *Machine) Stats() Stats {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := Stats{Snapshot: m.engine.Stats(), Rejected: maps.Clone(m.rejected), Views: m.views.counts()}
	s.Memory, s.Budget = m.engine.Memory()
	m.addCohorts(&s)
	return s
}
