// Package engine runs the registered queries over the rows that it is given.
//
// It is a deterministic function of its calls. It reads no clock, opens no file and starts no goroutine, and it is
// not safe for concurrent use. Plain filters see rows as they arrive. For every other query, rows are put in order
// and built into their stream's SteM, and each clock then evaluates the instants that have closed, a span at a time.
package engine

import (
	"math"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/internal/crew"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/stem"
	"github.com/eddyq/eddyq/window"
)

// DefaultBatch is the number of tuples that are routed together, unless the options say otherwise.
const DefaultBatch = 1024

// Dawn is an instant before every row.
const Dawn = window.Dawn

// unknown is a time that is not known yet.
const unknown = math.MinInt64

// Options configure an engine. Only Replay and Limits change any result.
type Options struct {
	Policy eddy.Policy
	Batch  int
	Seed   uint64
	// Nanos reads a monotonic clock, by which the adaptive policy measures costs. With none, it uses estimates.
	Nanos func() int64
	// Replay says that the input is a recording. Its timestamps are not compared with the wall clock,
	// and the caller tells where it begins and ends.
	Replay bool
	// Publish receives results, which are valid only until it returns. It must not call the engine.
	Publish func(*Results)
	// Retire is told of each instance as it retires. It must not call the engine.
	Retire func(Retirement)
	Limits Limits
	// CallerSheds leaves the memory budget to the caller: see [Overdrawn].
	CallerSheds bool
	// CallerIdles leaves the idle of a stream with a source to the caller, who knows when that is caught up.
	CallerIdles bool
	// Repeatable makes even the order among queries and instances the same whatever the routes, at the cost of a sort.
	Repeatable bool
	// Busy, with Repeatable, is called before rows enter or leave windows. Ticks that neither cause it, publish
	// nor retire can be left out of a repetition. It must not call the engine.
	Busy func()
	// Space is where DISK windows lie. With none they are kept in memory.
	Space stem.Space
	// Crew, unless nil, shares the work that can be shared. Nanos is then called from all its goroutines.
	Crew crew.Crew
}

// An Engine holds streams, tables and queries.
type Engine struct {
	options Options
	eddy    *eddy.Eddy
	graph   *compile.Graph
	inputs  map[*compile.Source]*input

	queries   []*Query // by ID; nil where one is free
	freeIDs   []uint32
	byName    map[string]*Query
	muted     []*Query
	hasSilent bool // whether any query has been silent
	instances int  // that are running
	doomed    int  // those of them that have a cutoff
	failed    int
	published uint64
	unweighed int // see weighEvery

	now     int64 // the wall clock
	arrival int64 // the last instant of arrival time that has closed
	replay  replay
	inPast  bool // see Engine.SetInPast

	willClose bool   // see Engine.ExpectClose
	watch     *Watch // nil unless a replay is to halt before an instant

	fired []Result           // of instances that are yet to retire for them
	idle  map[emit.Owner]int // see countIdle

	// Scratch.
	tuples   eddy.Tuples
	events   window.Events
	instants []int64
	removes  []bool
	derived  column.Batch
	ordering emit.Workspace
	eviction stem.Eviction
	results  Results
	shown    column.Batch
	fetched  uint64
}

// An input is a declared stream or table.
type input struct {
	source  *compile.Source
	reorder *window.Reorder // for a stream on event time
	receive window.Receiver
	first   int64 // the instant of its first row, once that is in order
	latest  int64 // the greatest timestamp so far
	heard   int64 // the wall clock at its last row
	ended   bool
	pace    int // of its plain filters

	accepted, late uint64
}

// New returns an engine with no streams, tables or queries.
func New(o Options) *Engine {
	if o.Batch <= 0 {
		o.Batch = DefaultBatch
	}
	if o.Crew == nil {
		o.Crew = crew.Of(1)
	}
	router := eddy.New(eddy.Options{Policy: o.Policy, Batch: o.Batch, Seed: o.Seed, Nanos: o.Nanos, Workers: o.Crew.Size()})
	e := &Engine{
		options: o, eddy: router, graph: compile.New(router, o.Crew), idle: map[emit.Owner]int{},
		inputs: map[*compile.Source]*input{}, byName: map[string]*Query{},
		now: unknown, arrival: unknown, ordering: emit.Workspace{ByInstance: o.Repeatable, Crew: o.Crew},
		replay: replay{first: unknown, firstArrival: unknown, reach: unknown, last: unknown, until: window.Never},
	}
	e.results.engine = e
	e.graph.KeepsRelations, e.graph.Space, e.graph.Batch = !o.Replay, o.Space, o.Batch
	e.SetLimits(o.Limits)
	return e
}

// Tick sets the wall clock, which never goes back, and evaluates the instants that this closes.
// It must be called before the first row.
func (e *Engine) Tick(now int64) {
	e.graph.Settle()
	e.now = max(e.now, window.Clamp(now))
	e.arrival = max(e.arrival, e.now)
	for _, source := range e.graph.Sources {
		if in := e.inputs[source]; in.reorder == nil {
			e.retireDue(&source.Cutoffs, e.arrival)
		} else if !e.options.Replay {
			e.followClock(in)
		}
	}
	e.advance()
	e.keepBudget()
}
