package partition

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/eddyq/eddyq/internal/column"
)

func of(count int, key ...column.Value) int {
	types, columns := make([]column.Type, len(key)), make([]int, len(key))
	for i, v := range key {
		types[i], columns[i] = v.Type, i
	}
	rows := column.NewBatch(types...)
	rows.AppendValues(key...)
	return int(Assign(rows, columns, count, nil)[0])
}

func word(t column.Type, n int64) column.Value { return column.Value{Type: t, Word: uint64(n)} }
func whole(n int) column.Value                 { return word(column.Int, int64(n)) }
func text(s string) column.Value               { return column.Value{Type: column.String, Text: s} }
func double(f float64) column.Value {
	return column.Value{Type: column.Double, Word: column.DoubleWord(f)}
}

// Stored state lies where these values put it, so a change to any of them is a change of format.
func TestTheHashNeverChanges(t *testing.T) {
	for _, c := range []struct {
		key  []column.Value
		want int
	}{
		{[]column.Value{text("")}, 447213619},
		{[]column.Value{text("ACME")}, 466677181},
		{[]column.Value{text("a key that is longer than one block of the hash")}, 751396546},
		{[]column.Value{{Type: column.String, Null: true}}, 0},
		{[]column.Value{whole(1)}, 176698208},
		{[]column.Value{whole(-7)}, 66899941},
		{[]column.Value{double(2.5)}, 1028612609},
		{[]column.Value{word(column.Bool, 1)}, 363103623},
		{[]column.Value{word(column.Timestamp, 1_700_000_000e9)}, 960417016},
		{[]column.Value{word(column.Interval, 90e9)}, 256867174},
		{[]column.Value{text("ACME"), whole(1)}, 1058280329},
		{[]column.Value{whole(1), text("ACME")}, 69748856},
	} {
		if got := of(1<<30, c.key...); got != c.want {
			t.Errorf("%v goes to %d, want %d", c.key, got, c.want)
		}
	}
}

func TestEqualKeysGoTogether(t *testing.T) {
	for _, n := range []int{0, 1, -1, 42, 1 << 53, math.MinInt64} {
		if a, b := of(1<<30, whole(n)), of(1<<30, double(float64(n))); a != b {
			t.Errorf("%d goes to %d as an int, and to %d as a double", n, a, b)
		}
	}
	if a, b := of(1<<30, text("ACME")), OfText("ACME", 1<<30); a != b {
		t.Errorf("Assign gives %d, and OfText %d", a, b)
	}
}

func TestKeysInSequenceSpreadEvenly(t *testing.T) {
	const keys = 64_000
	for name, key := range map[string]func(i int) []column.Value{
		"ints":      func(i int) []column.Value { return []column.Value{whole(i)} },
		"multiples": func(i int) []column.Value { return []column.Value{whole(i << 12)} },
		"seconds":   func(i int) []column.Value { return []column.Value{word(column.Timestamp, int64(i)*1e9)} },
		"names":     func(i int) []column.Value { return []column.Value{text(fmt.Sprint("device-", i))} },
		"pairs":     func(i int) []column.Value { return []column.Value{whole(i / 256), whole(i % 256)} },
	} {
		for _, count := range []int{2, 3, 16, 100} {
			sizes := make([]float64, count)
			for i := range keys {
				sizes[of(count, key(i)...)]++
			}
			mean := float64(keys) / float64(count)
			if slack := 5 * math.Sqrt(mean); slices.Min(sizes) < mean-slack || slices.Max(sizes) > mean+slack {
				t.Errorf("%s over %d partitions: from %v to %v in each", name, count, slices.Min(sizes), slices.Max(sizes))
			}
		}
	}
}
