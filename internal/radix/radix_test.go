package radix

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortAgreesWithAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	limits := []int64{math.MinInt64, math.MinInt64 + 1, -1, 0, 1, math.MaxInt64 - 1, math.MaxInt64}
	distributions := map[string]func(i int) int64{
		"any":          func(int) int64 { return int64(random.Uint64()) },
		"few":          func(int) int64 { return random.Int64N(5) - 2 },
		"equal":        func(int) int64 { return 7 },
		"ascending":    func(i int) int64 { return int64(i / 3) },
		"descending":   func(i int) int64 { return int64(-i / 3) },
		"limits":       func(int) int64 { return limits[random.IntN(len(limits))] },
		"top bits":     func(int) int64 { return random.Int64N(8) << 61 },
		"distant bits": func(int) int64 { return random.Int64N(4)<<43 | random.Int64N(600)<<5 },
	}
	var sorter Sorter
	for name, key := range distributions {
		for _, n := range []int{0, 1, 2, smallCount - 1, smallCount, smallCount + 1, 3000, 257} {
			got := make([]Item, n)
			for i := range got {
				got[i] = Item{Key: key(i), Index: int32(i), Part: int32(i % 3)}
			}
			want := slices.Clone(got)
			slices.SortStableFunc(want, func(a, b Item) int { return cmp.Compare(a.Key, b.Key) })
			if sorter.Sort(got); !slices.Equal(got, want) {
				t.Errorf("%d keys, %s: not in stable order", n, name)
			}
		}
	}
}
