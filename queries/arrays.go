package queries

import (
	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/cql"
	"github.com/eddyq/eddyq/queries/logical"
	"github.com/eddyq/eddyq/queries/plan"
)

// needArray returns x if it is an array. If it has no type, its elements are taken to be of type elem.
func (c *checker) needArray(x operand, elem column.Type, user string) operand {
	switch {
	case !x.valid(), x.Type.IsArray():
		return x
	case x.Type == column.Unknown && elem != column.Unknown:
		return c.adapt(x, column.ArrayOf(elem))
	case x.Type == column.Unknown:
		c.infer(x.Expr, column.ArrayOf(column.String), likely)
		return operand{retype(x.Expr, column.ArrayOf(column.String)), x.at}
	case x.Type == column.JSON:
		return c.mismatch(x, "an array", user, "take an element out of json with json_value("+c.text(x.at)+", '$[0]')")
	}
	return c.mismatch(x, "an array", user, "use a column declared with a type such as string[], or ARRAY[1, 2]")
}

func (b *binder) element(e *cql.Element) operand {
	array, index := b.bind(e.Array), b.need(b.bind(e.Index), column.Int, "an index")
	if array.valid() && b.isOpen(array.Expr) {
		b.infer(array.Expr, column.ArrayOf(column.String), likely)
		return apply(plan.Element, column.Unknown, array, index)
	}
	if array = b.needArray(array, column.Unknown, "an index"); !array.valid() {
		return array
	}
	return apply(plan.Element, array.Type.Elem(), array, index)
}

// quantified plans x > ALL(a) as NOT x <= ANY(a).
func (b *binder) quantified(e *cql.Quantified) operand {
	op, user := comparisons[e.Operator], "ANY"
	if e.All {
		op, user = op.Opposite(), "ALL"
	}
	if sub, ok := cql.Unparen(e.Set).(*cql.Subquery); ok && !sub.Exists {
		return negateIf(e.All, b.some(op, e.X, sub.Query))
	}
	x, array := b.bind(e.X), b.bind(cql.Unparen(e.Set))
	if !x.valid() || !array.valid() {
		return operand{}
	}
	if x.Type == column.Unknown && b.isOpen(array.Expr) {
		b.infer(array.Expr, column.ArrayOf(column.String), likely)
		return constant(column.Null(column.Bool))
	}
	if array = b.needArray(array, x.Type, user); !array.valid() {
		return array
	}
	elem := array.Type.Elem()
	if x = b.adapt(x, elem); !x.valid() {
		return x
	}
	if !canCompare(x.Type, elem) {
		hint := b.conversionHint(x, elem)
		if elem == column.JSON {
			hint = "json cannot be compared; declare the array as string[]"
		}
		return b.fail(x.at, "cannot compare "+b.text(x.at)+", which is "+article(x.Type)+", with the elements of "+
			b.text(array.at)+", which is "+article(array.Type), hint)
	}
	some := apply(plan.Any, column.Bool, x, array)
	some.Index = int(op)
	return negateIf(e.All, some)
}

// array makes a constant of ARRAY[…].
func (b *binder) array(e *cql.Array) operand {
	xs := b.bindAll(e.Elements)
	for i, x := range xs {
		if x.valid() && (!logical.IsFixed(x.Expr) || x.Has(plan.Param) || x.Type.IsArray()) {
			xs[i] = b.fail(x.at, "ARRAY takes only single constants, not "+b.text(x.at), "to test against any expressions, write x IN (a, b)")
		}
	}
	t, ok := b.alternatives(xs, "ARRAY")
	if !ok {
		return operand{}
	}
	if t == column.Unknown {
		t = column.String
	}
	var bytes []byte
	for _, x := range xs {
		v := valueOf(retype(x.Expr, t))
		bytes = column.AppendElement(bytes, t, column.Element{Null: v.Null, Word: v.Word, Text: []byte(v.Text)})
	}
	return constant(column.Value{Type: column.ArrayOf(t), Text: string(bytes)})
}
