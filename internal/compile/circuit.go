package compile

import (
	"cmp"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/predindex"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// A circuit is a plan's node, matched with the shared structure that runs it. Instances are added through it.
type circuit struct {
	node   *Node
	clock  *Clock
	wires  []wire // one for each input
	track  *track
	slides []int64 // of the windows below it, in order
	stands bool    // whether nothing in it starts afresh for each instance
	common bool    // whether it is the same for all the instances that share it: no predicate or value has a parameter
}

// A wire is one block of a circuit.
type wire struct {
	family    *Family
	condition predindex.Condition
	selected  []*plan.Expr
	cause     *plan.Expr
	inner     []*circuit // by item; nil for a declared source
	floors    []int64    // by item

	origin      *plan.Expr // see plan.Block.Origin
	originOf    *Source
	hasOwnStart bool // it is driven by boundaries, and its first instant is that of its instance
}

// A wiring makes the circuits of one plan, for one set of window lengths.
type wiring struct {
	graph   *Graph
	params  []column.Value
	plain   bool
	made    map[wired]*circuit
	inner   []*circuit // the same, in order
	surveys map[*plan.Node]survey

	named    string                  // the query whose inlined plan is being wired
	began    map[int]int64           // an ordinary query's floors, by source
	standing map[windowKey]*standing // a template's; nil for any other query
	windows  []windowKey             // those of them that the circuits use
}

type wired struct {
	node  *plan.Node
	clock *Clock
}

// circuit wires a node. A query has one clock, which gives all its parts their first instant and says when a table's
// change takes effect. So only a named query that reads a stream does not run on the clock of its reader.
func (w *wiring) circuit(p *plan.Node, reader *Clock) *circuit {
	g, clock, isRoot := w.graph, reader, reader == nil
	var below survey
	if !w.plain {
		if below = w.survey(p); isRoot || p.Name != "" && len(below.streams) > 0 {
			clock = g.clock(below.streams)
		}
	}
	if c := w.made[wired{p, clock}]; c != nil {
		return c
	}
	if outer := w.named; p.Name != "" && !isRoot {
		w.named = p.Name
		defer func() { w.named = outer }()
	}
	c, blocks := &circuit{clock: clock, stands: true, common: !isRoot && !below.hasParams}, p.Inputs
	b := blueprint{Node: p, isRoot: isRoot}
	if t, feed := w.track(p); t != nil {
		c.track, blocks, b.feed = t, []*plan.Block{feed}, feed.Select
		c.addSlides(t.window.Slide)
	}
	for _, slide := range p.Periods {
		c.addSlides(limit(slide, w.params))
	}
	families := make([]*Family, len(blocks))
	for i, block := range blocks {
		c.wires = append(c.wires, w.wire(p, block, clock, c.common))
		families[i] = c.wires[i].family
		c.stands = c.stands && families[i].Mode <= Changes && !slices.Contains(c.wires[i].floors, floorNow)
		for item, inner := range c.wires[i].inner {
			if c.addSlides(families[i].Items[item].window.Slide); inner != nil {
				c.addSlides(inner.slides...)
				c.stands = c.stands && inner.stands
			}
		}
	}
	if b.input = blocks[0].Types(); isRoot {
		b.slides = c.slides
	}
	for _, slide := range p.Slides {
		b.slides = append(b.slides, cmp.Or(limit(slide, w.params), window.Never))
	}
	if c.node = g.node(&b, clock, families); c.track != nil {
		g.feed(c)
	}
	if !isRoot {
		if w.made == nil {
			w.made = map[wired]*circuit{}
		}
		w.made[wired{p, clock}], w.inner = c, append(w.inner, c)
	}
	return c
}

func (c *circuit) addSlides(slides ...int64) {
	for _, slide := range slides {
		if at, known := slices.BinarySearch(c.slides, slide); slide > 0 && !known {
			c.slides = slices.Insert(c.slides, at, slide)
		}
	}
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

// wire wires one of a node's blocks.
func (w *wiring) wire(p *plan.Node, b *plan.Block, clock *Clock, common bool) wire {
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
		if items[i] = (Item{Source: source, window: source.windowSpec(&item.Window, w.params), outer: item.Outer}); item.Of != nil {
			items[i].read(item.Of, g.materialized[item.Of])
		}
		result.floors[i] = w.floorOf(p, b, i, &items[i], common)
		if items[i].window.OnField {
			items[i].window.Floor = g.resolve(source, result.floors[i])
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
	result.cause = lower(b.Cause, items)
	if b.Origin != nil {
		result.origin, result.originOf = lower(b.Origin, items), w.source(b.OriginOf, clock)
	}
	if first := result.inner[0]; first != nil && first.node.plan.Operator == plan.Boundaries {
		result.hasOwnStart = w.named == "" && (w.standing == nil || !common)
	}
	mode := w.mode(p, b)
	result.family = g.family(clock, mode, items, narrowProbes(result.condition.Where, mode, items, joins))
	return result
}

// source returns the source that a plan's stands for, which has been wired already if it is a node.
func (w *wiring) source(s plan.Source, clock *Clock) *Source {
	if node, ok := s.(*plan.Node); ok {
		return w.circuit(node, clock).node.Output
	}
	return w.graph.declared[s]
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
