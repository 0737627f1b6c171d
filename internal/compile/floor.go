package compile

import (
	"encoding/binary"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// A query starts empty on a shared SteM because it has a floor there: the first position that it sees.
// The floor is tested like any other predicate.

// floorNow is the floor of an item that starts empty for each instance.
const floorNow = -1

// A windowKey names one of a template's standing windows, by its place among them, its source and its limits.
// The source can differ between variants if it is a subquery, and a position in one means nothing in another.
type windowKey string

func newWindowKey(place int, item *Item) windowKey {
	return windowKey(item.window.AppendKey(binary.AppendUvarint(binary.AppendUvarint(nil, uint64(place)), uint64(item.Source.id))))
}

// A standing window keeps its floor for as long as any variant has it.
type standing struct {
	floor int64
	users int
}

// A role is what decides the floor of an item, besides its window.
type role struct {
	of       *plan.Materialized
	isKept   bool // its rows are kept for as long as the query runs, even if its window has no bound
	isCommon bool // it drives an inner block that is the same for all instances
}

// floorOf returns the floor of item i of one of a node's blocks, or 0 if it needs none.
func (w *wiring) floorOf(p *plan.Node, b *plan.Block, i int, item *Item, common bool) int64 {
	// What feeds tracks has no floor. Ticks need one only on a declared stream, whose earlier rows are stored or not
	// as other queries need them.
	isFeed := p.Operator == plan.Group && b.Driven && !p.PerRow
	if !item.Source.isStream() || w.plain || p.Operator == plan.Ticks && item.Source.Stream == nil || isFeed {
		return 0
	}
	drives := b.Driven && i == 0
	isKept := p.Name == "" || len(b.Items) > 1 && !drives || w.graph.keepsRows(p)
	return w.floor(item, role{of: b.Items[i].Of, isKept: isKept, isCommon: common && drives})
}

// floor returns the floor of an item that is a stream.
//
//   - A materialized window is seen as it stands, and so is a named query, where its rows have been kept.
//   - An instance sees its template's bounded windows as they stand, and what drives its common inner blocks, such as
//     that of previous. A window whose length is a parameter stands from the first instance that has that length.
//   - Everything else starts empty.
func (w *wiring) floor(item *Item, r role) int64 {
	switch bounded := item.window.Bounded(); {
	case r.of != nil:
		return w.graph.materialized[r.of].Floor
	case w.named != "" && (bounded || r.isKept):
		return w.graph.floors[w.named][item.Source.id]
	case w.standing == nil || !bounded && !r.isCommon:
		w.noteFloor(item.Source)
		return floorNow
	}
	key := newWindowKey(len(w.windows), item)
	if w.standing[key] == nil {
		w.standing[key] = &standing{floor: item.Source.SteM.Position()}
	}
	w.standing[key].users++
	w.windows = append(w.windows, key)
	return w.standing[key].floor
}

// noteFloor remembers where a query began, for those that come to read it.
func (w *wiring) noteFloor(s *Source) {
	if position := w.graph.position(s); position > 0 {
		if w.began == nil {
			w.began = map[int]int64{}
		}
		w.began[s.id] = position
	}
}

// floor returns an item's floor for an instance that is added now.
func (g *Graph) floor(w *wire, item int) int64 {
	return g.resolve(w.family.Items[item].Source, w.floors[item])
}

// startsAfter returns the condition, if one is needed, that keeps from an instance that is added now what a shared
// node gives for the others alone: the results of rows that are in order already, or a boundary at its first instant.
func (g *Graph) startsAfter(w *wire, clock *Clock) *plan.Expr {
	if w.origin != nil && g.position(w.originOf) > 0 {
		return plan.NewCall(plan.GreaterEqual, column.Bool, w.origin, plan.NewConst(column.IntValue(g.position(w.originOf))))
	}
	if !w.hasOwnStart {
		return nil
	}
	if at := g.instant(clock); at != window.Dawn && w.inner[0].node.Boundaries().Has(at+1) {
		return plan.NewCall(plan.Greater, column.Bool, plan.NewCall(plan.Now, column.Timestamp), plan.NewConst(column.TimestampValue(at+1)))
	}
	return nil
}

func (g *Graph) resolve(s *Source, floor int64) int64 {
	if floor == floorNow {
		return g.position(s)
	}
	return floor
}
