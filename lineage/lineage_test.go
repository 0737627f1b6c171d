package lineage

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCountAndTuples(t *testing.T) {
	for _, test := range []struct {
		live   []Entry
		tuples []int32
		pairs  int
	}{
		{nil, nil, 0},
		{[]Entry{{Word: 0b101}}, []int32{0}, 2},
		{[]Entry{{1, 0, 3}, {math.MaxUint64, 0, 1}, {1 << 63, 4, 1}, {0b11, 5, 0}}, []int32{0, 4, 5}, 68},
	} {
		if tuples, pairs := Count(test.live); tuples != len(test.tuples) || pairs != test.pairs {
			t.Errorf("Count(%v) = %d, %d; want %d, %d", test.live, tuples, pairs, len(test.tuples), test.pairs)
		}
		if got := Tuples(test.live, []int32{9, 9}); !slices.Equal(got, test.tuples) {
			t.Errorf("Tuples(%v) = %v, want %v", test.live, got, test.tuples)
		}
	}
}

func TestSources(t *testing.T) {
	s := Only(0) | Only(8)
	if !s.Has(0) || !s.Has(8) || s.Has(1) {
		t.Errorf("%b should have items 0 and 8 only", s)
	}
	if !s.Covers(0) || !s.Covers(Only(8)) || !s.Covers(s) || s.Covers(Only(0)|Only(1)) {
		t.Errorf("%b should cover its subsets only", s)
	}
}

func maskOf(modules ...int) *Mask {
	m := new(Mask)
	for _, module := range modules {
		m.Set(module)
	}
	return m
}

func TestCompletes(t *testing.T) {
	shrunk := maskOf(1, 200)
	shrunk.Clear(200)
	for i, test := range []struct {
		done, mask *Mask
		want       bool
	}{
		{maskOf(), maskOf(), true},
		{maskOf(3), maskOf(), true},
		{maskOf(), maskOf(0), false},
		{maskOf(0, 1, 70), maskOf(0, 70), true},
		{maskOf(0, 1), maskOf(0, 70), false},
		{maskOf(1), shrunk, true},
	} {
		if got := test.done.Completes(test.mask); got != test.want {
			t.Errorf("case %d: Completes = %v, want %v", i, got, test.want)
		}
	}
}

func TestCompletionIsTheUnionOverTheLivePages(t *testing.T) {
	const modules = 130
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		var c Completion
		var mask Mask
		var scratch Union
		pages := make([][]int, 1+random.IntN(12))
		for page := range pages {
			if page > 0 && random.IntN(2) == 0 {
				pages[page] = pages[page-1][random.IntN(2)*len(pages[page-1])/2:]
			} else {
				pages[page] = random.Perm(modules)[:random.IntN(5)]
			}
			mask.Reset()
			mask.Add(maskOf(pages[page]...))
			c.AddPage(&mask)
		}
		check := func(name string, got *Mask, want []int) {
			for module := range modules {
				if got.Has(module) != slices.Contains(want, module) {
					t.Fatalf("seed %d: %s is wrong about module %d; want %v", seed, name, module, want)
				}
			}
		}
		check("All", c.All(), slices.Concat(pages...))
		for range 10 {
			var live []Entry
			var want []int
			for tuple := range 1 + random.Int32N(6) {
				page := random.IntN(len(pages))
				live, want = append(live, Entry{1, tuple, int32(page)}), append(want, pages[page]...)
			}
			check("Of", c.Of(live, &scratch), want)
		}
	}
}
