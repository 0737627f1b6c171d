package oracle

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A value is nil for NULL, or an int64, a float64, a string, a bool, an instant or a time.Duration.
type value any

// An instant is nanoseconds since 1970.
type instant int64

const (
	second = instant(time.Second)
	dawn   = instant(math.MinInt64 / 2) // before everything
	never  = instant(math.MaxInt64 / 2)
)

func (t instant) String() string { return time.Unix(0, int64(t)).UTC().Format("15:04:05.999999999") }

type row []value

func (r row) String() string {
	cells := make([]string, len(r))
	for i, v := range r {
		cells[i] = show(v)
	}
	return "(" + strings.Join(cells, ", ") + ")"
}

// maxKeys is the most columns in any key.
const maxKeys = 2

func keyFrom(values row) (key [maxKeys]value) {
	copy(key[:], values)
	return key
}

func (r row) key(indexes []int) (key [maxKeys]value) {
	for i, c := range indexes {
		key[i] = r[c]
	}
	return key
}

// show writes a value so that no two differ only in their type.
func show(v value) string {
	switch v := v.(type) {
	case nil:
		return "NULL"
	case string:
		return strconv.Quote(v)
	case float64:
		text := strconv.FormatFloat(v, 'g', -1, 64)
		if !strings.ContainsAny(text, ".e") {
			text += ".0"
		}
		return text
	case time.Duration:
		return fmt.Sprintf("%ds", v/time.Second)
	}
	return fmt.Sprint(v)
}

// order compares two values of one type, or two numbers. NULL is the greatest, and equal to itself.
func order(a, b value) int {
	if a == nil || b == nil {
		return rank(a == nil) - rank(b == nil)
	}
	switch a := a.(type) {
	case string:
		return cmp.Compare(a, b.(string))
	case bool:
		return rank(a) - rank(b.(bool))
	case instant:
		return cmp.Compare(a, b.(instant))
	}
	if x, y := double(a), double(b); x != y || math.Abs(x) < 1<<53 {
		return cmp.Compare(x, y)
	}
	return exact(a).Cmp(exact(b))
}

func rank(b bool) int {
	if b {
		return 1
	}
	return 0
}

// double converts a number, or a time to seconds.
func double(number value) float64 {
	switch n := number.(type) {
	case int64:
		return float64(n)
	case instant:
		return float64(n) / float64(second)
	case time.Duration:
		return n.Seconds()
	}
	return number.(float64)
}

// finite returns x, or NULL if it is no number.
func finite(x float64) value {
	switch {
	case math.IsInf(x, 0) || math.IsNaN(x):
		return nil
	case x == 0:
		return 0.0 // not −0
	}
	return x
}

func exact(number value) *big.Float {
	if n, isInt := number.(int64); isInt {
		return new(big.Float).SetInt64(n)
	}
	return big.NewFloat(number.(float64))
}

func orderRows(a, b row) int { return slices.CompareFunc(a, b, order) }

func sorted(bag []row) []row { return slices.SortedFunc(slices.Values(bag), orderRows) }

func unique(bag []row) []row { return slices.CompactFunc(sorted(bag), slices.Equal) }

// minus returns the difference of two bags, sorted.
func minus(a, b []row) (rest []row) {
	b = sorted(b)
	for _, r := range sorted(a) {
		for len(b) > 0 && orderRows(b[0], r) < 0 {
			b = b[1:]
		}
		if len(b) > 0 && orderRows(b[0], r) == 0 {
			b = b[1:]
		} else {
			rest = append(rest, r)
		}
	}
	return rest
}
