package queries

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

// window checks the window of an item, and sets it.
func (c *checker) window(it *item) {
	w := it.syntax.Window
	switch {
	case it.source != nil && !it.source.IsStream():
		c.fail(w.Span, quote(it.syntax.Name.Text)+" is a table, so it cannot have the window "+c.text(w.Span),
			"remove the window; a table is always seen as it stands")
		return
	case w.Delay != nil, w.Slide != nil, w.On != nil, w.Preceding.Written():
		c.unsupported(w.Span, otherWindows)
		return
	case w.Now:
		it.window.Range = plan.NewConst(column.IntervalValue(1))
		return
	}
	b := binder{checker: c, query: &cql.Select{}, from: &from{items: []*item{it}}, frame: c.work.frameOf(it)}
	partition := b.partition(w.Partition)
	if count, ok := w.Range.(*cql.Literal); ok && count.Kind == cql.Number {
		it.window.Rows = b.rangeWithoutUnit(count, w)
	} else {
		it.window.Rows, it.window.Range = b.rowCount(w.Rows), b.duration(w.Range)
	}
	// Only a count of rows is kept per key.
	if it.window.Rows != nil {
		it.window.Partition = partition
	}
	if stream, ok := it.source.(*plan.Stream); ok && stream.Time == plan.NoTime && it.window.Range != nil {
		c.arrivalWindows = append(c.arrivalWindows, ArrivalWindow{Stream: stream, Offset: w.Offset, End: w.End})
	}
}

func (b *binder) partition(keys []*cql.Ref) []int {
	var columns []int
	for _, key := range keys {
		if f, ok := b.resolve(key); ok && !slices.Contains(columns, f.index) {
			columns = append(columns, f.index)
		}
	}
	return columns
}

// rangeWithoutUnit reads [RANGE n] as [ROWS n], though its writer may well have meant a time.
func (b *binder) rangeWithoutUnit(count *cql.Literal, w *cql.Window) *plan.Expr {
	n := b.bind(count)
	text := b.text(count.Span)
	switch {
	case !n.valid():
	case w.Rows != nil, n.Type != column.Int:
		b.fail(count.Span, "RANGE "+text+" has no unit", "write RANGE "+text+" SECONDS, or another unit")
	default:
		b.warn(count.Span, "RANGE "+text+" has no unit, so it counts rows",
			"write ROWS "+text+" if that is meant, or add a unit, as in RANGE "+text+" SECONDS")
		return b.length(n)
	}
	return nil
}

func (b *binder) rowCount(e cql.Expr) *plan.Expr {
	if isUnbounded(e) {
		return nil
	}
	n := b.bind(e)
	if _, isParam := e.(*cql.Param); n.valid() && n.Type != column.Int && !isParam {
		b.fail(n.at, "ROWS needs a whole number, not "+b.text(n.at), "write ROWS 100 for a count, or RANGE 5m for a length of time")
		return nil
	}
	return b.length(b.need(n, column.Int, "ROWS"))
}

func (b *binder) duration(e cql.Expr) *plan.Expr {
	if isUnbounded(e) {
		return nil
	}
	return b.length(b.need(b.bind(e), column.Interval, "RANGE"))
}

func isUnbounded(e cql.Expr) bool {
	_, unbounded := e.(*cql.Unbounded)
	return unbounded || e == nil
}

func (b *binder) length(n operand) *plan.Expr {
	if !n.valid() {
		return nil
	}
	b.require(windowLength, n)
	if n.Op == plan.Const && n.Value.Int() == 0 {
		b.warn(n.at, "a window of length "+b.text(n.at)+" is always empty", "[NOW] holds the rows of the current instant")
	}
	return n.Expr
}
