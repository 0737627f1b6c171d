package predindex

import (
	"math"
	"math/rand/v2"
	"testing"
)

// anyEnd returns keys that are close together, far apart, or at the ends of their range.
func anyEnd(random *rand.Rand, spread int) int64 {
	switch random.IntN(12) {
	case 0:
		return math.MinInt64 + random.Int64N(2)
	case 1:
		return math.MaxInt64 - random.Int64N(2)
	case 2:
		return int64(random.Uint64())
	}
	return int64(random.Uint64()) >> spread
}

func anyBound(random *rand.Rand, spread int) bound {
	a, b := anyEnd(random, spread), anyEnd(random, spread)
	return run(min(a, b), max(a, b))
}

func TestThePageKernelsAgreeWithEachBound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		var bounds page
		spread := random.IntN(64)
		key, word, want := uint64(anyEnd(random, spread)), random.Uint64()>>random.IntN(65)<<random.IntN(64), uint64(0)
		for i := range bounds {
			if bounds[i] = anyBound(random, spread); random.IntN(8) == 0 {
				bounds[i] = point{floor: anyEnd(random, spread), exact: true}.others()
			}
			if !bounds[i].has(key) {
				want |= word & (1 << i)
			}
		}
		if fast, portable := failures(&bounds, word, key, &bounds[63]), failuresPortable(&bounds, word, key); fast != want || portable != want {
			t.Fatalf("%x and %x fail, and not %x", fast, portable, want)
		}
	}
}

func TestANodeMissesNoChildThatHasTheKeys(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		var n node
		var children [2][]bound
		count, spread := 1+random.IntN(fanOut), random.IntN(64)
		for side := range children {
			for range count {
				children[side] = append(children[side], anyBound(random, spread))
			}
			n.sides[side], _ = newSide(children[side])
		}
		x, y := uint64(anyEnd(random, spread)), uint64(anyEnd(random, spread))
		hits := n.hits(x, y)
		if hits>>count != 0 {
			t.Fatalf("%b has more than %d children", hits, count)
		}
		for i := range count {
			if children[0][i].has(x) && children[1][i].has(y) && hits>>i&1 == 0 {
				t.Fatalf("child %d, %v by %v, was missed for %d, %d", i, children[0][i], children[1][i], x, y)
			}
		}
	}
}

func TestOneFarEndDoesNotBlurTheOtherChildren(t *testing.T) {
	var children []bound
	for i := range int64(fanOut) {
		children = append(children, run(100*i, 100*i+50))
	}
	children[fanOut-1] = run(1500, 1e15)
	var n node
	n.sides[0], _ = newSide(children)
	n.sides[1], _ = newSide([]bound{anyKey, anyKey, anyKey, anyKey, anyKey})
	if hits := n.hits(325, 0); hits != 1<<3 {
		t.Errorf("hits = %b", hits)
	}
}

func BenchmarkPage(b *testing.B) {
	var bounds page
	for name, kernel := range map[string]func(word uint64) uint64{
		"best":     func(word uint64) uint64 { return failures(&bounds, word, 1, &bounds[0]) },
		"portable": func(word uint64) uint64 { return failuresPortable(&bounds, word, 1) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				kernel(0xffff << 16)
			}
		})
	}
}
