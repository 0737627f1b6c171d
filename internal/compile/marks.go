package compile

import (
	"iter"

	"github.com/eddyq/eddyq/internal/emit"
)

// Marks find the queries that use some parts of a graph. Parts are marked with bits, and a query collects the bits of all
// that its instances depend on. So one pass over the queries answers 64 questions.
type Marks struct {
	graph    *Graph
	families []familyMarks // by id
	nodes    map[*Node]uint64
	lanes    map[*lane]uint64

	within    map[*Node]uint64 // all that a use of each could collect
	collected map[*lane]uint64
}

type familyMarks struct {
	whole, some uint64
	members     []uint64
}

// NewMarks returns marks on nothing. They are valid until the graph changes.
func (g *Graph) NewMarks() *Marks {
	return &Marks{
		graph: g, families: make([]familyMarks, len(g.byID)), nodes: map[*Node]uint64{}, lanes: map[*lane]uint64{},
		within: map[*Node]uint64{}, collected: map[*lane]uint64{},
	}
}

// Family marks every member of a family.
func (m *Marks) Family(f *Family, bits uint64) { m.families[f.id].whole |= bits }

// Member marks one member.
func (m *Marks) Member(f *Family, member uint32, bits uint64) {
	of := &m.families[f.id]
	if of.members == nil {
		of.members = make([]uint64, len(f.members))
	}
	of.members[member] |= bits
	of.some |= bits
}

// Node marks every use of a node.
func (m *Marks) Node(n *Node, bits uint64) { m.nodes[n] |= bits }

// Lane marks one use of a node that feeds other blocks.
func (m *Marks) Lane(n *Node, owner emit.Owner, bits uint64) {
	m.lanes[n.lanes[uint32(owner)]] |= bits
	m.families[n.inputs[0].id].some |= bits
}

// Collect returns the marks that any of a query's running instances depends on. Nothing may be marked after it.
func (m *Marks) Collect(q *Query, running iter.Seq[int32]) (bits uint64) {
	var possible uint64
	for _, root := range q.Roots() {
		possible |= m.possible(root)
	}
	for instance := range running {
		if bits == possible {
			break
		}
		bits |= m.nodes[q.Root(instance)] | m.ofHolds(q.holdsOf(instance))
	}
	return bits
}

func (m *Marks) possible(n *Node) uint64 {
	bits, known := m.within[n]
	if known {
		return bits
	}
	bits = m.nodes[n]
	for _, f := range n.inputs {
		bits |= m.families[f.id].whole | m.families[f.id].some
		for _, inner := range f.derived {
			bits |= m.possible(inner)
		}
	}
	m.within[n] = bits
	return bits
}

func (m *Marks) ofHolds(holds []hold) (bits uint64) {
	for _, h := range holds {
		if h.family == noFamily {
			continue
		}
		f, of := m.graph.byID[h.family], &m.families[h.family]
		if bits |= of.whole; of.members != nil {
			bits |= of.members[h.member]
		}
		for i, id := range f.lanesOf(h.member) {
			bits |= m.ofLane(f.derived[i], f.derived[i].lanes[id])
		}
	}
	return bits
}

func (m *Marks) ofLane(n *Node, l *lane) uint64 {
	bits, known := m.collected[l]
	if known {
		return bits
	}
	if bits = m.nodes[n] | m.lanes[l] | m.ofHolds(l.holds); n.feed != nil {
		bits |= m.ofHolds([]hold{*n.feed})
	}
	if l.users > 1 { // a lane for each of a million instances is not worth remembering
		m.collected[l] = bits
	}
	return bits
}
