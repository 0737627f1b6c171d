package queries

import (
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/plan"
)

// window checks the window of an item, and sets it.
func (c *checker) window(it *item, w *cql.Window) {
	if it.known && c.refuseWindow(it, w) {
		return
	}
	own := *it
	own.owner = &selection{syntax: &cql.Select{}, items: []*item{&own}}
	b := binder{checker: c, sel: own.owner, frame: c.work.frameOf(&own)}
	it.windowed, it.partition = w.Delay == nil, b.partition(w.Partition)
	number, isLiteral := w.Range.(*cql.Literal)
	switch {
	case w.Rows != nil && (w.Slide != nil || w.On != nil || w.Preceding.Written()):
		c.fail(w.Span, c.text(w.Span)+" mixes ROWS with SLIDE, PRECEDING or ON", "those go with RANGE alone; remove ROWS")
	case w.Now:
		it.Window.Range = plan.NewConst(column.IntervalValue(1))
		return
	case w.Delay != nil:
		it.Window.Delay, it.periodic = b.span(w.Delay, "DELAY", delayLength), false
	case w.On != nil:
		b.fieldWindow(it, w)
	case w.Slide != nil:
		it.Window = plan.Window{Range: b.duration(w.Range), Slide: b.span(w.Slide, "SLIDE", periodLength), Periodic: it.periodic}
	case isLiteral && number.Kind == cql.Number && !w.Preceding.Written():
		it.Window.Rows = b.rangeWithoutUnit(number, w)
	default:
		it.Window.Rows, it.Window.Range = b.rowCount(w.Rows), b.duration(w.Range)
	}
	// Time passes alike for every key.
	if it.Window.Rows != nil || it.Window.Reach != nil {
		it.Window.Partition = it.partition
	}
	if it.Window.Range != nil || it.Window.Slide != nil || it.Window.Delay != nil {
		c.measuresTime(it, w.Span)
	}
}

// refuseWindow reports an item that can have no window.
func (c *checker) refuseWindow(it *item, w *cql.Window) bool {
	what, hint := "a relation", "remove the window, or put it on a stream of the relation's new rows: ISTREAM(…)"
	switch _, isTable := it.Source.(*plan.Table); {
	case it.Of != nil:
		what, hint = "a window already", "remove this one, or put it on the stream "+spell(it.Of.Stream.Name)
	case it.stream:
		return false
	case isTable:
		what, hint = "a table", "remove the window; a table is always seen as it stands"
	}
	c.fail(w.Span, c.describe(it)+" is "+what+", so it cannot have the window "+c.text(w.Span), hint)
	return true
}

// describe names what an item reads, for a message.
func (c *checker) describe(it *item) string {
	if it.syntax.Name.Written() {
		return quote(it.syntax.Name.Text)
	}
	if it.name != "" {
		return "the subquery " + quote(it.name)
	}
	return "the subquery"
}

// measuresTime notes a length of time over an item, which has little meaning if a file's rows are stamped on arrival.
func (c *checker) measuresTime(it *item, at cql.Span) {
	if it.arrival != nil {
		c.arrivalWindows = append(c.arrivalWindows, ArrivalWindow{Stream: it.arrival, Offset: at.Offset, End: at.End})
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

// fieldWindow binds RANGE r ON f. On a time, r is a length of time or a number of seconds.
func (b *binder) fieldWindow(it *item, w *cql.Window) {
	f, found := b.resolve(w.On)
	if !found {
		return
	}
	t := f.column().Type
	switch {
	case !t.IsNumber() && !isTime(t):
		b.mismatch(operand{b.work.column(f), w.On.Span}, "a number or a time", "ON", "choose a column that grows, or write a window with ROWS")
		return
	case isUnbounded(w.Range):
		b.fail(w.Range.Place(), "a RANGE with ON cannot be UNBOUNDED", "give it a length, or remove ON")
		return
	}
	reach := b.bind(w.Range)
	if isTime(t) && reach.valid() && (reach.Op == plan.Param || !reach.Type.IsNumber()) {
		if reach = b.need(reach, column.Interval, "RANGE"); reach.valid() {
			reach = castTo(reach, column.Double)
		}
	}
	it.Window.Reach, it.Window.Field = b.length(b.need(reach, column.Double, "RANGE … ON "+b.text(w.On.Span))), f.index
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
	if n.Op == plan.Cast && n.Args[0].Op == plan.Const {
		n.Expr = plan.NewConst(valueOf(n.Expr))
	}
	if n.Op == plan.Const && n.Value.Int() == 0 {
		b.warn(n.at, "a window of length "+b.text(n.at)+" is always empty", "[NOW] holds the rows of the current instant")
	}
	return n.Expr
}

// span binds a length of time that is not a window's own.
func (b *binder) span(e cql.Expr, user string, must *constraint) *plan.Expr {
	length := b.need(b.bind(e), column.Interval, user)
	b.require(must, length)
	return length.Expr
}
