package compile

import (
	"slices"

	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/window"
)

// Rearm lets an owner have another result from a node that passes only the first.
func (n *Node) Rearm(owner emit.Owner) { n.ops[len(n.ops)-1].Close(owner) }

// Adopt gives a query's owners in a root what their counterparts' alert or throttle remembers in another graph's root.
func (n *Node) Adopt(from *Node, counterpart func(emit.Owner) (emit.Owner, bool)) {
	switch {
	case n.plan.Alert != nil:
		n.Alert().Adopt(from.Alert(), counterpart)
	case n.plan.Throttle != nil:
		n.ops[0].(*emit.Throttle).Adopt(from.ops[0].(*emit.Throttle), counterpart)
	}
}

// ForgetThrottle makes a root forget what its throttle, if it has one, has passed for an owner.
func (n *Node) ForgetThrottle(owner emit.Owner) {
	if n.plan.Throttle != nil {
		n.ops[0].Close(owner)
	}
}

// KeepsKeysBelow reports whether a window of a query that keeps rows by their keys or fields holds one
// from below the floor of its declared stream.
func (q *Query) KeepsKeysBelow(floors map[*Source]int64, scratch *window.Events) bool {
	seen := map[*Node]bool{}
	var keeps func(n *Node) bool
	keeps = func(n *Node) bool {
		if seen[n] {
			return false
		}
		seen[n] = true
		for _, f := range n.inputs {
			for _, item := range f.Items {
				if s := item.Source; s.Stream != nil && item.Disk == nil && !item.window.InOrder() {
					window.Held(item.Reader, n.Clock.At, scratch)
					if len(scratch.Rows) > 0 && s.SteM.Rows().Columns[s.positionColumn()].Int(int(scratch.Rows[0])) < floors[s] {
						return true
					}
				} else if s.Node != nil && keeps(s.Node) {
					return true
				}
			}
		}
		return false
	}
	return slices.ContainsFunc(q.Roots(), keeps)
}
