package compile

import (
	"iter"
	"maps"

	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/stem"
)

// A Kept is a materialized window.
type Kept struct {
	Reader *stem.Reader
	Clock  *Clock
	Floor  int64
	family *Family
	born   *birth
}

// AddWindow keeps a materialized window whole from now on.
func (g *Graph) AddWindow(m *plan.Materialized) {
	s := g.declared[m.Stream]
	g.conceive(g.past.window(m.Name))
	k := &Kept{Clock: g.clock([]*Source{s}), Floor: g.position(s)}
	k.born = g.bear()
	g.materialized[m] = k
	// A family with no members moves the window along with the clock, and a reader that could probe holds its rows.
	block := &plan.Block{Items: []plan.Item{{Source: m.Stream, Window: m.Window, Of: m}}}
	k.family = (&wiring{graph: g}).wire(&plan.Node{Operator: plan.Changes}, block, k.Clock, true).family
	k.family.users++
	k.Reader = s.SteM.Open(k.family.Items[0].window, &k.Clock.At, true)
}

// Window returns a materialized window, or nil.
func (g *Graph) Window(m *plan.Materialized) *Kept { return g.materialized[m] }

// Windows yields the materialized windows, in no order.
func (g *Graph) Windows() iter.Seq[*plan.Materialized] { return maps.Keys(g.materialized) }

// RemoveWindow stops keeping a materialized window, and reports whether there was one.
func (g *Graph) RemoveWindow(m *plan.Materialized) bool {
	k := g.materialized[m]
	if k != nil {
		k.Reader.Close()
		k.family.users--
		g.unswept = true
		delete(g.materialized, m)
	}
	return k != nil
}
