package exact

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// draw returns doubles of like size mostly, and now and then one from anywhere in the range.
func draw(r *rand.Rand) float64 {
	switch r.IntN(12) {
	case 0:
		return math.Ldexp(r.NormFloat64(), r.IntN(2090)-1074)
	case 1:
		return []float64{0, 1e18, -1e18, math.MaxFloat64, -math.MaxFloat64, math.SmallestNonzeroFloat64}[r.IntN(6)]
	case 2:
		return math.Ldexp(r.NormFloat64(), r.IntN(140)-70)
	}
	return float64(r.IntN(200_000)-50_000) / 100
}

// slide moves a window of random length over drawn values, and calls visit with each change and what it then holds.
func slide(seed uint64, visit func(f float64, sign int64, held []*big.Rat)) {
	r := rand.New(rand.NewPCG(seed, 0))
	var values []float64
	var held []*big.Rat
	for length := 1 + r.IntN(6); len(values) < 40; {
		f := draw(r)
		values, held = append(values, f), append(held, new(big.Rat).SetFloat64(f))
		visit(f, 1, held)
		if len(held) > length {
			held = held[1:]
			visit(values[len(values)-len(held)-1], -1, held)
		}
	}
}

func total(terms []*big.Rat) *big.Rat {
	sum := new(big.Rat)
	for _, term := range terms {
		sum.Add(sum, term)
	}
	return sum
}

func TestASumIsTheTrueSumRoundedOnce(t *testing.T) {
	for seed := range uint64(400) {
		var sum Sum
		slide(seed, func(f float64, sign int64, held []*big.Rat) {
			sum.Add(float64(sign) * f)
			if want, _ := total(held).Float64(); sum.Float() != want {
				t.Fatalf("seed %d: the sum of %v is %v, want %v", seed, held, sum.Float(), want)
			}
		})
	}
}

func TestASumOfPricesStaysNarrowAndComesBack(t *testing.T) {
	var sum Sum
	for i := range 1_000_000 {
		sum.Add(float64(i%100_000) / 100)
	}
	if sum.wide != nil {
		t.Error("a million prices did not fit 128 bits")
	}
	sum.Add(1e300)
	if sum.Add(-1e300); sum.wide != nil {
		t.Error("the sum stayed wide after the large term had left")
	}
}

func TestVarianceIsTheTrueVarianceRoundedOnce(t *testing.T) {
	var c Calculator
	for seed := range uint64(40) {
		var m Moments
		slide(seed, func(f float64, sign int64, held []*big.Rat) {
			if c.AddFloat(&m, f, sign); len(held) < 2 {
				return
			}
			mean := new(big.Rat).Quo(total(held), big.NewRat(int64(len(held)), 1))
			var squares []*big.Rat
			for _, x := range held {
				d := new(big.Rat).Sub(x, mean)
				squares = append(squares, d.Mul(d, d))
			}
			want, _ := new(big.Rat).Quo(total(squares), big.NewRat(int64(len(held)-1), 1)).Float64()
			if got := c.Variance(&m); got != want {
				t.Fatalf("seed %d: the variance of %v is %v, want %v", seed, held, got, want)
			}
		})
	}
}

func TestWideAgreesWithBigIntegers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 2000 {
		var w Wide
		want, n := new(big.Int), 1+r.Int64N(9)
		for range n {
			term := []int64{math.MaxInt64, math.MinInt64, r.Int64() - r.Int64(), r.Int64N(9) - 4}[r.IntN(4)]
			w, want = w.Plus(WideOf(term)), want.Add(want, big.NewInt(term))
		}
		if got, fits := w.Int(); fits != want.IsInt64() || fits && got != want.Int64() {
			t.Fatalf("%v as an int64 is %d, %t", want, got, fits)
		}
		if f, _ := new(big.Rat).SetInt(want).Float64(); w.Float() != f {
			t.Fatalf("%v as a double is %v, want %v", want, w.Float(), f)
		}
		if mean := new(big.Rat).SetFrac(want, big.NewInt(n)).FloatString(0); big.NewInt(w.Over(n)).String() != mean && mean != "-0" {
			t.Fatalf("%v over %d is %d, want %s", want, n, w.Over(n), mean)
		}
	}
}
