package compile

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/predindex"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// A track is a window that a circuit's operator keeps itself: see relop.Windows.
type track struct {
	source *Source
	window window.Spec
	floor  int64
}

// track returns the window of a node that groups plain columns of a whole stream, and a block that feeds it.
// The operator keeps a copy of the columns, so this is only for select lists of which a stream has few.
func (w *wiring) track(p *plan.Node) (*track, *plan.Block) {
	b := p.Inputs[0]
	if p.Operator != plan.Group || len(p.Inputs) > 1 || b.Driven || len(b.Items) != 1 || b.Where != nil {
		return nil, nil
	}
	item := &b.Items[0]
	s := w.graph.declared[item.Source]
	if s == nil || s.Stream == nil || item.Of != nil || slices.ContainsFunc(b.Select, isComputed) {
		return nil, nil
	}
	t := &track{source: s, window: s.windowSpec(&item.Window, w.params)}
	if !t.window.Bounded() || !t.window.InOrder() {
		return nil, nil
	}
	t.floor = w.floor(&Item{Source: s, window: t.window}, role{})
	position := &plan.Expr{Op: plan.Position, Type: column.Int}
	return t, &plan.Block{Driven: true, Items: []plan.Item{{Source: item.Source}}, Select: append(slices.Clip(b.Select), position)}
}

func isComputed(e *plan.Expr) bool {
	if e.Op == plan.Cast {
		e = e.Args[0]
	}
	return e.Op != plan.Column && e.Op != plan.Position && e.Op != plan.Const
}

// feed gives a node with tracks the one member that serves all its lanes.
func (g *Graph) feed(c *circuit) {
	if c.node.feed == nil {
		slots := make([]predindex.Slot, 1)
		(&binding{graph: g, params: &column.Batch{Len: 1}}).bind(c, 0, nil, slots)
		c.node.feed = &hold{c.wires[0].family.id, slots[0].Member}
	}
}
