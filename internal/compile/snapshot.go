package compile

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/snap"
)

// A graph is saved and restored in three parts: [Graph.TransferLayout]; then the sources, windows, queries and
// instances, which the caller saves, and adds again by the usual calls; and then [Graph.TransferState].

// TransferLayout writes the structure of g with its queries, or reads it into a new graph.
func (g *Graph) TransferLayout(c *snap.Coder, queries []*Query) {
	if c.Reading() {
		g.past = &layout{coder: c}
		g.past.transfer(c)
		g.serial, g.hasHalted = g.past.serial, g.past.halts
	} else {
		g.Settle()
		g.describe(queries).transfer(c)
	}
	snap.Named(c, &g.floors, func(floors *map[int]int64) {
		snap.Numbered(c, floors, func(floor *int64) { snap.Int(c, floor) })
	})
}

// Retired returns the hold of an ordinary query that is being restored, and had stopped for good.
func Retired(name string, id uint32) *Query { return &Query{name: name, id: id} }

// TransferState writes or reads the rows, clocks and operators of g. The queries are in the order of their ids,
// and running yields the running instances of the ith.
func (g *Graph) TransferState(c *snap.Coder, queries []*Query, running func(i int) iter.Seq[int32]) {
	g.Settle()
	c.Expect(len(g.families))
	c.Expect(len(g.nodes))
	if g.past = nil; c.Err() != nil {
		return
	}
	clockIDs := g.transferClocks(c)
	clockID := func(clock *int64) int { return clockIDs[clock] }
	for _, s := range g.Sources {
		snap.Int(c, &s.Version)
		s.SteM.Transfer(c, clockID)
		transferOrder(c, s.Plain)
		c.Expect(len(s.Disks))
		for _, d := range s.Disks {
			d.Transfer(c)
		}
	}
	for _, f := range g.byID {
		if f != nil {
			if c.Bool(&f.Behind); c.Reading() {
				f.Index.Introduced()
			}
			for _, item := range f.Items {
				if item.Disk != nil {
					item.Disk.Transfer(c)
				}
			}
		}
	}
	marks := holdMarks{graph: g, coder: c}
	for _, key := range slices.Sorted(maps.Keys(g.nodes)) {
		n := g.nodes[key]
		for _, op := range n.ops {
			op.Transfer(c)
		}
		if n.Output != nil {
			n.Output.SteM.Transfer(c, clockID)
			marks.transferLanes(n)
		}
	}
	for i, q := range queries {
		for instance := range running(i) {
			marks.transfer(q.holdsOf(instance))
		}
	}
	if c.Reading() && c.Err() == nil {
		marks.finish()
	}
}

// transferClocks returns a number for each clock that a window may follow.
func (g *Graph) transferClocks(c *snap.Coder) map[*int64]int {
	ids := map[*int64]int{}
	for _, s := range g.Sources {
		ids[&s.Version] = s.id
	}
	transferRanks(c, g.Clocks, func(clock *Clock) int { return clock.id })
	for _, clock := range g.Clocks {
		ids[&clock.At] = clock.id
		snap.Int(c, &clock.At)
		snap.Int(c, &clock.Pace)
		c.Bool(&clock.Started)
		c.Bool(&clock.Fresh)
		transferOrder(c, clock.Steps)
	}
	return ids
}

// transferOrder keeps the order of steps, since a template's results are numbered as its nodes give them.
func transferOrder(c *snap.Coder, steps Steps) {
	transferRanks(c, steps, func(s Step) string {
		if s.Node != nil {
			return "n" + s.Node.key
		}
		return "f" + s.Family.key
	})
}

// transferRanks writes the order of a list whose elements have distinct keys, or puts such a list in that order.
func transferRanks[T any, K cmp.Ordered](c *snap.Coder, list []T, key func(T) K) {
	keys, places := make([]K, len(list)), make([]int32, len(list))
	for i, x := range list {
		keys[i], places[i] = key(x), int32(i)
	}
	slices.SortFunc(places, func(a, b int32) int { return cmp.Compare(keys[a], keys[b]) })
	saved := slices.Clone(places)
	c.Expect(len(list))
	if snap.Numbers(c, &saved); c.Reading() && c.Err() == nil {
		was := slices.Clone(list)
		for i, place := range saved {
			list[place] = was[places[i]]
		}
	}
}

// holdMarks codes what is special about members. Their numbers are not kept, so it goes by whose they are.
type holdMarks struct {
	graph     *Graph
	coder     *snap.Coder
	halted    []*hold
	unclaimed []pin
}

const (
	ordinaryHold uint8 = iota
	newcomerHold
	haltedHold
)

func (m *holdMarks) transfer(holds []hold) {
	for i := range holds {
		h, mark := &holds[i], ordinaryHold
		if h.family == noFamily {
			mark = haltedHold
		} else if f := m.graph.byID[h.family]; f.Mode > Driven && f.Index.IsNewcomer(h.member) {
			mark = newcomerHold
		}
		switch snap.Int(m.coder, &mark); {
		case !m.coder.Reading() || h.family == noFamily:
		case mark == newcomerHold:
			m.graph.byID[h.family].Index.MakeNewcomer(h.member)
		case mark == haltedHold:
			m.halted = append(m.halted, h)
		}
	}
}

func (m *holdMarks) transferLanes(n *Node) {
	ids := slices.Sorted(maps.Keys(n.lanes))
	snap.Numbers(m.coder, &ids)
	for _, id := range ids {
		l := n.lanes[id]
		if l == nil {
			m.coder.Fail(snap.ErrMismatch)
			return
		}
		count := m.coder.Len(len(l.holds))
		if l.unclaimed {
			l.holds, m.unclaimed = slices.Repeat([]hold{{family: noFamily}}, count), append(m.unclaimed, pin{n, id})
		}
		if m.transfer(l.holds); l.halted && n.byKey[l.key] == id {
			delete(n.byKey, l.key)
		}
	}
}

// finish halts again what had been halted. Only that can leave a lane with no reader.
func (m *holdMarks) finish() {
	g := m.graph
	if len(m.unclaimed) > 0 && !g.hasHalted {
		m.coder.Fail(snap.ErrMismatch)
	}
	for _, p := range m.unclaimed {
		p.node.lanes[p.lane].users++
		g.releaseLane(p.node, p.lane)
	}
	for _, h := range m.halted {
		f := g.byID[h.family]
		g.release(*h)
		h.family = noFamily
		f.Index.Purge()
	}
}

// occupyAt puts x in a given place of a list.
func occupyAt[T any](list *[]*T, place uint32, x *T) uint32 {
	*list = emit.Extend(*list, int(place)+1)
	(*list)[place] = x
	return place
}
