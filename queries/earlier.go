package queries

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/logical"
	"github.com/eddyq/eddyq/queries/plan"
)

// previous binds previous(x BY keys WITHIN length), all of which must read one stream.
func (b *binder) previous(e *cql.Previous) operand {
	inner := *b
	inner.clause = "previous"
	args := append([]operand{b.orStringUnlessOpen(inner.bind(e.X))}, inner.bindAll(e.By)...)
	for i, key := range args[1:] {
		args[1+i] = b.comparable(orString(key), "BY")
	}
	within := plan.NewConst(column.Null(column.Interval))
	if e.Within != nil {
		within = b.span(e.Within, "WITHIN", delayLength)
	}
	all := apply(plan.And, column.Bool, args...)
	if !all.valid() || within == nil || b.sel.doubtful || !b.nest(e.Span) {
		return operand{}
	}
	it := b.sel.onlyItem(all.Items())
	switch {
	case it == nil || logical.ReachesOut(all.Expr):
		return b.fail(e.Span, b.text(e.Span)+" must read the columns of one stream in this FROM, and nothing else", "move the rest outside it")
	case !it.stream:
		return b.fail(e.Span, "previous needs a stream, but the rows of "+b.describe(it)+" have no order", "use it on a stream, or on ISTREAM(…)")
	case e.Within != nil:
		b.measuresTime(it, e.Within.Place())
	}
	return operand{Expr: logical.NewPrevious(it.slot, within, all.Args[0], all.Args[1:])}
}

// onlyItem returns the item whose bit is set, or nil if there are several. With none it is the only item, or the driver.
func (s *selection) onlyItem(items uint16) *item {
	for _, it := range s.items {
		if items == 1<<it.slot || items == 0 && (it == s.driver || len(s.items) == 1) {
			return it
		}
	}
	return nil
}

// preceding returns the condition that PRECEDING puts on an item's rows, if it has that word.
// The driving stream is in the same FROM, or in that of a query around this one.
func (b *binder) preceding(it *item) []*plan.Expr {
	if it.syntax.Window == nil || !it.syntax.Window.Preceding.Written() || !it.known {
		return nil
	}
	at, s := it.syntax.Window.Preceding, b.sel
	for s.closure != nil && s.driver == nil {
		s = s.closure.outer.sel
	}
	const hint = "read the stream once with no window, as in FROM trades t, trades [RANGE 5m PRECEDING] w"
	switch {
	case s.doubtful:
		return nil
	case s.driver == nil:
		b.fail(at, "PRECEDING works only in a row-by-row query", hint)
		return nil
	case s.driver.Source != it.Source || s.driver.Query != it.Query:
		b.fail(at, "PRECEDING works only over the driving stream, which is "+b.describe(s.driver), "remove it; rows of different streams have no order within an instant")
		return nil
	}
	s.rowWords = append(s.rowWords, rowWord{at, hint})
	position, driving := logical.NewPosition(it.slot), b.read(s.driver, logical.NewPosition(s.driver.slot), at)
	if s.driver.Window.Delay != nil {
		return []*plan.Expr{plan.NewCall(plan.Less, column.Bool, position, driving)}
	}
	return []*plan.Expr{logical.NewBefore(position, driving)}
}
