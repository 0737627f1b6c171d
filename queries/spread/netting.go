package spread

import "github.com/eddyq/eddyq/queries/plan"

// everyItem reports whether a test holds for all the items under a node, as far down as descend allows.
func everyItem(n *plan.Node, descend func(*plan.Item, *plan.Node) bool, test func(*plan.Item) bool) bool {
	seen := map[*plan.Node]bool{}
	var holds func(n *plan.Node) bool
	holds = func(n *plan.Node) bool {
		if seen[n] {
			return true
		}
		seen[n] = true
		for _, b := range n.Inputs {
			for i := range b.Items {
				it := &b.Items[i]
				if inner, isNode := it.Source.(*plan.Node); !test(it) || isNode && descend(it, inner) && !holds(inner) {
					return false
				}
			}
		}
		return true
	}
	return holds(n)
}

// onlyGrows reports whether no row ever leaves the blocks of a node.
func onlyGrows(n *plan.Node) bool {
	return everyItem(n, func(_ *plan.Item, inner *plan.Node) bool { return !inner.IsStream() }, func(it *plan.Item) bool {
		if w := &it.Window; it.Source.IsStream() {
			return w.Rows == nil && w.Range == nil && w.Reach == nil
		}
		inner, isNode := it.Source.(*plan.Node)
		return isNode && inner.Alert == nil && !inner.Once &&
			(inner.Operator == plan.Changes || inner.Operator == plan.Group && len(inner.Aggregates) == 0)
	})
}

// changesApart reports whether the blocks of a node change on one partition at a time. They do if they read only keyed
// streams that are stamped on arrival, where each row has an instant to itself, and no window moves in steps.
func (a *analysis) changesApart(n *plan.Node) bool {
	return everyItem(n, func(*plan.Item, *plan.Node) bool { return true }, func(it *plan.Item) bool {
		switch source := it.Source.(type) {
		case *plan.Stream:
			return source.Time == plan.NoTime && len(a.layout(source).Key) > 0 && it.Window.Slide == nil
		case *plan.Node:
			return it.Window.Slide == nil && !source.Always
		}
		return false
	})
}
