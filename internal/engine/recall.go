package engine

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// A recall is how far back a query's state can reach, apart from its own alert, throttle or once,
// and from materialized windows.
type recall struct {
	lasting bool                  // there is no telling
	rows    map[plan.Source]int64 // the longest window of each declared stream that only counts rows
	keyed   bool                  // whether a window keeps rows by their keys or fields, with no limit in time
	span    int64                 // the time that can pass from those to a result

	query *Query
	spans map[*plan.Node]int64
}

func (m *recall) countsRows() bool { return m.keyed || len(m.rows) > 0 }

// recall surveys a query, whose plan is p, with the instances that it has now.
func (q *Query) recall(p *plan.Query) recall {
	m := recall{rows: map[plan.Source]int64{}, query: q, spans: map[*plan.Node]int64{}}
	m.span = m.node(p.Root, true)
	return m
}

func (m *recall) node(n *plan.Node, isRoot bool) int64 {
	span, known := m.spans[n]
	if known {
		return span
	}
	m.lasting = m.lasting || n.Operator == plan.Previous || !isRoot && (n.Alert != nil || n.Throttle != nil || n.Once)
	for _, b := range n.Inputs {
		// Such an item's rows matter only as they enter.
		passes := b.Driven || n.Operator == plan.IStream && len(n.Inputs) == 1 && len(b.Items) == 1
		for i := range b.Items {
			span = max(span, m.item(&b.Items[i], passes && i == 0))
		}
	}
	// At its first instant, a node gives what stands as if it were new.
	m.spans[n] = window.Later(span, 1)
	return m.spans[n]
}

func (m *recall) item(item *plan.Item, passes bool) (span int64) {
	inner, isDerived := item.Source.(*plan.Node)
	if isDerived {
		span = m.node(inner, false)
	}
	switch w := &item.Window; {
	case !item.Source.IsStream() || item.Of != nil:
	case w.Delay != nil:
		m.lasting = m.lasting || !passes
		span = window.Later(span, m.longest(w.Delay))
	case w.Range != nil:
		span = window.Later(window.Later(span, m.longest(w.Range)), m.longest(w.Slide))
	case w.Rows == nil && w.Reach == nil:
		m.lasting = m.lasting || !passes || w.Slide != nil
	case isDerived:
		m.lasting = true
	case len(w.Partition) > 0 || w.Reach != nil:
		m.keyed = true
	default:
		m.rows[item.Source] = max(m.rows[item.Source], m.longest(w.Rows))
	}
	return span
}

// longest returns a bound on a window's limit, over all the instances.
func (m *recall) longest(limit *plan.Expr) (longest int64) {
	if limit == nil {
		return 0
	}
	switch limit = expr.Fold(limit); {
	case limit.Op == plan.Const:
		return max(limit.Value.Int(), 0)
	case limit.Op != plan.Param || limit.Type == column.Double:
		m.lasting = true
		return 0
	}
	for _, g := range m.query.instances.groups {
		for _, word := range g.values.Columns[limit.Index].Words {
			longest = max(longest, int64(word))
		}
	}
	return longest
}

// NeedsWarmth reports whether rows from before its start could change a query's results. Tables, materialized windows
// and named relations are seen as they stand anyway. One that resumes from a [Bookmark] has the rows that drive it.
func NeedsWarmth(p *plan.Query, resumes bool) bool {
	seen := map[*plan.Node]bool{}
	var needs func(n *plan.Node) bool
	needs = func(n *plan.Node) bool {
		if seen[n] || n != p.Root && n.Name != "" {
			return false
		}
		seen[n] = true
		if n.Operator == plan.Previous || n.Operator == plan.IStream || n.Alert != nil || n.Throttle != nil {
			return true
		}
		return slices.ContainsFunc(n.Inputs, func(b *plan.Block) bool {
			for i, item := range b.Items {
				inner, isDerived := item.Source.(*plan.Node)
				holds := item.Source.IsStream() && item.Of == nil && (i > 0 || !b.Driven || item.Window.Delay != nil || isDerived && inner.Name != "" || !isDerived && !resumes)
				if holds || isDerived && needs(inner) {
					return true
				}
			}
			return false
		})
	}
	return !p.Plain && needs(p.Root)
}
