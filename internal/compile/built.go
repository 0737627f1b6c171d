package compile

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/relop"
	"github.com/eddyq/eddyq/predindex"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/stem"
	"github.com/eddyq/eddyq/window"
)

// Built shows one instance's part in a node: a lane, or its place among the node's results.
type Built struct {
	Node   *Node
	Owner  emit.Owner
	Blocks []Block
	Track  *window.Spec // the window, if the operator keeps that itself
}

// A Block shows a member of a family.
type Block struct {
	Family *Family
	Member uint32
	Select []*plan.Expr
	Inputs []*Built // by item; nil for a declared source
	// Unfiled is set in place of Member, for a template with no instance to show.
	Unfiled *predindex.Condition
}

// Built returns what was built for a running instance. A lane that several blocks read is shown once, for all of them.
func (g *Graph) Built(q *Query, instance int32) *Built {
	seen := map[*lane]*Built{}
	var show func(n *Node, owner emit.Owner, holds []hold) *Built
	show = func(n *Node, owner emit.Owner, holds []hold) *Built {
		u := &Built{Node: n, Owner: owner}
		if w, ok := n.Scheduler.(*relop.Windows); ok {
			u.Track, holds = w.Window(owner), []hold{*n.feed}
		}
		for _, h := range holds {
			if h.family == noFamily {
				continue
			}
			f := g.byID[h.family]
			b, lanes := Block{Family: f, Member: h.member, Select: f.selects(h.member), Inputs: make([]*Built, len(f.Items))}, f.lanesOf(h.member)
			for i, item := range f.Items {
				if inner := item.Source.Node; inner != nil {
					l := inner.lanes[lanes[0]]
					if seen[l] == nil {
						seen[l] = show(inner, emit.Owner(lanes[0]), l.holds)
					}
					b.Inputs[i], lanes = seen[l], lanes[1:]
				}
			}
			u.Blocks = append(u.Blocks, b)
		}
		return u
	}
	return show(q.Root(instance), emit.OwnerOf(q.id, uint32(instance)), q.holdsOf(instance))
}

func (f *Family) lanesOf(member uint32) []uint32 {
	return f.lanes[int(member)*len(f.derived):][:len(f.derived)]
}

func (f *Family) selects(member uint32) (selected []*plan.Expr) {
	m := f.members[member]
	p := f.projections[m.projection]
	constants := p.constants.Keys().Row(int(m.constants))
	for _, e := range p.selected {
		selected = append(selected, e.With(constants))
	}
	return selected
}

// Awaiting returns what stands ready for a template's instances, and their parameters. Lengths that are parameters are 0 in it.
func (q *Query) Awaiting() (*Built, []column.Field) {
	seen := map[*circuit]*Built{}
	var show func(c *circuit) *Built
	show = func(c *circuit) *Built {
		if c == nil || seen[c] != nil {
			return seen[c]
		}
		u := &Built{Node: c.node}
		if seen[c] = u; c.track != nil {
			u.Track = &c.track.window
		}
		for _, w := range c.wires {
			b := Block{Family: w.family, Select: w.selected, Unfiled: &w.condition}
			for _, inner := range w.inner {
				b.Inputs = append(b.Inputs, show(inner))
			}
			u.Blocks = append(u.Blocks, b)
		}
		return u
	}
	v := q.template.byID[slices.IndexFunc(q.template.byID, func(v *variant) bool { return v != nil })]
	return show(v.circuit), v.key.plan.Params
}

// Steps returns all the families and nodes, each after those that feed it.
func (g *Graph) Steps() (all Steps) {
	for _, s := range g.Sources {
		all = append(all, s.Plain...)
	}
	for _, c := range g.Clocks {
		all = append(all, c.Steps...)
	}
	return all
}

// Plan returns what the node does. It has no inputs.
func (n *Node) Plan() *plan.Node { return n.plan }

// Lanes returns the number of its distinct uses, if it feeds other blocks.
func (n *Node) Lanes() int { return len(n.lanes) }

// Tracks yields the windows that the node's operator keeps itself.
func (n *Node) Tracks(yield func(window.Spec) bool) {
	if w, ok := n.Scheduler.(*relop.Windows); ok {
		for id := range n.lanes {
			if spec := w.Window(emit.Owner(id)); spec != nil && !yield(*spec) {
				return
			}
		}
	}
}

// Count returns how many keys or rows the node's first operator keeps for an owner.
func (n *Node) Count(owner emit.Owner) int { return n.ops[0].Count(owner) }

// Keeps reports whether an unbounded window that feeds the node is held for it: see [Graph.KeepsRelations].
func (n *Node) Keeps() bool { return n.keepsRows() }

// TakesBack reports whether any row that the node is given can leave again.
func (n *Node) TakesBack() bool { return n.turnover() != relop.Never }

// Probe returns the conditions on which tuples probe an item, and whether they do.
func (f *Family) Probe(item int) (links []stem.Link, isProbed bool) {
	return f.Items[item].links, f.isProbed(item)
}

// Window returns which of its source's rows the item holds.
func (item *Item) Window() window.Spec { return item.window }

// IsOuter reports whether the item is that of a LEFT JOIN.
func (item *Item) IsOuter() bool { return item.outer }

// Columns returns those of a declared source. In its SteM, a row's position follows them.
func (s *Source) Columns() []column.Field { return s.columns }
