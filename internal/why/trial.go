package why

import (
	"cmp"
	"math"
	"slices"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/compile"
	"github.com/eddyq/eddyq/internal/emit"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/queries"
	"github.com/eddyq/eddyq/queries/plan"
	"github.com/eddyq/eddyq/window"
)

// A trial works out what one instance does from its clock up to an instant, and leaves the engine as it is.
type trial struct {
	*instance
	at      int64
	root    *part
	parts   []*part                         // in the same order in every trial of an instance
	coming  map[*compile.Source]*window.Log // by stream: the rows that its SteM is still to get
	extra   []arrival
	left    int    // units of work
	doubt   string // why the outcome is not known, once it is not
	scratch expr.Scratch
	work    emit.Workspace
}

// An arrival is a row that the engine does not have.
type arrival struct {
	stream  *plan.Stream
	row     []column.Value
	instant int64
}

// Work is counted, not timed, so that an answer does not depend on the load. A unit is a few nanoseconds.
const (
	costOfTest   = 1   // of one term on one row
	costOfCopy   = 6   // of a row
	costOfFiling = 20  // of a row in an operator or a window
	costOfLookup = 600 // before it looks at any row
	costOfPart   = 20  // of an expression that is rewritten
	costOfPage   = 100 // for each row of a DISK window
)

const tooMuch = "working it out would take more rows than one answer may read"

// A part is a node of the plan.
type part struct {
	*plan.Node
	use    *compile.Use
	number int
	blocks []*block
	clock  int64 // the last instant that the engine has evaluated
	first  int64 // before which it is empty
	from   int64 // its output is wanted after this instant

	input, raw, output *emit.Buffer // over (from, at]: before its operator, before its last stages, and after
	deltas             map[int64]*emit.Buffer
}

// A block has the instance's constants in place of parameters, and its positions as columns.
type block struct {
	driven   bool
	items    []*item
	where    []*plan.Expr
	selected []*plan.Expr
	cause    *plan.Expr
}

func newTrial(in *instance, at int64, extra []arrival) *trial {
	t := &trial{instance: in, at: at, extra: extra, left: in.budget, coming: map[*compile.Source]*window.Log{}}
	t.root = t.part(in.use)
	t.want(t.root, at-1)
	return t
}

// spend reports whether some more work may be done. Once it may not, every search finds nothing.
func (t *trial) spend(units int) bool {
	if t.left -= units; t.left < 0 {
		t.doubt = cmp.Or(t.doubt, tooMuch)
	}
	return t.doubt == ""
}

func (t *trial) part(u *compile.Use) *part {
	if i := slices.IndexFunc(t.parts, func(p *part) bool { return p.use == u }); i >= 0 {
		return t.parts[i]
	}
	p := &part{Node: u.Plan, use: u, number: len(t.parts), first: math.MinInt64, from: window.Never, deltas: map[int64]*emit.Buffer{}}
	t.parts = append(t.parts, p)
	switch c := u.Clock; {
	case c == nil:
		p.clock = t.at - 1
	case !c.Started:
		p.clock, p.first = c.At, t.firstInstant(c)
	case u.IsNew:
		p.clock, p.first = c.At, c.At+1
	default:
		p.clock = c.At
	}
	for i := range p.Inputs {
		p.blocks = append(p.blocks, t.block(p, i))
	}
	return p
}

func (t *trial) firstInstant(c *compile.Clock) int64 {
	first := int64(window.Never)
	for _, s := range c.Streams {
		if first = min(first, t.Engine.FirstInstant(s)); len(t.rowsToCome(s).Instants) > 0 {
			first = min(first, t.rowsToCome(s).Instants[0])
		}
	}
	return first
}

func (t *trial) block(p *part, input int) *block {
	written := p.Inputs[input]
	b := &block{driven: written.Driven}
	for i := range written.Items {
		b.items = append(b.items, t.item(p, &written.Items[i], p.use.Reads[input][i]))
	}
	b.where, b.cause = t.terms(b, written.Where), t.lower(b, written.Cause)
	for i, it := range b.items {
		it.on = t.terms(b, written.Items[i].On)
	}
	for c, e := range written.Select {
		if it := b.items[0]; it.Track != nil {
			b.selected = append(b.selected, plan.NewColumn(0, c, e.Type).Marked(e.Mark))
		} else {
			b.selected = append(b.selected, t.lower(b, e))
		}
	}
	if it := b.items[0]; it.Track != nil {
		it.feed = append(slices.Clone(written.Select), &plan.Expr{Op: plan.Position, Type: column.Int})
	}
	if floor := p.use.Origins[input]; floor > 0 {
		b.where = append(b.where, test(plan.GreaterEqual, t.lower(b, written.Origin), plan.NewConst(column.IntValue(floor))))
	}
	t.nameColumns(b)
	return b
}

// terms returns the terms of a condition. Those that were written as one, such as a BETWEEN, stay one.
func (t *trial) terms(b *block, condition *plan.Expr) (terms []*plan.Expr) {
	for _, term := range condition.Conjuncts(nil) {
		term = t.lower(b, term)
		if last := len(terms) - 1; last >= 0 && term.Mark != 0 && terms[last].Mark == term.Mark {
			terms[last] = test(plan.And, terms[last], term).Marked(term.Mark)
		} else {
			terms = append(terms, term)
		}
	}
	return terms
}

func (t *trial) lower(b *block, e *plan.Expr) *plan.Expr {
	if e == nil {
		return nil
	}
	return e.Rewrite(func(e *plan.Expr) *plan.Expr {
		switch e.Op {
		case plan.Param:
			mark := t.Notes.Add(queries.Note{Text: ":" + t.plan.Params[e.Index].Name, IsValue: true})
			if !t.Notes.Of(e.Mark).IsValue {
				mark = cmp.Or(e.Mark, mark)
			}
			return &plan.Expr{Op: plan.Const, Type: e.Type, Value: t.params[e.Index], Mark: mark}
		case plan.Position:
			return plan.NewColumn(e.Item, b.items[e.Item].positionColumn(), column.Int)
		}
		return nil
	})
}

// want notes that a part's output is needed after an instant. What remembers its input needs all since its clock.
func (t *trial) want(p *part, after int64) {
	if after = max(after, p.clock); p.isHeld() || p.Operator == plan.Previous {
		after = p.clock
	}
	if after >= p.from {
		return
	}
	p.from = after
	for _, b := range p.blocks {
		for i, it := range b.items {
			if it.inner != nil && b.driven && i == 0 && it.Window.Delay == 0 {
				t.want(it.inner, after)
			} else if it.inner != nil {
				t.want(it.inner, it.inner.clock)
			}
		}
	}
}

// isHeld reports whether p ends in an alert, a throttle or a once.
func (p *part) isHeld() bool { return p.Alert != nil || p.Throttle != nil || p.Once }

// results returns the instance's results at the trial's instant.
func (t *trial) results() *emit.Buffer { return only(t.output(t.root), t.at) }

func test(op plan.Op, args ...*plan.Expr) *plan.Expr { return plan.NewCall(op, column.Bool, args...) }
