package queries

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

// An instantUse is a call that needs an instant. A driving row or an RSTREAM around it gives it one.
type instantUse struct {
	at      cql.Span
	isBound bool // window_start() or window_end(), rather than now()
}

func (b *binder) useInstant(use instantUse) operand {
	// One use is enough to plan by, and more would not be reported.
	if uses := &b.sel.uses; len(uses.instants) <= mostErrors {
		uses.instants = append(uses.instants, use)
	}
	return apply(plan.Now, column.Timestamp)
}

// windowBound binds window_start() or window_end(). RSTREAM runs at a boundary, so the end is the instant.
// The start is that of the longest SLIDE window, and an UNBOUNDED one has none.
func (b *binder) windowBound(e *cql.Call, name string) operand {
	if len(e.Args) > 0 || e.Star || e.Filter != nil {
		return b.fail(e.Span, name+" takes no arguments", "write "+name+"()")
	}
	s := b.sel
	for s.closure != nil && len(s.uses.slides) == 0 {
		s = s.closure.outer.sel
	}
	use := instantUse{e.Span, true}
	if len(s.uses.slides) == 0 {
		if !s.doubtful {
			b.refuseInstants([]instantUse{use})
		}
		return operand{}
	}
	end := b.useInstant(use)
	if name == "window_end" {
		return end
	}
	var lengths []operand
	for _, w := range s.uses.slides {
		if w.Range == nil {
			return constant(column.Null(column.Timestamp))
		}
		lengths = append(lengths, operand{Expr: w.Range})
	}
	if len(lengths) > 1 {
		lengths[0] = apply(plan.Greatest, column.Interval, lengths...)
	}
	return apply(plan.Subtract, column.Timestamp, end, lengths[0])
}

// giveRowInstants settles the uses in a row-by-row query. Its subqueries in expressions see the driving row's instant,
// but a relation in its FROM is the same for every row.
func (c *checker) giveRowInstants(s *selection) {
	c.refuseInstants(slices.DeleteFunc(s.uses.instants, func(use instantUse) bool {
		return !use.isBound && !slices.ContainsFunc(s.items, func(it *item) bool { return slices.Contains(it.instants, use) })
	}))
	s.uses.instants = nil
}

func (c *checker) refuseInstants(uses []instantUse) {
	for _, use := range uses {
		if use.isBound {
			c.fail(use.at, c.text(use.at)+" works only under RSTREAM, with a SLIDE window",
				"write SELECT RSTREAM(…) FROM trades [RANGE 1m SLIDE 1m]; row by row, now() gives the instant")
		} else {
			c.fail(use.at, "now() cannot be used in a relation, or under ISTREAM or DSTREAM",
				"use it row by row or under RSTREAM; to keep recent rows, write a window such as [RANGE 5m]")
		}
	}
}
