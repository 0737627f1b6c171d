// Package compile turns plans into modules, sharing whatever two queries have in common.
//
// Sharing has two levels. Structure is shared whatever the constants: blocks with one FROM form a [Family], with one
// predicate index and one set of probes, and operators over the same families form a [Node]. State is shared
// when the constants agree too: a node between blocks keeps one lane for each distinct use of it, its output rows
// carry their lane, and a block that reads it has `lane = n` among its predicates, like any other equality.
package compile

import (
	"slices"

	"github.com/eddyq/eddyq/eddy"
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/crew"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/heap"
	"github.com/eddyq/eddyq/predindex"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/stem"
	"github.com/eddyq/eddyq/window"
)

// A Graph is the sources, families and nodes of all the registered queries.
type Graph struct {
	// KeepsRelations makes a query that is a relation hold its rows even if none can leave, so that it can be asked for them.
	KeepsRelations bool
	// Resumes, while it is set, lets what is registered see the rows in order that are after that instant.
	Resumes *int64
	// Space is where DISK windows lie. With none they are kept in memory.
	Space stem.Space
	Batch int // the rows that they read or write at once

	Sources []*Source // the declared streams and tables
	Clocks  []*Clock  // a clock comes after every clock whose output it may read

	eddy     *eddy.Eddy
	declared map[plan.Source]*Source
	families map[string]*Family
	nodes    map[string]*Node
	byID     []*Family // nil where a number is free
	serial   int
	limits   Limits

	floors       map[string]map[int]int64 // by query and source, where any is above 0
	materialized map[*plan.Materialized]*Kept

	unsettled []*Family
	unswept   bool
	hasHalted bool // see Graph.HaltInstance

	readings  []reading // of the registration in hand
	lastBirth *birth
	past      *layout // while a snapshot is being restored

	probes    stem.Workspace
	filters   predindex.Workspace
	projector Projector
	key       []byte
}

// A Source is a stream, a table, or the output of a node.
type Source struct {
	Name   string
	SteM   *stem.SteM
	Stream *plan.Stream // if it is a declared stream
	Table  *plan.Table  // if it is a declared table
	Node   *Node        // otherwise

	Disks   []*stem.Disk         // a stream's DISK windows, by key, which are given its rows too
	Plain   Steps                // a stream's plain filters
	Cutoffs heap.Min[emit.Owner] // when instances of those are to retire

	// Version is the clock by which plain filters read a table. Current is the table as it stands at that clock.
	Version int64
	Current *stem.Reader

	id      int
	columns []column.Field
}

// A Clock says how far the queries over one set of streams have run.
type Clock struct {
	Streams []*Source
	// At is the last instant that has been evaluated. It is window.Dawn until the clock has started.
	At      int64
	Started bool
	Steps   Steps
	Reads   []*Source // every source of its families

	// For the engine.
	Fresh   bool // made since the engine last looked
	Pace    int
	Until   int64                // see Graph.SetHorizons
	Cutoffs heap.Min[emit.Owner] // when instances are to retire

	id int
}

// Steps are families and nodes, each after those that feed it.
type Steps []Step

// A Step is a family or a node.
type Step struct {
	Family *Family
	Node   *Node
}

// New returns a graph with no sources, whose families route through e.
func New(e *eddy.Eddy, c crew.Crew) *Graph {
	g := &Graph{
		eddy: e, declared: map[plan.Source]*Source{}, families: map[string]*Family{}, nodes: map[string]*Node{},
		floors: map[string]map[int]int64{}, materialized: map[*plan.Materialized]*Kept{},
	}
	g.filters.Employ(c)
	return g
}

// Projector returns what projects the matches of the graph's families.
func (g *Graph) Projector() *Projector { return &g.projector }

// Source returns a declared stream or table, or nil.
func (g *Graph) Source(declared plan.Source) *Source { return g.declared[declared] }

// AddStream declares a stream.
func (g *Graph) AddStream(s *plan.Stream) *Source {
	return g.declare(s, &Source{Name: s.Name, Stream: s, columns: s.Columns, SteM: stem.New(s.Types(), false)})
}

// AddTable declares a table.
func (g *Graph) AddTable(t *plan.Table) *Source {
	s := g.declare(t, &Source{Name: t.Name, Table: t, columns: t.Columns, SteM: stem.New(t.Types(), true), Version: window.Dawn})
	s.Current = s.SteM.Open(s.relationSpec(), &s.Version, true)
	return s
}

// RemoveSource removes a declared stream or table, unless something reads it.
func (g *Graph) RemoveSource(declared plan.Source) bool {
	g.Settle()
	s := g.declared[declared]
	for _, f := range g.families {
		if slices.ContainsFunc(f.Items, func(item Item) bool { return item.Source == s }) {
			return false
		}
	}
	delete(g.declared, declared)
	g.Sources = slices.DeleteFunc(g.Sources, func(other *Source) bool { return other == s })
	return true
}

func (g *Graph) declare(declared plan.Source, s *Source) *Source {
	s.id = g.sourceID(s.Name)
	g.declared[declared], g.Sources = s, append(g.Sources, s)
	return s
}

func (g *Graph) nextSerial() int {
	g.serial++
	return g.serial
}

// clock returns the clock of some streams, which are in order and distinct.
func (g *Graph) clock(streams []*Source) *Clock {
	if i := slices.IndexFunc(g.Clocks, func(c *Clock) bool { return slices.Equal(c.Streams, streams) }); i >= 0 {
		return g.Clocks[i]
	}
	c := &Clock{Streams: streams, At: window.Dawn, Fresh: true, id: g.clockID(streams)}
	g.Clocks = append(g.Clocks, c)
	// A clock reads only from clocks over some of its own streams.
	slices.SortStableFunc(g.Clocks, func(a, b *Clock) int { return len(a.Streams) - len(b.Streams) })
	return c
}

// Settle finishes what registering and removing left undone. It must come before any tuple is routed.
func (g *Graph) Settle() {
	if g.unswept {
		g.sweep()
	}
	for _, f := range g.unsettled {
		if f.unsettled = false; g.byID[f.id] == f {
			if f.Index.Settle(); f.Index.Members() == 0 {
				f.members, f.lanes = nil, nil
			}
		}
	}
	g.unsettled = nil
}

// sweep removes the families and nodes that nothing uses any more. It goes from readers to what they read.
func (g *Graph) sweep() {
	defer func() { g.unswept = false }()
	for _, s := range g.Sources {
		s.Plain = g.sweepSteps(s.Plain)
	}
	for _, c := range slices.Backward(g.Clocks) {
		c.Steps, c.Reads = g.sweepSteps(c.Steps), nil
		for _, step := range c.Steps {
			if step.Family != nil {
				c.noteReads(step.Family)
			}
		}
	}
	g.Clocks = slices.DeleteFunc(g.Clocks, func(c *Clock) bool { return len(c.Steps) == 0 })
}

func (g *Graph) sweepSteps(steps Steps) Steps {
	for i, step := range slices.Backward(steps) {
		if step.Node != nil && step.Node.users == 0 {
			g.dropNode(step.Node)
			steps[i] = Step{}
		} else if step.Family != nil && step.Family.users == 0 {
			g.dropFamily(step.Family)
			steps[i] = Step{}
		}
	}
	return slices.DeleteFunc(steps, func(step Step) bool { return step == Step{} })
}

func (c *Clock) noteReads(f *Family) {
	for _, item := range f.Items {
		if !slices.Contains(c.Reads, item.Source) {
			c.Reads = append(c.Reads, item.Source)
		}
	}
}
