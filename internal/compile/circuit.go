package compile

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/predindex"
	"github.com/eddyq/eddyq/queries/plan"
)

// A circuit is a plan's node, matched with the shared structure that runs it. Instances are added through it.
type circuit struct {
	node  *Node
	clock *Clock
	wires []wire // one for each input
}

// A wire is one block of a circuit.
type wire struct {
	family    *Family
	condition predindex.Condition
	selected  []*plan.Expr
	inner     []*circuit // by item; nil for a declared source
	floors    []int64    // by item; floorNow where each instance has its own
}

// floorNow is the floor of an item that starts empty for each instance.
const floorNow = -1

// A wiring makes the circuits of one plan, for one set of window lengths.
type wiring struct {
	graph  *Graph
	params []column.Value
	plain  bool

	standing map[windowKey]*standing // a template's; nil for any other query
	windows  []windowKey             // those of them that the circuits use
}

// circuit wires a node. One that reads no stream runs on the clock of the node that reads it.
func (w *wiring) circuit(p *plan.Node, reader *Clock) *circuit {
	g, clock := w.graph, reader
	if !w.plain {
		if streams := g.streamsOf(p); len(streams) > 0 || reader == nil {
			clock = g.clock(streams)
		}
	}
	c := &circuit{clock: clock, wires: make([]wire, len(p.Inputs))}
	families := make([]*Family, len(p.Inputs))
	for i, b := range p.Inputs {
		c.wires[i] = w.wire(b, clock, w.mode(p, b), p.Operator == plan.Ticks)
		families[i] = c.wires[i].family
	}
	c.node = g.node(p, clock, families, reader == nil)
	return c
}

func (g *Graph) streamsOf(p *plan.Node) []*Source {
	var streams []*Source
	p.Walk(func(b *plan.Block) {
		for _, item := range b.Items {
			if s := g.declared[item.Source]; s != nil && s.Stream != nil && !slices.Contains(streams, s) {
				streams = append(streams, s)
			}
		}
	})
	slices.SortFunc(streams, func(a, b *Source) int { return a.id - b.id })
	return streams
}

func (w *wiring) mode(p *plan.Node, b *plan.Block) Mode {
	switch {
	case w.plain:
		return Plain
	case b.Driven:
		return Driven
	case p.Operator == plan.IStream && len(p.Inputs) == 1:
		return EntriesFirst
	case p.Operator == plan.DStream && len(p.Inputs) == 1:
		return DeparturesFirst
	}
	return Changes
}

// wire wires a block. Ticks have no floors, so that all the queries with the same triggers share them.
func (w *wiring) wire(b *plan.Block, clock *Clock, mode Mode, isTicks bool) wire {
	g, n := w.graph, len(b.Items)
	result := wire{inner: make([]*circuit, n), floors: make([]int64, n)}
	items := make([]Item, n)
	for i := range b.Items {
		item := &b.Items[i]
		source := g.declared[item.Source]
		if node, ok := item.Source.(*plan.Node); ok {
			result.inner[i] = w.circuit(node, clock)
			source = result.inner[i].node.Output
		}
		items[i] = Item{Source: source, window: source.windowSpec(&item.Window, w.params), outer: item.Outer}
		if source.isStream() && !w.plain && !isTicks {
			result.floors[i] = w.floor(&items[i])
		}
	}
	var joins []join
	result.condition.Where, joins = takeJoins(lower(b.Where, items), items, 0, nil)
	for i, item := range b.Items {
		if item.Outer {
			if result.condition.On == nil {
				result.condition.On = make([]*plan.Expr, n)
			}
			result.condition.On[i], joins = takeJoins(lower(item.On, items), items, i, joins)
		}
	}
	result.selected = make([]*plan.Expr, len(b.Select))
	for i, e := range b.Select {
		result.selected[i] = lower(e, items)
	}
	result.family = g.family(clock, mode, items, joins)
	return result
}

// floor returns the first position of a stream that an item sees. An instance sees its template's bounded windows
// as they stand; a window whose length is a parameter stands from the first instance that has that length.
func (w *wiring) floor(item *Item) int64 {
	if w.standing == nil || !item.window.Bounded() {
		return floorNow
	}
	key := windowKey{len(w.windows), string(item.window.AppendKey(nil))}
	if w.standing[key] == nil {
		w.standing[key] = &standing{floor: item.Source.SteM.Position()}
	}
	w.standing[key].users++
	w.windows = append(w.windows, key)
	return w.standing[key].floor
}

// lower folds an expression's constants, and makes its positions the columns that they are.
func lower(e *plan.Expr, items []Item) *plan.Expr {
	if e == nil {
		return nil
	}
	return expr.Fold(e).Rewrite(func(part *plan.Expr) *plan.Expr {
		if part.Op != plan.Position {
			return nil
		}
		return plan.NewColumn(part.Item, items[part.Item].Source.positionColumn(), column.Int)
	})
}

// floor returns an item's floor for an instance that is added now.
func (w *wire) floor(item int) int64 {
	if w.floors[item] == floorNow {
		return w.family.Items[item].Source.SteM.Position()
	}
	return w.floors[item]
}
