package column

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"testing"
)

func arrayOf(t Type, values ...Value) Value {
	var array []byte
	for _, v := range values {
		array = AppendElement(array, t, Element{Null: v.Null, Word: v.Word, Text: []byte(v.Text)})
	}
	return Value{Type: ArrayOf(t), Text: string(array)}
}

func each[T any](convert func(T) Value, xs ...T) (values []Value) {
	for _, x := range xs {
		values = append(values, convert(x))
	}
	return values
}

// ascending has values of each type in strictly ascending order.
var ascending = [][]Value{
	each(IntValue, math.MinInt64, -1, 0, 1, math.MaxInt64),
	each(TimestampValue, -1, 0, 1),
	each(IntervalValue, -1, 0, 1),
	each(BoolValue, false, true),
	each(DoubleValue, -math.MaxFloat64, -1.5, -1, -math.SmallestNonzeroFloat64, 0, math.SmallestNonzeroFloat64, 1, math.MaxFloat64),
	each(StringValue, "", "\x00", "Z", "a", "a\x00", "ab", "b", "é"),
	{
		arrayOf(Double), arrayOf(Double, DoubleValue(-2)), arrayOf(Double, DoubleValue(-2), DoubleValue(9)),
		arrayOf(Double, DoubleValue(-2), Null(Double)), arrayOf(Double, DoubleValue(-1)), arrayOf(Double, Null(Double)),
	},
	{
		arrayOf(String), arrayOf(String, StringValue("")), arrayOf(String, StringValue("a"), StringValue("z")),
		arrayOf(String, StringValue("aa")), arrayOf(String, StringValue("b")), arrayOf(String, Null(String)),
	},
}

func TestCompareSortsAscendingWithNullsLast(t *testing.T) {
	for _, values := range ascending {
		b := NewBatch(Int, values[0].Type)
		for _, v := range append(values, Null(values[0].Type)) {
			b.AppendValues(IntValue(1), v)
		}
		v := &b.Columns[1]
		for i := range b.Len {
			for j := range b.Len {
				order, rows, same := Compare(v, i, v, j), CompareRows(b, i, b, j), Same(v, i, v, j)
				if want := cmp.Compare(i, j); order != want || rows != want || same != (i == j) {
					t.Errorf("%v values %d and %d: Compare = %d, CompareRows = %d, Same = %v", v.Type, i, j, order, rows, same)
				}
			}
		}
	}
}

func TestNoKeyBeginsAnother(t *testing.T) {
	var all []Value
	for _, values := range ascending {
		all = append(append(all, values...), Null(values[0].Type))
	}
	for _, a := range all {
		for _, b := range all {
			if bytes.HasPrefix(a.AppendKey(nil), b.AppendKey(nil)) != (a == b) {
				t.Errorf("the key of %+v begins with that of %+v", a, b)
			}
		}
	}
}

func TestNeighbouringDoublesHaveNeighbouringKeys(t *testing.T) {
	for _, f := range []float64{-math.MaxFloat64, -2, -math.SmallestNonzeroFloat64, math.Copysign(0, -1), 0, 1, 1 << 53} {
		next := math.Nextafter(f, math.Inf(1))
		if a, b := OrderKey(Double, DoubleWord(f)), OrderKey(Double, DoubleWord(next)); b != a+1 {
			t.Errorf("%g has key %d, and %g has %d", f, a, next, b)
		}
	}
}

func TestCompareIntDoubleIsExact(t *testing.T) {
	var ints []int64
	doubles := []float64{-math.MaxFloat64, -0.5, 0.5, math.MaxFloat64}
	for _, n := range []int64{math.MinInt64 + 1, -1 << 53, 0, 1 << 53, 1 << 62, math.MaxInt64 - 1} {
		f := float64(n)
		ints = append(ints, n-1, n, n+1)
		doubles = append(doubles, math.Nextafter(f, math.Inf(-1)), f, math.Nextafter(f, math.Inf(1)))
	}
	for _, n := range ints {
		for _, f := range doubles {
			if got, want := CompareIntDouble(n, f), new(big.Float).SetInt64(n).Cmp(big.NewFloat(f)); got != want {
				t.Errorf("CompareIntDouble(%d, %g) = %d, want %d", n, f, got, want)
			}
		}
	}
}
