package compile

import (
	"encoding/binary"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/relop"
	"github.com/eddyq/eddyq/queries/plan"
)

// A blueprint is all that tells one node from another, apart from the families that feed it.
type blueprint struct {
	*plan.Node
	input  []column.Type
	isRoot bool
	// slides are those of Boundaries. For a root they are those of every window below it, which set its horizon.
	slides []int64
	feed   []*plan.Expr // what the one block of a relop.Windows selects
}

func (b *blueprint) appendKey(key []byte) []byte {
	numbers := func(list ...int) {
		key = binary.AppendUvarint(key, uint64(len(list)))
		for _, n := range list {
			key = binary.AppendVarint(key, int64(n))
		}
	}
	flag := func(set bool) int { return int(column.BoolWord(set)) }
	numbers(int(b.Operator), b.Keys, flag(b.isRoot), flag(b.Always), flag(b.PerRow), flag(b.Once), flag(slices.ContainsFunc(b.Inputs, hasCause)),
		len(b.input), len(b.Columns), len(b.Aggregates), len(b.Order), len(b.slides), len(b.feed))
	for _, types := range [][]column.Type{b.input, b.Columns} {
		for _, t := range types {
			key = append(key, byte(t))
		}
	}
	for _, a := range b.Aggregates {
		numbers(int(a.Function), a.Arg, a.Extra, flag(a.Distinct))
	}
	for _, s := range b.Order {
		numbers(flag(s.Descending), flag(s.NullsFirst))
	}
	for _, slide := range b.slides {
		key = binary.AppendVarint(key, slide)
	}
	for _, e := range b.feed {
		key = e.AppendKey(key)
	}
	for _, hold := range []*plan.Hold{b.Alert, b.Throttle} {
		if numbers(flag(hold != nil)); hold != nil {
			numbers(hold.By...)
		}
	}
	return key
}

func hasCause(b *plan.Block) bool { return b.Cause != nil }

// operators returns the stateful operators of a node, in the order in which they run.
func (n *Node) operators(b *blueprint) (all []emit.Operator) {
	switch rows := n.Buffer.Rows; {
	case b.feed != nil:
		all = append(all, relop.NewWindows(n.plan, b.input))
	case b.Operator == plan.Group:
		all = append(all, relop.NewGroup(n.plan, rows, n.turnover()))
	case b.Operator == plan.Top:
		all = append(all, relop.NewTop(n.plan, b.input, n.turnover()))
	case b.Operator == plan.Previous:
		all = append(all, relop.NewPrevious(n.plan, b.input))
	case b.Operator == plan.Preceding:
		all = append(all, relop.NewPreceding(n.plan, rows))
	case b.Operator == plan.Boundaries:
		all = append(all, relop.NewBoundaries(b.slides))
	case b.Alert != nil:
		all = append(all, emit.NewAlert(b.input, b.Alert.By))
	case b.Throttle != nil:
		all = append(all, emit.NewThrottle(b.input, b.Throttle.By))
	}
	if b.Once {
		all = append(all, emit.NewOnce())
	}
	return all
}

// turnover says whether any row that the node is given can be taken back.
func (n *Node) turnover() relop.Turnover {
	for _, f := range n.inputs {
		for _, item := range f.Items {
			if f.Mode > Driven && item.window.Bounded() {
				return relop.AnyOrder
			}
		}
	}
	return relop.Never
}

// Run applies the node's operators to what its blocks have given in a span, and returns the output.
// Its rows may have more columns than the node. The caller must call Reset when it has used them.
func (n *Node) Run(span emit.Span) *emit.Buffer {
	switch w := span.Work; n.plan.Operator {
	case plan.Rows:
		w.OrderDriven(&n.Buffer, n.driven)
	case plan.Changes:
		w.Net(&n.Buffer, emit.Both)
	case plan.IStream:
		w.Net(&n.Buffer, emit.Insertions)
	case plan.DStream:
		w.Net(&n.Buffer, emit.Deletions)
	case plan.Ticks:
		w.Ticks(&n.Buffer)
	default:
	}
	n.out = &n.Buffer
	for _, op := range n.ops {
		n.out = op.Run(n.out, span)
	}
	return n.out
}

// Reset empties the node's buffers.
func (n *Node) Reset() {
	if n.Buffer.Reset(); n.out != nil {
		n.out.Reset()
	}
	n.censusAt = n.limit
}

// IsIdle reports whether Run would do nothing.
func (n *Node) IsIdle() bool { return len(n.Buffer.List) == 0 && n.Scheduler == nil }

// Width returns the number of columns in the node's output.
func (n *Node) Width() int { return len(n.plan.Columns) }

// IsOnce reports whether an instance retires after a result from this node.
func (n *Node) IsOnce() bool { return n.plan.Once }

// Boundaries returns the node's operator, if it is that one.
func (n *Node) Boundaries() *relop.Boundaries {
	b, _ := n.Scheduler.(*relop.Boundaries)
	return b
}

// Alert returns the node's operator, if it is that one.
func (n *Node) Alert() *emit.Alert {
	a, _ := n.Scheduler.(*emit.Alert)
	return a
}

// Held returns the rows that the node keeps of its input and its output, their bytes, and how many it has evicted.
func (n *Node) Held() (rows, bytes int, evictions uint64) {
	if n.Output != nil {
		rows, bytes, evictions = n.Output.SteM.Usage()
	}
	if w, ok := n.Scheduler.(*relop.Windows); ok {
		moreRows, moreBytes := w.Held()
		rows, bytes = rows+moreRows, bytes+moreBytes
	}
	return rows, bytes, evictions
}

func (n *Node) close(owner emit.Owner) {
	for _, op := range n.ops {
		op.Close(owner)
	}
}
