package heap

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"
)

func TestMinAgreesWithASortedList(t *testing.T) {
	type entry struct {
		key   int64
		value int
	}
	keys := []int64{math.MinInt64, -3, -1, 0, 0, 1, 2, 5, math.MaxInt64}
	random := rand.New(rand.NewPCG(1, 1))
	var h Min[int]
	var want []entry
	for step := range 20000 {
		// The heap grows and drains in turn.
		if pushes := 3 + 4*(step/1000%2); len(want) == 0 || random.IntN(10) < pushes {
			e := entry{keys[random.IntN(len(keys))], step}
			h.Push(e.key, e.value)
			want = slices.Insert(want, sort.Search(len(want), func(i int) bool { return want[i].key > e.key }), e)
		} else {
			least := h.Least()
			if key, value := h.Pop(); least != key || (entry{key, value}) != want[0] {
				t.Fatalf("step %d: Least = %d, Pop = %d, %d; want %v", step, least, key, value, want[0])
			}
			want = want[1:]
		}
		if h.Len() != len(want) {
			t.Fatalf("step %d: Len = %d, want %d", step, h.Len(), len(want))
		}
	}
}
