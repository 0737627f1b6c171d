package bench

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
)

const (
	driftColumns = 4
	driftLevels  = 10_000
	driftPhases  = 8 // in an input of any length
)

// Floors are what the first four columns of a wide row must each exceed.
type Floors [driftColumns]int32

func (f *Floors) under(row *Wide) bool {
	return (f[0]-row[0])&(f[1]-row[1])&(f[2]-row[2])&(f[3]-row[3]) < 0 // only if all four are negative
}

// Drift are the queries of the workload "drift". In each eighth of the input, one column in turn is so low that it
// passes 0.015% of them, and the other three pass 90% each.
type Drift []Floors

func drawDrift(queries int) Drift {
	drift, draws := make(Drift, queries), queryDraws()
	for q := range drift {
		for c := range drift[q] {
			drift[q][c] = draws.Int32N(driftLevels)
		}
	}
	return drift
}

func (drift Drift) params() string {
	return paramFile("f0,f1,f2,f3", drift, func(f Floors) string { return fmt.Sprintf("%d,%d,%d,%d", f[0], f[1], f[2], f[3]) })
}

// driftSQL returns the template, with the test of one column first.
func driftSQL(first int) string {
	return fmt.Sprintf("SELECT c0 FROM s WHERE c%d > :f%[1]d AND c%d > :f%[2]d AND c%d > :f%[3]d AND c%d > :f%[4]d",
		first, (first+1)%driftColumns, (first+2)%driftColumns, (first+3)%driftColumns)
}

func drawDrifting(selective int, draws *rand.Rand, row *Wide) {
	for c := range row {
		row[c] = driftLevels - 1 - draws.Int32N(driftLevels/5)
	}
	row[selective] = draws.Int32N(4)
}

func newDrift(queries, rows int) *Trial {
	drift := drawDrift(queries)
	t := newWide("  - {"+template(driftSQL(0))+"}\n", drift.params(), rows, func(i int, draws *rand.Rand, row *Wide) {
		drawDrifting(i*driftPhases/rows%driftColumns, draws, row)
	})
	t.Queries = drift
	t.Closures = func() Counter {
		conditions := make([]func(*Wide) bool, len(drift))
		for q, floors := range drift {
			conditions[q] = func(row *Wide) bool { return floors.under(row) }
		}
		return EachWide(t, countTrue(conditions))
	}
	t.ByHand = func() Counter { return EachWide(t, drift.sorted().count) }
	return t
}

// sortedFloors has the queries in the order of each column.
type sortedFloors [driftColumns]Drift

func (drift Drift) sorted() *sortedFloors {
	s := new(sortedFloors)
	for c := range s {
		s[c] = slices.Clone(drift)
		slices.SortFunc(s[c], func(a, b Floors) int { return cmp.Compare(a[c], b[c]) })
	}
	return s
}

// count knows that the floors of all columns are spread alike, so that a row's lowest value is its most selective.
func (s *sortedFloors) count(row *Wide) (count int) {
	c := slices.Index(row[:], slices.Min(row[:driftColumns]))
	for q := 0; q < len(s[c]) && s[c][q][c] < row[c]; q++ {
		if s[c][q].under(row) {
			count++
		}
	}
	return count
}
