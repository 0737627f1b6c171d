package expr

import (
	"bytes"
	"cmp"

	"github.com/eddyq/eddyq/internal/column"
	"github.com/eddyq/eddyq/queries/plan"
)

// anyElement is false for an empty array even when the value is NULL, as an OR of no terms is.
func anyElement(c call) {
	x, arrays := c.args[0], c.args[1]
	verdict, t := verdictOf(plan.Op(c.node.index)), arrays.vec.Type.Elem()
	c.words(func(i int) (uint64, bool) {
		if arrays.null(i) {
			return 0, false
		}
		array, known := arrays.text(i), true
		if x.null(i) {
			return 0, len(array) == 0
		}
		for len(array) > 0 {
			var e column.Element
			if e, array = column.NextElement(array, t); e.Null {
				known = false
			} else if verdict.on(compareElement(x, i, t, e)) != 0 {
				return 1, true
			}
		}
		return 0, known
	})
}

// compareElement orders row i of x and an element of type t.
func compareElement(x operand, i int, t column.Type, e column.Element) int {
	switch {
	case t.HasBytes():
		return bytes.Compare(x.text(i), e.Text)
	case t == x.vec.Type:
		return cmp.Compare(column.OrderKey(t, x.word(i)), column.OrderKey(t, e.Word))
	case t == column.Double:
		return column.CompareIntDouble(x.int(i), asDouble(e.Word))
	}
	return -column.CompareIntDouble(int64(e.Word), x.double(i))
}

func element(c call) {
	arrays, positions, t := c.args[0], c.args[1], c.out.Type
	c.words(func(i int) (uint64, bool) {
		array, e := arrays.text(i), column.Element{Null: true}
		for n := positions.int(i); n > 0; n-- {
			if len(array) == 0 {
				return 0, false
			}
			e, array = column.NextElement(array, t)
		}
		if t.HasBytes() {
			e.Word = column.Span(len(c.out.Bytes), len(e.Text))
			c.out.Bytes = append(c.out.Bytes, e.Text...)
		}
		return e.Word, !e.Null
	})
}

func cardinality(c call) {
	arrays, t := c.args[0], c.args[0].vec.Type.Elem()
	c.words(func(i int) (n uint64, ok bool) {
		for array := arrays.text(i); len(array) > 0; n++ {
			_, array = column.NextElement(array, t)
		}
		return n, true
	})
}
