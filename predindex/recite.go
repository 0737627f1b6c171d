package predindex

import (
	"encoding/binary"
	"math"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/internal/expr"
	"github.com/eddyq/eddyq/queries/plan"
)

// recite undoes bind: it returns the condition that a test makes with a bound, or nil for a range of strings.
func (t test) recite(b bound) *plan.Expr {
	switch tester := t.tester.(type) {
	case *attribute:
		return tester.recite(t.kind, b)
	case *matcher:
		return tester.recite(t.kind, tester.pattern(int32(b.low)))
	}
	p := t.tester.(*predicate)
	return p.written.With(p.constants.Keys().Row(int(b.low)))
}

func boolCall(op plan.Op, args ...*plan.Expr) *plan.Expr {
	return plan.NewCall(op, column.Bool, args...)
}

func (a *attribute) recite(k kind, b bound) *plan.Expr {
	low, high := b.limits()
	switch {
	case a.domain == heads:
		return nil
	case b == anyKey:
		return boolCall(plan.Not, boolCall(plan.IsNull, a.written))
	case k == equal && a.typ == column.Bool && low == 0:
		return boolCall(plan.Not, a.written)
	case k == equal && a.typ == column.Bool:
		return a.written
	case k == equal:
		return boolCall(plan.Equal, a.written, a.constant(low))
	case k == except:
		return boolCall(plan.NotEqual, a.written, a.constant(low-1))
	}
	var ends []*plan.Expr
	if low != math.MinInt64 {
		ends = append(ends, a.end(plan.GreaterEqual, low, plan.Greater, low-1))
	}
	if high != math.MaxInt64 {
		ends = append(ends, a.end(plan.LessEqual, high, plan.Less, high+1))
	}
	return plan.Conjoin(ends)
}

// end returns the shorter of two ways to write one end of a range: x > 1 is held as x >= 1.0000000000000002.
func (a *attribute) end(inclusive plan.Op, last int64, strict plan.Op, beyond int64) *plan.Expr {
	within, outside := a.constant(last), a.constant(beyond)
	if a.typ != column.Int && a.typ != column.Bool && !math.IsInf(outside.Value.Double(), 0) &&
		len(plan.ValueSQL(outside.Value)) < len(plan.ValueSQL(within.Value)) {
		return boolCall(strict, a.written, outside)
	}
	return boolCall(inclusive, a.written, within)
}

func (a *attribute) constant(key int64) *plan.Expr {
	if a.domain == numbered {
		return plan.NewConst(a.constants.Keys().Columns[0].Value(int(key)))
	}
	// OrderKey is its own inverse.
	return plan.NewConst(column.Value{Type: a.typ, Word: uint64(column.OrderKey(a.typ, uint64(key)))})
}

func (m *matcher) recite(k kind, pattern []byte) *plan.Expr {
	switch k {
	case prefix:
		return boolCall(plan.StartsWith, m.written, textConstant(pattern))
	case sieved, unsieved:
		return formula(pattern).recite(m.written)
	default:
	}
	in := boolCall(plan.In, m.written)
	eachMember(pattern, func(member string) {
		v := column.Value{Type: m.written.Type, Text: member}
		if !v.Type.HasBytes() {
			v.Word, v.Text = binary.LittleEndian.Uint64([]byte(member)), ""
		}
		in.Args = append(in.Args, plan.NewConst(v))
	})
	if k == notInSet {
		return boolCall(plan.Not, in)
	}
	return in
}

func textConstant(text []byte) *plan.Expr { return plan.NewConst(column.StringValue(string(text))) }

func (f formula) recite(text *plan.Expr) *plan.Expr {
	e := boolCall(f.op())
	switch {
	case e.Op == plan.Const:
		return plan.NewConst(column.Null(column.Bool))
	case expr.TestsText(e.Op):
		p := f.pattern()
		if p.Case != plan.Const {
			text = plan.NewCall(p.Case, column.String, text)
		}
		if e.Args = []*plan.Expr{text, textConstant(p.Text)}; len(p.Escape) > 0 {
			e.Args = append(e.Args, textConstant(p.Escape))
		}
	default:
		for arg := range f.args {
			e.Args = append(e.Args, arg.recite(text))
		}
	}
	return e
}
