package window

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTimeSaturates(t *testing.T) {
	for i, test := range []struct{ got, want int64 }{
		{Later(5, 2), 7},
		{Later(-1, math.MaxInt64), Never - 1},
		{Later(1, math.MaxInt64), Never},
		{Earlier(5, 2), 3},
		{Earlier(0, math.MaxInt64), math.MinInt64 + 1},
		{Earlier(-2, math.MaxInt64), math.MinInt64},
		{Clamp(5), 5},
		{Clamp(math.MinInt64), Dawn + 2},
		{Clamp(math.MaxInt64), Never - 2},
	} {
		if test.got != test.want {
			t.Errorf("case %d: got %d, want %d", i, test.got, test.want)
		}
	}
}

func TestFingerAgreesWithBinarySearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var f finger
	for range 300 {
		instants := make([]int64, random.IntN(60))
		for i := range instants {
			instants[i] = random.Int64N(40)
		}
		slices.Sort(instants)
		for range 30 {
			at := random.Int64N(44) - 2
			if want, _ := slices.BinarySearch(instants, at+1); f.count(instants, at) != want {
				t.Fatalf("count(%v, %d) = %d, want %d", instants, at, f, want)
			}
		}
	}
}

func TestKeepAt(t *testing.T) {
	e := Events{Rows: []int32{0, 1, 2, 3, 4}, Instants: []int64{1, 3, 3, 4, 9}}
	if e.KeepAt([]int64{0, 3, 3, 5, 9}); !slices.Equal(e.Rows, []int32{1, 2, 4}) || !slices.Equal(e.Instants, []int64{3, 3, 9}) {
		t.Errorf("kept %v", e)
	}
}
