package compile

import (
	"encoding/binary"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/heap"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/stem"
	"github.com/eddyq/eddyq/window"
)

// A Node is an operator, shared by the plans that apply it to the same families.
type Node struct {
	// Buffer gathers what the families project.
	Buffer emit.Buffer
	// Output is where that goes, or nil if it is the results of queries.
	Output *Source
	// Scheduler is its operator, if that can have output without input.
	Scheduler emit.Scheduler
	// Clock is nil for a plain filter's.
	Clock *Clock
	// Cutoffs is the queue of its clock, or of its stream if it is a plain filter's.
	Cutoffs *heap.Min[emit.Owner]

	ops     []emit.Operator
	out     *emit.Buffer
	keepers []*stem.Reader // see Graph.KeepsRelations
	feed    *hold          // see track
	slides  []int64        // a root's
	until   int64

	limit, censusAt int // rows in the buffer
	marked          emit.Mark

	plan   *plan.Node // without its inputs
	key    string
	inputs []*Family
	driven emit.Driven
	users  int // the families that read it, the instances whose root it is, and the templates that may get more

	lanes    map[uint32]*lane
	byKey    map[string]uint32
	lastLane uint32
}

// node returns the node that applies an operator to some families.
func (g *Graph) node(b *blueprint, clock *Clock, inputs []*Family) *Node {
	key := b.appendKey(g.key[:0])
	for _, f := range inputs {
		key = binary.AppendUvarint(key, uint64(f.id))
	}
	if g.key = key; g.nodes[string(key)] != nil {
		return g.nodes[string(key)]
	}

	bare := *b.Node
	bare.Inputs = nil
	n := &Node{plan: &bare, key: string(key), inputs: inputs, Clock: clock, until: window.Never, Buffer: emit.Buffer{Rows: column.NewBatch(b.input...)}}
	n.driven.Merged = len(inputs) > 1
	for i, f := range inputs {
		if f.users++; !slices.Contains(f.nodes, n) {
			f.nodes = append(f.nodes, n)
		}
		n.driven.Joined = n.driven.Joined || len(f.Items) > 1 || b.Inputs[i].Cause != nil
	}
	if n.ops = n.operators(b); len(n.ops) > 0 {
		n.Scheduler, _ = n.ops[0].(emit.Scheduler)
	}
	if b.isRoot {
		n.slides = b.slides
		g.keepRows(n)
	} else {
		g.openOutput(n)
	}
	n.limit = g.limits.limitOf(n)
	n.censusAt = n.limit
	if g.nodes[n.key] = n; clock == nil {
		stream := inputs[0].Items[0].Source
		stream.Plain, n.Cutoffs = append(stream.Plain, Step{Node: n}), &stream.Cutoffs
	} else {
		clock.Steps, n.Cutoffs = append(clock.Steps, Step{Node: n}), &clock.Cutoffs
	}
	return n
}

// keepRows holds the unbounded windows of a root that is a relation, which it would otherwise read only once.
func (g *Graph) keepRows(n *Node) {
	if !g.keepsRows(n.plan) {
		return
	}
	for _, f := range n.inputs {
		if item := f.Items[0]; len(f.Items) == 1 && !item.window.Bounded() && item.Disk == nil {
			n.keepers = append(n.keepers, item.Source.SteM.Open(item.window, &n.Clock.At, true))
		}
	}
}

func (g *Graph) keepsRows(root *plan.Node) bool {
	return g.KeepsRelations && root.Operator == plan.Changes && root.Alert == nil
}

// Families returns the families that feed n, each once.
func (n *Node) Families() (families []*Family) {
	for _, f := range n.inputs {
		if !slices.Contains(families, f) {
			families = append(families, f)
		}
	}
	return families
}

func (g *Graph) openOutput(n *Node) {
	n.lanes, n.byKey = map[uint32]*lane{}, map[string]uint32{}
	rows := stem.New(append(slices.Clip(n.plan.Columns), column.Int), !n.plan.IsStream())
	n.Output = &Source{Name: Derived, Node: n, SteM: rows, id: g.outputID(n)}
	if n.hasLanes() {
		rows.Disown = n.disown
	}
}

// hasLanes reports whether each output row is for one lane, and not for all.
func (n *Node) hasLanes() bool { return n.plan.Operator != plan.Boundaries }

func (g *Graph) dropNode(n *Node) {
	for _, r := range n.keepers {
		r.Close()
	}
	if n.feed != nil {
		g.release(*n.feed)
	}
	for _, f := range n.inputs {
		f.users--
		f.nodes = slices.DeleteFunc(f.nodes, func(other *Node) bool { return other == n })
	}
	delete(g.nodes, n.key)
}
