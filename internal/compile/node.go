package compile

import (
	"encoding/binary"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/stem"
)

// A Node is an operator, shared by the plans that apply it to the same families.
type Node struct {
	// Buffer gathers what the families project, and after Run holds the operator's output.
	Buffer emit.Buffer
	// Output is where that goes, or nil if it is the results of queries.
	Output *Source

	plan   *plan.Node // without its inputs
	key    string
	inputs []*Family
	driven emit.Driven
	users  int // the families that read it, the instances whose root it is, and the templates that may get more

	lanes    map[uint32]*lane
	byKey    map[string]uint32
	lastLane uint32
}

// A lane is one distinct use of a node: its blocks with certain constants and floors.
// Numbers are not soon reused, since a closed lane's rows stay in the output until they are evicted.
type lane struct {
	key   string
	users int
	holds []hold // one for each input
}

// A hold identifies a member.
type hold struct{ family, member uint32 }

// node returns the node that applies an operator to some families.
func (g *Graph) node(p *plan.Node, clock *Clock, inputs []*Family, isRoot bool) *Node {
	key := append(g.key[:0], byte(p.Operator), byte(column.BoolWord(isRoot)))
	for _, types := range [][]column.Type{p.Inputs[0].Types(), p.Columns} {
		key = binary.AppendUvarint(key, uint64(len(types)))
		for _, t := range types {
			key = append(key, byte(t))
		}
	}
	for _, f := range inputs {
		key = binary.AppendUvarint(key, uint64(f.id))
	}
	if g.key = key; g.nodes[string(key)] != nil {
		return g.nodes[string(key)]
	}

	bare := *p
	bare.Inputs = nil
	n := &Node{plan: &bare, key: string(key), inputs: inputs, Buffer: emit.Buffer{Rows: column.NewBatch(p.Inputs[0].Types()...)}}
	n.driven.Merged = len(inputs) > 1
	for _, f := range inputs {
		f.users++
		n.driven.Joined = n.driven.Joined || len(f.Items) > 1
	}
	if !isRoot {
		n.lanes, n.byKey = map[uint32]*lane{}, map[string]uint32{}
		rows := stem.New(append(slices.Clip(p.Columns), column.Int), !p.IsStream())
		n.Output = &Source{Name: Derived, Node: n, SteM: rows, id: g.nextSerial()}
		rows.Disown = n.disown
	}
	if g.nodes[n.key] = n; clock == nil {
		stream := inputs[0].Items[0].Source
		stream.Plain = append(stream.Plain, Step{Node: n})
	} else {
		clock.Steps = append(clock.Steps, Step{Node: n})
	}
	return n
}

func (g *Graph) dropNode(n *Node) {
	for _, f := range n.inputs {
		f.users--
	}
	delete(g.nodes, n.key)
}

// Run applies the operator to the buffer.
func (n *Node) Run(w *emit.Workspace) {
	switch n.plan.Operator {
	case plan.Rows:
		w.OrderDriven(&n.Buffer, n.driven)
	case plan.Changes:
		w.Net(&n.Buffer, emit.Both)
	case plan.IStream:
		w.Net(&n.Buffer, emit.Insertions)
	case plan.DStream:
		w.Net(&n.Buffer, emit.Deletions)
	case plan.Ticks:
		w.Ticks(&n.Buffer)
	}
}

// openLane returns the lane with a key, and whether it is new, in which case its holds are still to be filled in.
func (n *Node) openLane(key []byte) (id uint32, isNew bool) {
	id, known := n.byKey[string(key)]
	if !known {
		for n.lastLane++; n.lanes[n.lastLane] != nil; {
			n.lastLane++
		}
		id = n.lastLane
		l := &lane{key: string(key)}
		n.lanes[id], n.byKey[l.key] = l, id
	}
	return id, !known
}

func (g *Graph) releaseLane(n *Node, id uint32) {
	l := n.lanes[id]
	if l.users--; l.users == 0 {
		delete(n.lanes, id)
		delete(n.byKey, l.key)
		for _, h := range l.holds {
			g.release(h)
		}
	}
}

// release removes a member, and lets go of what it used.
func (g *Graph) release(h hold) {
	f := g.byID[h.family]
	f.Index.Remove(h.member)
	f.releaseProjection(f.members[h.member])
	for i, n := range f.derived {
		g.releaseLane(n, f.lanes[int(h.member)*len(f.derived)+i])
	}
	g.touch(f)
}

// disown gives up the output rows of closed lanes.
func (n *Node) disown(rows *column.Batch, keep []bool) {
	for row, id := range rows.Columns[n.Output.laneColumn()].Words {
		keep[row] = keep[row] && n.lanes[uint32(id)] != nil
	}
}
