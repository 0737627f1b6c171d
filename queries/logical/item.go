package logical

import (
	"slices"

	"github.com/eddyq/eddyq/queries/plan"
)

// item returns the flow of one entry of a FROM.
func (p *Planner) item(s *Select, slot int, sc *scope, later []*plan.Expr) *flow {
	it := s.Items[slot]
	var hidden []*plan.Expr
	if it.Query != nil {
		if it.Source = p.node(it.Query, sc); it.Query.Correlated {
			hidden = sc.hidden
		}
	}
	drives := s.Driven && slot == s.Driver
	leaves, previous := readsOf(slot, later, nil)
	f := flowOver(it.Source, drives)
	f.items[0].Mark = it.Mark
	for i, name := range hidden {
		f.bind(name, plan.NewColumn(0, i, name.Type))
	}
	for _, leaf := range leaves.List {
		value := NewPosition(0)
		if leaf.Op == plan.Column {
			value = plan.NewColumn(0, len(hidden)+leaf.Index, leaf.Type)
		}
		f.bind(leaf, value)
	}
	if len(previous) > 0 {
		f = withPrevious(f, slot, it.Window, previous, later)
		f.driven, f.items[0].Mark = drives, it.Mark
		return f
	}
	f.items[0].Window, f.items[0].Of = it.Window, it.Of
	if !it.Source.IsStream() || drives && it.Window.Delay == nil && !f.has(NewPosition(slot)) {
		f.seeThrough()
	}
	return f
}

// readsOf finds what some expressions read from an item: its columns and Position, and each previous(), inner ones first.
func readsOf(slot int, list []*plan.Expr, leaves *ExprSet) (_ *ExprSet, previous []*plan.Expr) {
	if leaves == nil {
		leaves = &ExprSet{}
	}
	walk(list, func(part *plan.Expr) bool {
		switch {
		case part.Op == opPrevious && part.Args[0].Item == slot:
			_, inner := readsOf(slot, part.Args, leaves)
			previous = append(append(previous, inner...), part)
		case readsItem(part) && part.Op != opPrevious && part.Item == slot:
			leaves.Add(part)
		}
		return !readsItem(part)
	})
	return leaves, previous
}

// seeThrough replaces the one item of f by what that reads, if it only filters one item and picks columns from it.
//
//	FROM (SELECT k, count(*) AS n FROM s GROUP BY k HAVING count(*) > 1) d
//
// reads the Group itself, and tests its count.
func (f *flow) seeThrough() {
	n, isNode := f.items[0].Source.(*plan.Node)
	if !isNode || n.Name != "" || len(n.Inputs) != 1 || n.Operator != plan.Changes && n.Operator != plan.Rows {
		return
	}
	b := n.Inputs[0]
	if len(b.Items) > 1 || b.Cause != nil || slices.ContainsFunc(b.Select, func(e *plan.Expr) bool { return e.Op != plan.Column }) {
		return
	}
	f.items[0], f.terms = b.Items[0], b.Where.Conjuncts(nil)
	for i, value := range f.values {
		if value.Op == plan.Column {
			f.values[i] = b.Select[value.Index]
		}
	}
}

// withPrevious passes a stream through a Previous node for each previous(), and only then through its window.
//
//	SELECT sym FROM trades WHERE price > previous(price BY sym)
//
// is driven by Previous, which gives (sym, price, the previous price) for every trade.
func withPrevious(f *flow, slot int, window plan.Window, previous, later []*plan.Expr) *flow {
	types := f.items[0].Source.Types()
	indexes := slices.Clone(window.Partition)
	if window.Reach != nil {
		indexes = append(indexes, window.Field)
	}
	windowed := make([]*plan.Expr, len(indexes))
	for i, index := range indexes {
		windowed[i] = plan.NewColumn(slot, index, types[index])
		f.bind(windowed[i], plan.NewColumn(0, index, types[index]))
	}
	f.driven, later = true, plus(later, windowed...)
	for _, e := range previous {
		if f.has(e) {
			continue
		}
		args := each(e.Args, f.eval)
		within, value, keys := args[1], args[2], args[3:]
		f.reserve(e)
		var carried ExprSet
		next := &flow{driven: true}
		for _, name := range f.needs(later) {
			next.bind(name, carried.carry(f.eval(name)))
		}
		next.bind(e, plan.NewColumn(0, len(carried.List), e.Type))
		next.items = []plan.Item{{Source: &plan.Node{
			Operator: plan.Previous, Keys: len(keys), Columns: typesOf(plus(carried.List, value)),
			Inputs: []*plan.Block{f.block(append(plus(keys, within, value), carried.List...))},
		}}}
		f = next
	}
	for i, name := range windowed {
		indexes[i] = f.eval(name).Index
	}
	if window.Partition = indexes[:len(window.Partition)]; window.Reach != nil {
		window.Field = indexes[len(indexes)-1]
	}
	f.items[0].Window = window
	return f
}
