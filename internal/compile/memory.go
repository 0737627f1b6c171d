package compile

import (
	"cmp"
	"slices"

	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/stem"
)

// A Consumer is what some state is kept for: one owner's part of a node, or the windows of a family.
type Consumer struct {
	Node   *Node
	Owner  emit.Owner
	Family *Family
}

// eachSteM calls visit for the SteM of every source, declared or derived.
func (g *Graph) eachSteM(visit func(*stem.SteM)) {
	for _, s := range g.Sources {
		visit(s.SteM)
	}
	for _, n := range g.nodes {
		if n.Output != nil {
			visit(n.Output.SteM)
		}
	}
}

// Memory estimates the bytes of all the rows and all the operators' state.
func (g *Graph) Memory() (total int) {
	g.eachSteM(func(s *stem.SteM) {
		_, bytes, _ := s.Usage()
		total += bytes
	})
	for _, s := range g.Sources {
		for _, d := range s.Disks {
			_, bytes := d.Usage()
			total += bytes
		}
	}
	for _, n := range g.nodes {
		for _, op := range n.ops {
			total += op.Size()
		}
	}
	return total
}

// Shrink makes every SteM give back what it does not need.
func (g *Graph) Shrink(scratch *stem.Eviction) {
	g.eachSteM(func(s *stem.SteM) { s.Shrink(scratch) })
	*scratch = stem.Eviction{}
}

// Largest returns the largest consumers of some graphs, as many as hold some number of bytes. It returns none if all of them
// together hold less than half of that, as when tables fill the memory.
func Largest(bytes int, graphs ...*Graph) []Consumer {
	weights := map[Consumer]int{}
	for _, g := range graphs {
		g.weigh(weights)
	}
	all := make([]Consumer, 0, len(weights))
	for c := range weights {
		all = append(all, c)
	}
	slices.SortFunc(all, func(a, b Consumer) int {
		return cmp.Or(cmp.Compare(weights[b], weights[a]), cmp.Compare(a.key(), b.key()), cmp.Compare(a.Owner, b.Owner))
	})
	held := 0
	for i, c := range all {
		// The rest of the excess may be what nobody can give up, and the small should not pay for that.
		if held >= bytes || held >= bytes/2 && weights[c] < weights[all[0]]/16 {
			return all[:i]
		}
		held += weights[c]
	}
	if held < bytes/2 {
		return nil
	}
	return all
}

func (g *Graph) weigh(weights map[Consumer]int) {
	for _, n := range g.nodes {
		n.weigh(func(owner emit.Owner, bytes int) { weights[Consumer{Node: n, Owner: owner}] += bytes })
	}
	for _, f := range g.families {
		for _, item := range f.Items {
			if item.Source.Stream != nil && item.Reader != nil && f.Index.Members() > 0 {
				weights[Consumer{Family: f}] += item.Reader.Weight(item.Disk == nil && slices.ContainsFunc(f.nodes, (*Node).keepsRows))
			}
		}
	}
}

func (c Consumer) key() string {
	if c.Node != nil {
		return c.Node.key
	}
	return c.Family.key
}

func (n *Node) keepsRows() bool { return len(n.keepers) > 0 }

// weigh shares out among its owners what a node's operators and its output hold.
func (n *Node) weigh(add func(emit.Owner, int)) {
	for _, op := range n.ops {
		op.Weigh(add)
	}
	if n.Output == nil || !n.hasLanes() {
		return
	}
	rows, bytes, _ := n.Output.SteM.Usage()
	for _, lane := range n.Output.SteM.Rows().Columns[n.Output.laneColumn()].Words {
		add(emit.Owner(lane), bytes/rows)
	}
}

// Dependents returns a test of whether an instance is one of some consumers, or depends on one.
func (g *Graph) Dependents(consumers []Consumer) func(q *Query, instance int32) bool {
	direct, depends := map[Consumer]bool{}, map[*lane]bool{}
	for _, c := range consumers {
		if direct[c] = true; c.Node != nil && c.Node.Output != nil {
			depends[c.Node.lanes[uint32(c.Owner)]] = true
		}
	}
	var reads func(h hold) bool
	reads = func(h hold) bool {
		if h.family == noFamily {
			return false
		}
		f := g.byID[h.family]
		for i, inner := range f.derived {
			l := inner.lanes[f.lanes[int(h.member)*len(f.derived)+i]]
			if _, known := depends[l]; !known {
				depends[l] = slices.ContainsFunc(l.holds, reads)
			}
			if depends[l] {
				return true
			}
		}
		return direct[Consumer{Family: f}]
	}
	return func(q *Query, instance int32) bool {
		return direct[Consumer{Node: q.Root(instance), Owner: emit.OwnerOf(q.id, uint32(instance))}] ||
			slices.ContainsFunc(q.holdsOf(instance), reads)
	}
}
