package predindex

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

var (
	intArray = column.ArrayOf(column.Int)
	types    = []column.Type{column.Int, column.Int, column.Double, column.String, column.String, column.Bool, column.Timestamp, intArray}

	// The values at which keys wrap around, ints and doubles part ways, and a string's head runs out.
	edgeInts = []int64{
		math.MinInt64, math.MinInt64 + 1, -1<<53 - 1, -1 << 53, 1 << 53, 1<<53 + 1, math.MaxInt64 - 1024, math.MaxInt64 - 1, math.MaxInt64,
	}
	edgeDoubles = []float64{
		-math.MaxFloat64, -1<<63 - 2048, -1 << 63, -1<<53 - 2, -1 << 53, -math.SmallestNonzeroFloat64,
		math.SmallestNonzeroFloat64, 1 << 53, 1<<53 + 2, 1<<63 - 1024, 1 << 63, math.MaxFloat64,
	}
	stringHeads = []string{"", "", "", "abababa", "abababab", "\x00\x00\x00\x00\x00\x00\x00", "\U0010ffff\U0010ffff"}
	stringParts = []string{"a", "a", "b", "b", "\x00", "é", "%", "_", "!"}

	// The letters on whose case the functions disagree, and halves of a character.
	casedParts  = []string{"A", "B", "ab", "É", "i", "İ", "ı", "k", "\u212a", "S", "ſ", "σ", "ς", "\xc3", "\xa9", "\xff", "\ufffd"}
	regexpParts = []string{"ab", "ab", "ba", "a", "é", "ik", "sσ", ".", "a*", "b+", "(ab)?", "[ab]", "[^a]", "(ab|bé|aA)", "(a.b|ba+)", "|", "^", "$", "(?i)", "("}
	addresses   = []string{"10.0.0.1", "10.0.0.2", "10.0.1.1", "10.200.0.1", "192.168.0.1", "::1", "::ffff:10.0.0.1", "2001:DB8::1", "2001:db8:1::"}
)

// A generator makes random rows and conditions.
type generator struct {
	*rand.Rand
	items  int     // that conditions read
	spread int64   // of the ordinary numbers
	params []param // of the condition in the making
	inline bool    // write every constant in, with no parameters
	few    map[column.Type][]column.Value
}

func oneOf[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// narrow leaves n values of each type to draw from.
func (g *generator) narrow(n int) {
	few := map[column.Type][]column.Value{}
	for _, t := range types {
		for len(few[t]) < n {
			few[t] = append(few[t], g.value(t))
		}
	}
	g.few = few
}

func (g *generator) value(t column.Type) column.Value {
	if g.few != nil {
		return oneOf(g, g.few[t]...)
	}
	edge, n := g.IntN(5) == 0, g.Int64N(2*g.spread+1)-g.spread
	switch {
	case g.IntN(25) == 0:
		return column.Null(t)
	case t == column.Bool:
		return column.BoolValue(n&1 == 0)
	case t == column.String && g.IntN(8) == 0:
		return column.StringValue(oneOf(g, addresses...))
	case t == column.String:
		text := oneOf(g, stringHeads...)
		for range g.IntN(4) {
			text += oneOf(g, oneOf(g, stringParts, stringParts, casedParts)...)
		}
		return column.StringValue(text)
	case t == intArray:
		var array []byte
		for range g.IntN(3) {
			array = column.AppendElement(array, column.Int, column.Element{Word: uint64(g.IntN(3) - 1)})
		}
		return column.Value{Type: t, Text: string(array)}
	case t == column.Double && edge:
		return column.DoubleValue(oneOf(g, edgeDoubles...))
	case t == column.Double:
		return column.DoubleValue(float64(n) / oneOf(g, 1.0, 2))
	case edge:
		n = oneOf(g, edgeInts...)
	}
	return column.Value{Type: t, Word: uint64(n)}
}

func (g *generator) batch(types []column.Type, n int) *column.Batch {
	var columns []param
	for _, t := range types {
		columns = append(columns, g.plain(t))
	}
	return draw(columns, n)
}

func draw(columns []param, n int) *column.Batch {
	types, row := make([]column.Type, len(columns)), make([]column.Value, len(columns))
	for c := range columns {
		types[c] = columns[c].typ
	}
	b := column.NewBatch(types...)
	for b.Len < n {
		for c := range columns {
			row[c] = columns[c].draw()
		}
		b.AppendValues(row...)
	}
	return b
}

// A param is a parameter's type, and how its values are drawn.
type param struct {
	typ  column.Type
	draw func() column.Value
}

func (g *generator) plain(t column.Type) param {
	return param{t, func() column.Value { return g.value(t) }}
}

// fixed returns a constant or a parameter.
func (g *generator) fixed(t column.Type) *plan.Expr { return g.fixedAs(g.plain(t)) }

func (g *generator) fixedAs(p param) *plan.Expr {
	if g.inline || g.IntN(6) == 0 {
		return plan.NewConst(p.draw())
	}
	g.params = append(g.params, p)
	return plan.NewParam(len(g.params)-1, p.typ)
}

// comparand returns something fixed that compares with a subject.
func (g *generator) comparand(subject *plan.Expr) *plan.Expr {
	if subject.Type.IsNumber() {
		return g.fixed(oneOf(g, column.Int, column.Double))
	}
	return g.fixed(subject.Type)
}

func (g *generator) column(indexes ...int) *plan.Expr {
	c := oneOf(g, indexes...)
	return plan.NewColumn(g.IntN(g.items), c, types[c])
}

func (g *generator) text() *plan.Expr { return g.column(3, 4) }

// subject returns a column, or an expression that queries can share.
func (g *generator) subject() *plan.Expr {
	switch g.IntN(12) {
	case 0:
		return plan.NewCall(plan.Add, column.Int, g.column(0), g.column(1))
	case 1:
		return plan.NewCall(plan.Upper, column.String, g.text())
	case 2:
		return plan.NewCall(plan.Now, column.Timestamp)
	}
	return g.column(0, 0, 1, 2, 2, 3, 4, 5, 6, 7)
}

func is(op plan.Op, args ...*plan.Expr) *plan.Expr { return plan.NewCall(op, column.Bool, args...) }

func (g *generator) compare(subject *plan.Expr, ops ...plan.Op) *plan.Expr {
	op := oneOf(g, ops...)
	if g.IntN(4) == 0 {
		return is(op.Mirror(), g.comparand(subject), subject)
	}
	return is(op, subject, g.comparand(subject))
}

var orderings = []plan.Op{plan.Less, plan.LessEqual, plan.Greater, plan.GreaterEqual}

func (g *generator) in() *plan.Expr {
	args := []*plan.Expr{g.subject()}
	for range 1 + g.IntN(4)*g.IntN(5) {
		args = append(args, g.comparand(args[0]))
	}
	return is(plan.In, args...)
}

// terms makes each kind of term.
var terms = []struct {
	name string
	make func(g *generator) *plan.Expr
}{
	{"equal", func(g *generator) *plan.Expr { return g.compare(g.subject(), plan.Equal) }},
	{"not equal", func(g *generator) *plan.Expr { return g.compare(g.subject(), plan.NotEqual) }},
	{"one limit", func(g *generator) *plan.Expr { return g.compare(g.subject(), orderings...) }},
	{"between", func(g *generator) *plan.Expr {
		s := g.subject()
		return is(plan.And, g.compare(s, plan.Greater, plan.GreaterEqual), g.compare(s, plan.Less, plan.LessEqual))
	}},
	{"three limits", func(g *generator) *plan.Expr {
		s := g.subject()
		return is(plan.And, g.compare(s, orderings...), g.compare(s, orderings...), g.compare(s, orderings...))
	}},
	{"two ranges", func(g *generator) *plan.Expr {
		return is(plan.And, g.compare(g.column(0, 6), orderings...), g.compare(g.column(1, 2), orderings...))
	}},
	{"composite key", func(g *generator) *plan.Expr {
		return is(plan.And, g.compare(g.column(5), plan.Equal), g.compare(g.column(0, 3), plan.Equal))
	}},
	{"in", (*generator).in},
	{"not in", func(g *generator) *plan.Expr { return is(plan.Not, g.in()) }},
	{"or of equals", func(g *generator) *plan.Expr {
		s := g.subject()
		return is(plan.Or, g.compare(s, plan.Equal), g.in(), g.compare(s, plan.Equal), is(plan.In, s, g.comparand(s)))
	}},
	{"starts with", func(g *generator) *plan.Expr { return is(plan.StartsWith, g.text(), g.fixed(column.String)) }},
	{"like", func(g *generator) *plan.Expr {
		pattern := g.fixed(column.String)
		if pattern.Op == plan.Const && !pattern.Value.Null {
			pattern.Value.Text += oneOf(g, "", "%", "%", "%a")
		}
		args := []*plan.Expr{g.text(), pattern, plan.NewConst(column.StringValue("!"))}
		return is(plan.Like, args[:2+g.IntN(2)]...)
	}},
	{"pattern", func(g *generator) *plan.Expr { return g.pattern(g.text()) }},
	{"network", func(g *generator) *plan.Expr { return g.patternOf(plan.InCIDR, g.text()) }},
	{"formula", func(g *generator) *plan.Expr { return g.formula(g.text(), 2) }},
	{"long or of patterns", func(g *generator) *plan.Expr {
		return g.longOr(func() *plan.Expr { return g.pattern(g.text()) })
	}},
	{"long or of ands", func(g *generator) *plan.Expr {
		return g.longOr(func() *plan.Expr {
			return is(plan.And, g.compare(g.column(0), orderings...), g.pattern(g.text()), g.pattern(g.text()))
		})
	}},
	{"flag", func(g *generator) *plan.Expr {
		return oneOf(g, g.column(5), is(plan.Not, g.column(5)), is(plan.IsTrue, g.column(5)), is(plan.IsNull, g.subject()))
	}},
	{"residual", func(g *generator) *plan.Expr {
		return oneOf(g,
			is(plan.Contains, g.text(), g.text()),
			is(plan.Less, g.column(0, 1), g.column(1, 2)),
			g.compare(plan.NewCall(plan.Add, column.Int, g.column(0), g.fixed(column.Int)), orderings...))
	}},
	{"guard", func(g *generator) *plan.Expr { return g.compare(g.fixed(column.Int), orderings...) }},
}

// condition returns terms under AND, OR and NOT.
func (g *generator) condition(depth int) *plan.Expr {
	if depth == 0 || g.IntN(4) == 0 {
		return oneOf(g, terms...).make(g)
	}
	op := oneOf(g, plan.And, plan.And, plan.Or, plan.Or, plan.Not)
	args := []*plan.Expr{g.condition(depth - 1)}
	for op != plan.Not && (len(args) < 2 || g.IntN(3) == 0) {
		args = append(args, g.condition(depth-1))
	}
	return is(op, args...)
}

// describe writes an expression out for a failure's message.
func describe(e *plan.Expr) string {
	switch {
	case e == nil:
		return "true"
	case e.Op == plan.Const:
		return fmt.Sprintf("%+v", e.Value)
	case e.Op == plan.Column:
		return fmt.Sprintf("item%d.column%d", e.Item, e.Index)
	case e.Op == plan.Param:
		return fmt.Sprintf(":%d", e.Index)
	}
	var args []string
	for _, arg := range e.Args {
		args = append(args, describe(arg))
	}
	return fmt.Sprintf("op%d(%s)", e.Op, strings.Join(args, ", "))
}
